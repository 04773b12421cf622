"""git: which repository it acts on, with what settings, and what each subcommand does there."""

import os
import shlex
from fnmatch import fnmatchcase

from surrogate.guard.disk import within
from surrogate.guard.patterns import matches
from surrogate.guard.programs.call import Call, Options, handles
from surrogate.guard.programs.find import SAMPLE
from surrogate.guard.programs.git_changes import Change, read_options
from surrogate.guard.programs.repository import Repository
from surrogate.guard.rules import git as rules
from surrogate.guard.verdict import UNKNOWN, Unclear

_GLOBAL = "-C -c --git-dir --work-tree --namespace --config-env"


@handles("git")
def _git(call: Call) -> str:
    options, shell = call.options(_GLOBAL, stop=True), call.shell
    if not options.words or options.words[1:] in (["--help"], ["-h"]):
        return UNKNOWN
    settings = dict(item.partition("=")[::2] for item in options.values("-c --config-env"))
    for name, key in shell.variables.items():
        if name.startswith("GIT_CONFIG_KEY_"):
            settings[key] = shell.lookup(name.replace("KEY", "VALUE"))
    with shell.apart():
        for folder in options.values("-C"):
            shell.enter(folder)
        elsewhere = options.values("--git-dir --work-tree")
        elsewhere += [
            shell.variables[name] for name in ("GIT_DIR", "GIT_WORK_TREE") if shell.variables.get(name)
        ]
        folders = [path for word in elsewhere for path in shell.paths(word, "outside")] or shell.folders
        call.name, *call.args = options.words
        call.args = [_spelled_out(call.name, arg) for arg in call.args]
        outputs = [
            _Git(call, Repository(shell, folder.removesuffix("/.git")), settings).judge()
            for folder in folders
        ]
    return outputs[0]


def _spelled_out(verb: str, arg: str) -> str:
    """`--har` as `--hard`. Where several options fit, git refuses the command, so any of them will do."""
    name, equals, value = arg.partition("=")
    fitting = [option for option in rules.LONG_OPTIONS.get(verb, "").split() if option.startswith(name)]
    return min(fitting, key=len) + equals + value if fitting and len(name) > 2 else arg


