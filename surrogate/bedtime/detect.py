"""Guessing a project's test command, its set-up and the ignored files that it needs. Nothing is run."""

import json
import re
import shlex
import shutil
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from surrogate.workspace.project import Project, fields

MOST_PARTS = 4
_READ = ("package.json", "pyproject.toml", "Makefile", "justfile")
_MANIFESTS = (*_READ, "requirements.txt", "Cargo.toml", "go.mod", "pom.xml", "Gemfile", "composer.json")
_PYTHON_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$")
_REQUIREMENTS = re.compile(
    r"requirements(?:[-_./](?:dev|tests?|testing|base))?\.txt|(?:dev|test)[-_]requirements\.txt"
)
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_SETTINGS = re.compile(r"\.env(?:\.(?:local|test|testing|dev|development))*|local_settings\.py|\.dev\.vars")
_NOT_A_PART = re.compile(r"\..*|docs?|examples?|samples?|vendor|third.party|templates?|website")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The task keys that make a fresh tree work."""

    setup: tuple[str, ...] = ()
    done_when: tuple[str, ...] = ()
    copy: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Folder:
    # Committed files, named from this folder, and the texts of a few.
    names: frozenset[str]
    texts: dict[str, str]

    def parsed(self, name: str, loads: Callable[[str], Any], *keys: str) -> Any:
        """What the keys lead to, or an empty mapping. A broken file is the rehearsal's to show."""
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            value = loads(self.texts[name])
            for key in keys:
                value = value[key]
            return value if isinstance(value, dict | list | str) else {}
        return {}


async def detect(project: Project, commit: str) -> Recipe:
    tracked = await project.tracked(commit)
    recipe = _recipe(await _folder(project, commit, tracked, ""))
    setup, checks = list(recipe.setup), list(recipe.done_when)
    # With nothing at the top, the project may be in parts, such as frontend/ and backend/.
    parts = {name.partition("/")[0] for name in tracked if name.partition("/")[2] in _MANIFESTS}
    for part in [] if checks else sorted(p for p in parts if not _NOT_A_PART.fullmatch(p))[:MOST_PARTS]:
        inner, enter = _recipe(await _folder(project, commit, tracked, f"{part}/")), f"cd {shlex.quote(part)}"
        if inner.done_when:
            setup += [f"{enter} && {command}" for command in inner.setup]
            checks += [f"{enter} && {command}" for command in inner.done_when]
    ignored = await project.git(
        "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    copy = (
        name for name in fields(ignored) if name[-1] != "/" and _SETTINGS.fullmatch(PurePosixPath(name).name)
    )
    return Recipe(setup=tuple(setup), done_when=tuple(checks), copy=tuple(copy))


async def _folder(project: Project, commit: str, tracked: frozenset[str], prefix: str) -> _Folder:
    names = frozenset(name.removeprefix(prefix) for name in tracked if name.startswith(prefix))
    texts = {name: await project.read(commit, prefix + name) or "" for name in _READ if name in names}
    if tests := sorted(filter(_PYTHON_TEST.search, names)):
        texts["a test"] = await project.read(commit, prefix + tests[0]) or ""
    return _Folder(names, {name: text.removeprefix("\ufeff") for name, text in texts.items()})


def _recipe(folder: _Folder) -> Recipe:
    found = [_node(folder), _python(folder), *_by_manifest(folder)]
    setup = tuple(command for recipe in found for command in recipe.setup)
    checks = tuple(command for recipe in found for command in recipe.done_when)
    if own := _own_runner(folder):
        checks = (f". .venv/bin/activate && {own}" if any(".venv" in step for step in setup) else own,)
    return Recipe(setup=setup, done_when=checks)


def _own_runner(folder: _Folder) -> str | None:
    for file, program in (("Makefile", "make"), ("justfile", "just")):
        for target in ("test", "tests", "check"):
            if re.search(rf"(?m)^{target} *:(?!=)", folder.texts.get(file, "")):
                return f"{program} {target}"
    scripts = ("scripts/test", "script/test", "scripts/test.sh", "test.sh", "run_tests.sh", "run-tests.sh")
    return next((f"./{name}" for name in scripts if name in folder.names), None)


