"""How a Python project is installed and tested: with which tool, and which of its extras and groups."""

import ast
import re
import shlex
import shutil
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from surrogate.bedtime.recipe import Folder, Recipe, excluding
from surrogate.verify.cases import parsed_python

TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests|conftest)\.py$")
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_USUAL_REQUIREMENTS = {"", "base", *_TEST_GROUPS}
_NAME = re.compile(r"[\w.-]*")
# Packages that are imported under another name than their own.
_PACKAGE_OF = {
    "yaml": "pyyaml",
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "sklearn": "scikit-learn",
    "jwt": "pyjwt",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "attr": "attrs",
    "factory": "factory-boy",
}
# An import that the project never declares is installed only if it is one of these. Any other might be the
# project's own module, with a stranger's package of that name on the index.
_TEST_TOOLS = (
    *("pytest-mock", "pytest-asyncio", "pytest-django", "hypothesis", "freezegun", "responses", "mock"),
    *("requests-mock", "respx", "time-machine", "faker", "factory-boy", "parameterized", "syrupy"),
)


def python_recipe(folder: Folder, stated_installs: str) -> Recipe:
    """`stated_installs` is what the project's CI and notes install: the files and extras there count too."""
    tests = [name for name in folder.names if TEST_FILE.search(name) and not name.endswith("conftest.py")]
    if not tests:
        return Recipe()
    django = "manage.py" in folder.names and folder.names.isdisjoint(("pytest.ini", "conftest.py"))
    django &= "pytest" not in folder.texts.get("pyproject.toml", "")
    test = "manage.py test" if django else "-m pytest -q"
    needs = _Needs(folder, stated_installs, "django" if django else "pytest")
    extras = needs.among(_table(folder, "project", "optional-dependencies"))
    groups = needs.among({name: list(_group(folder, name)) for name in _table(folder, "dependency-groups")})
    if "uv.lock" in folder.names:
        flags = [f"--extra {name}" for name in extras] + [
            f"--group {name}" for name in groups if name != "dev"
        ]
        flags += ["--all-packages"] if _table(folder, "tool", "uv", "workspace") else []
        return Recipe(
            setup=(" ".join(["uv sync --frozen", *flags]),), done_when=(f"uv run --no-sync python {test}",)
        )
    if "poetry.lock" in folder.names or (_table(folder, "tool", "poetry") and not _table(folder, "project")):
        own = {
            name: it for name, it in _table(folder, "tool", "poetry", "group").items() if isinstance(it, dict)
        }
        groups += needs.among({name: list(it.get("dependencies", ())) for name, it in own.items()})
        flags = [f"--with {name}" for name in groups if own.get(name, {}).get("optional") is True]
        flags += [
            f"--extras {name}" for name in extras + needs.among(_table(folder, "tool", "poetry", "extras"))
        ]
        return Recipe(setup=(" ".join(["poetry install", *flags]),), done_when=(f"poetry run python {test}",))
    return _with_pip(folder, needs, extras, groups, test)


def requirement_files(names: Iterable[str]) -> list[str]:
    return sorted(
        name for name in names if "requirements" in name and name.endswith(".txt") and name.count("/") < 2
    )


def _with_pip(folder: Folder, needs: "_Needs", extras: list[str], groups: list[str], test: str) -> Recipe:
    files = {name: folder.texts.get(name, "").splitlines() for name in requirement_files(folder.names)}
    usual = [name for name in files if _purpose(name) in _USUAL_REQUIREMENTS]
    wanted = [f"-r {shlex.quote(name)}" for name in needs.among(files, usual)]
    packaged = "setup.py" in folder.names or _table(folder, "project")
    in_src = any(name.startswith("src/") for name in folder.names)
    if packaged and (
        in_src
        or extras
        or not wanted
        or folder.parsed("pyproject.toml", tomllib.loads, "project", "dependencies")
    ):
        wanted.append("-e " + shlex.quote(f".[{','.join(extras)}]".removesuffix("[]")))
    # Spelled out, since pip has had `--group` only since 25.1.
    wanted += [shlex.quote(requirement) for name in groups for requirement in _group(folder, name)]
    wanted += [name for name in _TEST_TOOLS if name in needs.unmet]
    if not wanted and needs.runner == "pytest" and (check := _with_what_is_here(folder)):
        return Recipe(done_when=(check,))
    venv = excluding("python3 -m venv .venv", ".venv", "*.egg-info")
    install = " ".join(dict.fromkeys([".venv/bin/pip install -q", *wanted, needs.runner]))
    return Recipe(setup=(venv, install), done_when=(f".venv/bin/python {test}",))