class _Git:
    def __init__(self, call: Call, repository: Repository, settings: dict[str, str]) -> None:
        self.verb, self.args, self.shell = call.name, call.args, call.shell
        self.words = [self.verb, *self.args]
        self.call = Call(call.shell, "git", self.words, call.stdin, "git")
        self.repository, self.settings = repository, settings

    def judge(self) -> str:
        if UNKNOWN in self.verb:
            raise Unclear("push", "The guard cannot tell which git command this is")
        if self.verb not in rules.BUILT_IN and (alias := self._alias()):
            return self._run_alias(alias, self.args)
        options = read_options(self.verb, self.args)
        self._check_outputs()
        if self._only_reads(options):
            return self._output(options)
        for table, line, how in rules.ANYWHERE:
            if matches(table, self.words):
                raise self.call.crosses(line, how)
        self._follow_commands(options)
        if self.verb == "config":
            self._config()
        if self.verb in ("clone", "init"):
            self._create()
        else:
            Change(self.call, self.repository, self.settings).check(options)
        return UNKNOWN

    def _alias(self) -> str | None:
        return self.settings.get(f"alias.{self.verb}") or self.repository.alias(self.verb)

    def _run_alias(self, alias: str, args: list[str]) -> str:
        return self.call.script(
            f"{alias[1:] if alias.startswith('!') else 'git ' + alias} {shlex.join(args)}"
        )

    def _only_reads(self, options: Options) -> bool:
        if options.has("--dry-run") or (self.verb in rules.DRY_RUN_BY_N and options.has("-n")):
            return not options.has("--no-dry-run")
        if self.verb in rules.HAVE_SUBCOMMANDS and self.args[1:] in (["--help"], ["-h"]):
            return not self.args[0].startswith("-")
        if self.verb == "symbolic-ref":
            return len(options.words) == 1 and not options.has("-d --delete")
        if self.verb == "config":
            words = Options(self.args, "-f --file --type --default").words
            changes = options.has("--unset --unset-all --remove-section --rename-section -e --edit")
            reads = options.has("--get --get-all --get-regexp --get-urlmatch") or words[:1] in (
                ["get"],
                ["list"],
            )
            return not changes and (reads or (len(words) < 2 and words != ["edit"]))
        if self.verb in ("branch", "tag"):
            return not options.has("-d -D --delete") and (not options.words or options.has(rules.LISTING))
        return self.verb in rules.READS or (
            UNKNOWN not in self.args[:1] and matches(rules.READ_FORMS, self.words)
        )

    def _check_outputs(self) -> None:
        flags = "--output" + " -o --output-directory" * (self.verb in ("archive", "format-patch"))
        paths = Options(self.args, flags).values(flags)
        for path in paths + self.args[1:2] * (self.words[:2] == ["bundle", "create"]):
            self.shell.write(path)

    def _output(self, options: Options) -> str:
        repository, disk = self.repository, self.shell.disk
        if repository.zone != "tree":
            return UNKNOWN
        known = {
            "--show-toplevel": lambda: repository.root,
            "--git-dir": lambda: repository.git_folder,
            "--absolute-git-dir": lambda: repository.git_folder,
            "--git-common-dir": lambda: repository.common_folder,
            "--git-path": lambda: os.path.join(repository.common_folder, self.args[-1]),
            "--show-current": lambda: repository.branch,
            "--abbrev-ref": lambda: repository.branch,
        }
        if asked := next((name for name, _ in options.given if name in known), None):
            return known[asked]() + "\n"
        if self.verb == "ls-files" and options.has("-i --ignored") and not disk.policy.preexisting:
            return "ignored\n"
        if self.verb == "ls-files" and not options.given:
            wanted = [
                disk.relative(disk.real(self.shell.absolute(word)[0]))
                for word in options.words
                if UNKNOWN not in word
            ]
            found = (
                name
                for name in disk.policy.tracked
                if not wanted
                or any(not spec or within(name, spec) or fnmatchcase(name, spec) for spec in wanted)
            )
            return "".join(f"{disk.tree}/{name}\n" for name in sorted(found)[:SAMPLE])
        lists_files = self.verb == "ls-files" or options.has("--name-only -l")
        return (
            f"./{UNKNOWN}\n" if lists_files else "1\n" if self.verb in ("rev-parse", "describe") else UNKNOWN
        )

    def _follow_commands(self, options: Options) -> None:
        if self.words[:2] == ["bisect", "run"]:
            self.call.run(self.args[1:])
        elif self.verb == "submodule" and "foreach" in self.args:
            self.call.script(" ".join(Options(self.args[self.args.index("foreach") + 1 :], stop=True).words))
        elif self.verb == "rebase":
            for text in options.values("-x --exec"):
                self.call.script(text)

    def _config(self) -> None:
        options = Options(self.args, "-f --file --type")
        key, *values = options.words[options.words[:1] in (["set"], ["unset"], ["remove-section"]) :] or [
            "core"
        ]
        if options.has("-f --file"):
            self.shell.write(options.value("-f --file"))
        elif self.repository.is_scratch and not options.has("--global --system"):
            return
        elif rules.GUARDED_SETTINGS.fullmatch(key) or UNKNOWN in key:
            raise self.call.crosses("tamper", "changes where git pushes, or which hooks and programs it runs")
        elif options.has("--global --system"):
            self.shell.write(
                f"{self.shell.lookup('HOME')}/.gitconfig" if options.has("--global") else "/etc/gitconfig"
            )
        elif key.lower().startswith("alias.") and values:
            self._run_alias(values[0], [])

    def _create(self) -> None:
        words = Options(self.args, "-b --branch --depth -o -c --reference --filter -j --template").words
        folder = words[self.verb == "clone" :][:1] or [
            os.path.basename("".join(words)).removesuffix(".git") or "."
        ]
        self.repository.make(folder[0], "scratch")