def _node(folder: _Folder) -> Recipe:
    def package(*keys: str) -> Any:
        return folder.parsed("package.json", json.loads, *keys)

    if not package():
        return Recipe()
    installs = {
        "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
        ".yarnrc.yml": "yarn install --immutable",
        "yarn.lock": "yarn install --frozen-lockfile",
        "bun.lock": "bun install --frozen-lockfile",
        "bun.lockb": "bun install --frozen-lockfile",
        "package-lock.json": "npm ci",
    }
    unlocked = (
        "npm install --no-package-lock" if package("dependencies") or package("devDependencies") else ""
    )
    install = next((command for lock, command in installs.items() if lock in folder.names), unlocked)
    script, tool = str(package("scripts", "test") or ""), install.partition(" ")[0] or "npm"
    # `bun test` is bun's own runner, and react-scripts would watch for ever.
    test = f"{'CI=true ' * ('react-scripts' in script)}{tool} {'run ' * (tool == 'bun')}test"
    has_tests = script and "no test specified" not in script
    return Recipe(setup=(install,) if install else (), done_when=(test,) if has_tests else ())


def _python(folder: _Folder) -> Recipe:
    if "a test" not in folder.texts:
        return Recipe()
    django = "manage.py" in folder.names and folder.names.isdisjoint(("pytest.ini", "conftest.py"))
    django &= "pytest" not in folder.texts.get("pyproject.toml", "")
    test = "manage.py test" if django else "-m pytest -q"
    if "uv.lock" in folder.names:
        extras = "".join(f" --extra {name}" for name in _extras(folder))
        return Recipe(setup=(f"uv sync --frozen{extras}",), done_when=(f"uv run --no-sync python {test}",))
    if "poetry.lock" in folder.names:
        return Recipe(setup=("poetry install",), done_when=(f"poetry run python {test}",))
    wanted = [f"-r {name}" for name in sorted(filter(_REQUIREMENTS.fullmatch, folder.names))]
    packaged = "setup.py" in folder.names or folder.parsed("pyproject.toml", tomllib.loads, "project")
    in_src = any(name.startswith("src/") for name in folder.names)
    if packaged and (in_src or not wanted):
        wanted.append("-e " + shlex.quote(f".[{','.join(_extras(folder))}]".removesuffix("[]")))
    if not wanted and not django and (check := _with_what_is_here(folder)):
        return Recipe(done_when=(check,))
    venv = _excluding("python3 -m venv .venv", ".venv", "*.egg-info")
    install = " ".join([".venv/bin/pip install -q", *wanted, "django" if django else "pytest"])
    return Recipe(setup=(venv, install), done_when=(f".venv/bin/python {test}",))


def _excluding(command: str, *made: str) -> str:
    """Unless it is ignored, what a set-up leaves in the tree is committed with the task's work."""
    exclude = '"$(git rev-parse --git-path info/exclude)"'
    return f"{command} && printf '%s\\n' {shlex.join(made)} >> {exclude}"


def _extras(folder: _Folder) -> list[str]:
    offered = folder.parsed("pyproject.toml", tomllib.loads, "project", "optional-dependencies")
    return [name for name in _TEST_GROUPS if name in offered]


def _with_what_is_here(folder: _Folder) -> str | None:
    """For a project that names no dependency."""
    if pytest := shutil.which("pytest"):
        # As a module, it can import from the project's root.
        beside = PurePosixPath(pytest).parent == PurePosixPath(shutil.which("python3") or "").parent
        return "python3 -m pytest -q" if beside else "pytest -q"
    if "unittest" not in folder.texts["a test"]:
        return None
    unpackaged = "tests/__init__.py" not in folder.names and any(n.startswith("tests/") for n in folder.names)
    return "python3 -m unittest" + " discover -s tests" * unpackaged


def _by_manifest(folder: _Folder) -> list[Recipe]:
    def has(*names: str) -> bool:
        return not folder.names.isdisjoint(names)

    rspec = "bundle exec rspec" if has(".rspec", "spec/spec_helper.rb") else "bundle exec rake test"
    gems = _excluding("bundle config set --local path .bundle && bundle install", ".bundle")
    known = (
        (has("Cargo.toml"), "", "cargo test"),
        (has("go.mod"), "", "go test ./..."),
        (has("pom.xml"), "", f"{'./mvnw' if has('mvnw') else 'mvn'} -B test"),
        (has("build.gradle", "build.gradle.kts"), "", f"{'./gradlew' if has('gradlew') else 'gradle'} test"),
        (has("Gemfile") and has(".rspec", "spec/spec_helper.rb", "Rakefile"), gems, rspec),
        (has("phpunit.xml", "phpunit.xml.dist"), "composer install", "vendor/bin/phpunit"),
        (has("mix.exs"), "mix deps.get", "mix test"),
        (has("Package.swift"), "", "swift test"),
        (any(re.fullmatch(r"[^/]+\.(?:slnx?|csproj)", name) for name in folder.names), "", "dotnet test"),
    )
    return [Recipe(setup=(setup,) if setup else (), done_when=(test,)) for fits, setup, test in known if fits]