class _Needs:
    """The packages that the tests import, crossed off as lists of requirements are chosen."""

    def __init__(self, folder: Folder, stated_installs: str, runner: str) -> None:
        self.runner = runner
        self._stated = set(stated_installs.translate(dict.fromkeys(map(ord, "[],='\""), " ")).split())
        imported = {
            name for path, text in folder.texts.items() if TEST_FILE.search(path) for name in _imports(text)
        }
        own = {
            PurePosixPath(part).stem
            for name in folder.names
            if name.endswith(".py")
            for part in name.split("/")
        }
        self.unmet = {_package(_PACKAGE_OF.get(name, name)) for name in imported - own}
        self.unmet -= set(
            map(_package, folder.parsed("pyproject.toml", tomllib.loads, "project", "dependencies"))
        )

    def among(self, lists: dict[str, Any], usual: Iterable[str] = _TEST_GROUPS) -> list[str]:
        """The usual ones, those that the project installs, and then the shortest that meet a need."""
        offered = {name: set(map(_package, it)) for name, it in lists.items() if isinstance(it, list)}
        chosen = [name for name in dict.fromkeys([*usual, *sorted(self._stated)]) if name in offered]
        self.unmet = self.unmet.difference(*(offered[name] for name in chosen))
        for name in sorted(offered, key=lambda name: len(offered[name])):
            if offered[name] & self.unmet:
                chosen.append(name)
                self.unmet -= offered[name]
        return [name for name in chosen if name == shlex.quote(name)]


def _table(folder: Folder, *keys: str) -> dict[str, Any]:
    found = folder.parsed("pyproject.toml", tomllib.loads, *keys)
    return found if isinstance(found, dict) else {}


def _group(folder: Folder, name: str) -> Iterator[str]:
    """The requirements of a dependency group, and of those that it includes."""
    groups, names = _table(folder, "dependency-groups"), [name]
    for each in names:
        for item in groups[each] if isinstance(groups.get(each), list) else ():
            if isinstance(item, str) and not item.startswith("-"):
                yield item
            elif isinstance(item, dict) and (other := str(item.get("include-group"))) not in names:
                names.append(other)


def _package(requirement: object) -> str:
    name = _NAME.match(str(requirement).strip())
    return (name[0] if name else "").lower().replace("_", "-").replace(".", "-")


def _purpose(file: str) -> str:
    """`dev` for requirements-dev.txt, dev_requirements.txt and requirements/dev.txt."""
    return file.removesuffix(".txt").replace("requirements", "").strip("-_./")


def _imports(text: str) -> Iterator[str]:
    """With the plugins that a test uses by a fixture or a mark, and never imports."""
    for node in ast.walk(parsed_python(text) or ast.Module([], [])):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.arg) and node.arg == "mocker":
            yield "pytest_mock"
        elif (
            isinstance(node, ast.Attribute)
            and node.attr == "asyncio"
            and ast.unparse(node.value).endswith("mark")
        ):
            yield "pytest_asyncio"


def _with_what_is_here(folder: Folder) -> str | None:
    """For a project that names no dependency."""
    if pytest := shutil.which("pytest"):
        # As a module, it can import from the project's root.
        beside = PurePosixPath(pytest).parent == PurePosixPath(shutil.which("python3") or "").parent
        return "python3 -m pytest -q" if beside else "pytest -q"
    if not any("unittest" in text for name, text in folder.texts.items() if TEST_FILE.search(name)):
        return None
    unpackaged = "tests/__init__.py" not in folder.names and any(n.startswith("tests/") for n in folder.names)
    return "python3 -m unittest" + " discover -s tests" * unpackaged
