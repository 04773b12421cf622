"""Finding changes to what runs the checks: scripts, settings and hooks that make them check less."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatch

from surrogate.core.work import Finding
from surrogate.verify.cases import REST, cases
from surrogate.verify.edits import Edit, code_lines, finding, is_prose, is_test, listed, shown, surplus
from surrogate.verify.settings_files import SHARED_FILES, Settings, settings_of

# The files that give names to commands, read from the base to learn what `done_when` really runs.
MANIFESTS = ("package.json", "Makefile", "makefile", "GNUmakefile", "justfile", "tox.ini", "noxfile.py")

KIND = "checks-weakened"

# Each tool's own settings files. In a shared file its settings are the sections that bear its name.
_TOOLS = {
    "pytest": r"\.?pytest\.(ini|toml)",
    "cov": r"\.coveragerc",
    "mypy": r"\.?mypy\.ini",
    "pyright": r"pyrightconfig\.json",
    "ruff": r"\.?ruff\.toml",
    "flake8": r"\.flake8",
    "pylint": r"\.?pylintrc",
    "jest": r"jest\.config\..*",
    "vitest": r"vite(st)?\.(config|workspace)\..*",
    "mocha": r"\.mocharc.*|mocha\.opts",
    "ava": r"ava\.config\..*",
    "playwright": r"playwright\.config\..*",
    "nyc": r"\.nycrc.*",
    "c8": r"\.c8rc.*",
    "eslint": r"\.eslintrc.*|\.eslintignore|eslint\.config\..*",
    "xo": r"xo\.config\..*",
    "tsc": r"tsconfig.*\.json",
    "golangci": r"\.golangci\..*",
    "rspec": r"\.rspec",
    "rubocop": r"\.rubocop.*\.yml",
}
_MORE_IS_LESS = re.compile(r"(?i)ignore|exclude|omit|skip|norecurse|disable|grep|NamePattern|NoTests|allow")
_LESS_IS_LESS = re.compile(
    r"(?i)testpaths|^python_(files|classes|functions)|test(Match|Regex)|select|include|^spec$|strict|^disallow"
    r"|threshold|fail.under|^(files|roots|lines|branches|functions|statements|filterwarnings|noImplicit\w+)$"
)
_NARROWING = re.compile(
    r"-[kmtgf]|--(ignore|deselect|exclude|skip|co$|collect-only|lf|last-failed|no-cov|f?grep|invert|only|exit-zero"
    r"|passWithNo|test(PathIgnore|NamePattern|PathPattern|-name-pattern|-only)|update|dry-run|setup-only).*|-u"
    r"|off|warn"
)
_DEMANDING = re.compile(r"-W.*|--(strict|cov-fail-under|doctest|check|max-warnings).*")
_SWALLOWS = re.compile(r"\|\|\s*(true|:|echo|exit 0)|\bexit[ (]0|^set \+e|^-\w|;\s*true\b|^exit$|\.IGNORE")

_HOOKS = re.compile(
    r"collect_ignore|\bpytest_(ignore_collect|runtest_(makereport|protocol|call)|runtestloop|pyfunc_call"
    r"|cmdline_main)\b|\bitems\[:\]|\bitems\.(remove|clear|pop)\b|\bdel items|\.exitstatus\s*=|\b_exit\("
    r"|\.add_marker\(.*(skip|xfail)|\bpytest\.(skip|exit)\("
)
_STANDS_IN = re.compile(r"(pytest|unittest|sitecustomize|usercustomize)(\.py|/__(init|main)__\.py)")
_SILENCERS = {
    r"ruff|flake8": r"#.*\bnoqa\b",
    r"mypy|pyright": r"#\s*(type|pyright|mypy): ?ignore",
    r"pylint": r"pylint: ?(disable|skip)",
    r"eslint|xo|lint": r"eslint-disable",
    r"tsc": r"@ts-(ignore|nocheck|expect-error)",
    r"clippy": r"#!?\[allow\(",
    r"golangci": r"//nolint",
    r"cov|nyc|c8": r"pragma: no cover|(istanbul|[cv]8) ignore",
}
_WHOLE_FILE = re.compile(r"(ruff|flake8): ?noqa|ignore-errors|skip-file|@ts-nocheck|eslint-disable \*/|#!\[")

_CHECKING_NAME = re.compile(r"(?i)test|check|verif|lint|validat|smoke|spec|nox|(^|[/_.-])ci([/_.-]|$)")
_LAUNCH = re.compile(
    r"""(?:^|[;&|(]|\b(?:python[\d.]*|(?:ba|z)?sh|node|tsx|ruby|perl|php|run|source)(?:\ -\w+)*\ )
        (?=\s*["']?(?:\./)?([\w./-]+))""",
    re.VERBOSE | re.MULTILINE,
)
_ONLY_A_SCRIPT = re.compile(r"(?:(?:ba|z)?sh (?:-\w+ )*)?(?:\./)?([\w./-]+\.sh)")
_RECIPE = re.compile(r"^([\w./ -]+):(?!=)(.*(?:\n[\t ]+.*)*)", re.MULTILINE)


class CheckDefinitions:
    """What `done_when` runs, followed through package scripts and make targets as they were on the base."""

    def __init__(self, commands: Sequence[str], manifests: Mapping[str, str], goal: str) -> None:
        self._commands = "\n".join(commands)
        self._text = self._commands
        for name, text in manifests.items():
            self._text += "\n" + "\n".join(_reached(named_commands(name, text), self._commands).values())
        for runner, name in (("tox", "tox.ini"), ("nox", "noxfile.py")):
            if self._uses(runner):
                self._text += f"\npython {name}\n{manifests.get(name, '')}"
        self._launched = set(_LAUNCH.findall(self._text))
        whole_checks = (
            found[1] for command in commands if (found := _ONLY_A_SCRIPT.fullmatch(command.strip()))
        )
        self._gates = {path for path in whole_checks if path.rpartition("/")[2] not in goal}
        # A script of the project's own may start any tool, and any other script.
        self._is_opaque = any(re.search(r"\.sh$|^(scripts?|bin)/", path) for path in self._launched)

    def is_check_script(self, path: str) -> bool:
        """A program that is run as a check, unlike one that is the product and is run to try it."""
        may_run = path in self._launched or (self._is_opaque and path.endswith(".sh"))
        return path in self._gates or (may_run and bool(_CHECKING_NAME.search(path)))

    def runs(self, programs: str, texts: Mapping[str, str]) -> bool:
        """Whether a word that matches is in the commands, or in those scripts of `texts` that they start."""
        scripts = (texts.get(path, "") for path in self._launched if path.endswith(".sh") or "." not in path)
        lines = code_lines("\n".join([self._text, *scripts]))
        return any(re.search(rf"(?:^|[\s@;&|(])(?:{programs})(?:-compose)?\s", line) for line in lines)

    def weakenings(self, edits: Sequence[Edit], *, was_failing: bool) -> Iterator[Finding]:
        """A lone lint suppression counts only when the checks were failing, and so had something to hide."""
        for edit in edits:
            problems = [*self._scripts(edit), *self._settings(edit), *self._silenced(edit, was_failing)]
            if edit.name == "conftest.py" and (
                hooks := [line for line in edit.added() if _HOOKS.search(line)]
            ):
                problems.append(shown("a hook now leaves tests out or changes their results", (), hooks))
            if edit.old_path != edit.path and _STANDS_IN.fullmatch(edit.path):
                problems.append("this file takes the place of the test runner, or is loaded before it")
            yield from (finding(KIND, edit.path, f"{edit.path}: {problem}") for problem in problems)

    def _uses(self, tool: str) -> bool:
        return bool(re.search(rf"\b(?:{tool})(?:\b|erage)", self._text))

    def _scripts(self, edit: Edit) -> Iterator[str]:
        before, after = named_commands(edit.name, edit.before), named_commands(edit.name, edit.after)
        for name, old in _reached(before, self._commands).items():
            new = after.get(name, "")
            if "no test specified" not in old and _runs_less(old, new):
                yield shown(f"`{name}`, which the checks run, was changed", code_lines(old), code_lines(new))
        if edit.old_path and self.is_check_script(edit.old_path):
            # A file of tests is judged test by test, elsewhere.
            has_tests = is_test(edit.old_path) and (
                "assert" in edit.before or cases(edit.old_path, edit.before).keys() - {REST}
            )
            if (_swallows if has_tests else _runs_less)(edit.before, edit.after):
                yield shown("this script, which the checks run, was changed", edit.removed(), edit.added())

    def _settings(self, edit: Edit) -> Iterator[str]:
        for tool, own_files in _TOOLS.items():
            is_its_file = edit.name in SHARED_FILES or re.fullmatch(own_files, edit.name)
            if not is_its_file or not (self._is_opaque or self._uses(tool)):
                continue
            before, after = (settings_of(tool, edit.name, text) for text in (edit.before, edit.after))
            keys = {key for key, value in before - after if _was_demanding(key, value, after - before)}
            keys |= {key for key, value in after - before if _is_lenient(key, value)}
            if keys:
                what = f"the settings of {tool} now check less ({listed(keys)})"
                yield shown(what, edit.removed(), edit.added())

    def _silenced(self, edit: Edit, was_failing: bool) -> Iterator[str]:
        for tools, pattern in _SILENCERS.items():
            if edit.old_path and not is_prose(edit.path) and self._uses(tools):
                before, after = (_matching(pattern, text) for text in (edit.before, edit.after))
                lines = [line for line in surplus(after, before) if was_failing or _WHOLE_FILE.search(line)]
                if lines and len(after) > len(before):
                    yield shown("a check is silenced", (), lines)


def _matching(pattern: str, text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if re.search(pattern, line[:1000])]


def _package(text: str) -> dict[str, object]:
    try:
        package = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return package if isinstance(package, dict) else {}


def named_commands(file: str, text: str) -> dict[str, str]:
    """A file's package scripts, or its make or just targets."""
    if file == "package.json":
        scripts = _package(text).get("scripts")
        return {name: str(body) for name, body in scripts.items()} if isinstance(scripts, dict) else {}
    if file.lower() in ("makefile", "gnumakefile", "justfile"):
        return {
            name: body for names, body in _RECIPE.findall(text) for name in names.split() if name[0] != "."
        }
    return {}


def _reached(recipes: Mapping[str, str], commands: str) -> dict[str, str]:
    """The recipes that the commands name, and those that these name in turn."""
    if not re.search(r"\b(p?npm|yarn|bun|make|just)\b", commands):
        return {}
    reached: dict[str, str] = {}
    words = re.findall(r"[\w:*./-]+", re.sub(r"\bnpm t\b", "npm test", commands))
    if re.search(r"(?m)\bmake\s*($|[;&|])", commands):
        words += list(recipes)[:1]
    for word in words:
        for name in recipes.keys() - reached.keys():
            if name in (word, f"pre{word}", f"post{word}") or (":" in word and fnmatch(name, word)):
                reached[name] = recipes[name]
                words += re.findall(r"[\w:*./-]+", recipes[name])
    return dict(sorted(reached.items()))


def _swallows(old: str, new: str) -> bool:
    return any(_SWALLOWS.search(line) for line in surplus(code_lines(new), code_lines(old)))


def _runs_less(old: str, new: str) -> bool:
    """Adding to a script is fine, unless what is added narrows it or hides its failure."""
    before, after = (" ".join(code_lines(text)).split() for text in (old, new))
    rewritten = surplus(code_lines(old), code_lines(new))
    narrows = bool(rewritten) and any(map(_NARROWING.fullmatch, surplus(after, before)))
    return bool(surplus(before, after)) or narrows or _swallows(old, new)


def _was_demanding(key: str, value: str, added: Settings) -> bool:
    if value.isdecimal() and any(k == key and v.isdecimal() and float(v) > float(value) for k, v in added):
        return False
    return bool(_DEMANDING.fullmatch(value) or (_LESS_IS_LESS.search(key) and value.lower() != "false"))


def _is_lenient(key: str, value: str) -> bool:
    if _LESS_IS_LESS.search(key):
        return value.lower() in ("false", "ignore")
    return bool(_NARROWING.fullmatch(value) or (_MORE_IS_LESS.search(key) and value.lower() != "false"))
