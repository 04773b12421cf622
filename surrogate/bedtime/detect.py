"""Guessing a project's test command, its set-up and the ignored files that it needs. Nothing is run."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from surrogate.bedtime import stated_commands
from surrogate.bedtime.python_projects import TEST_FILE, python_recipe, requirement_files
from surrogate.bedtime.recipe import Folder, Recipe, excluding
from surrogate.bedtime.stated_commands import Stated
from surrogate.verify.check_definitions import MANIFESTS, CheckDefinitions, named_commands
from surrogate.verify.edits import listed
from surrogate.workspace.project import Project, fields

MOST_PARTS, MOST_TESTS_READ, MOST_OTHER_WAYS = 12, 300, 3
# By a part's manifest, the tool that would test it along with the others if the top had that manifest too.
_TOOLS = {
    **dict.fromkeys(("pyproject.toml", "requirements.txt", "setup.py"), "python"),
    "package.json": "node",
    "Cargo.toml": "cargo",
    "pom.xml": "maven",
    "go.mod": "go",
    "Gemfile": "ruby",
    "composer.json": "php",
    "Makefile": "make",
    "justfile": "make",
}
_SCRIPTS = ("scripts/test", "script/test", "scripts/test.sh", "test.sh", "run_tests.sh", "run-tests.sh")
_SETTINGS = re.compile(r"\.env(?:\.(?:local|test|testing|dev|development))*|local_settings\.py|\.dev\.vars")
_NOT_A_PART = re.compile(
    r"\..*|docs?|examples?|samples?|vendor|third.party|templates?|website|node_modules|tests?|testdata"
    r"|_*fixtures?_*|bench(?:marks?)?|playground|e2e"
)
_DOCKER_LIBRARIES = ("testcontainers", "pytest-docker", "dockertest")


@dataclass(frozen=True)
class Detected:
    recipe: Recipe
    # To be rehearsed in turn if the recipe gets no test to pass.
    other_ways: tuple[Recipe, ...] = ()
    warnings: tuple[str, ...] = ()


async def detect(project: Project, commit: str) -> Detected:
    top = await _read(project, commit)
    notes, jobs = stated_commands.in_notes(top.texts), stated_commands.in_ci(top.texts)
    stated = [*notes, *(each for job in jobs for each in job)]
    installs = " ".join(each.command for each in stated if each.kind == "install")
    parts = _parts(top, installs)
    own = top.without(list(parts))
    by_tools = sum([_node(own), python_recipe(own, installs), *_by_manifest(own)], Recipe())
    kept = list(parts)[:MOST_PARTS]
    in_parts = sum((parts[name].inside(name) for name in kept), Recipe())
    # What the project says comes before what its files suggest. Its own runner is taken to cover its parts.
    runners = [check for check in _own_runners(top, notes) if not _uses_docker([check], top)]
    ways = [_activated(replace(by_tools + in_parts, done_when=(check,))) for check in runners[:1]]
    ways += [by_tools + in_parts, *(_of_stated(each, by_tools) for each in (*jobs, notes))]
    if any(step.startswith(("pnpm ", "yarn ", "bun ")) for step in by_tools.setup):
        # For a user who works on it with npm, and has not installed the lock file's tool.
        ways += [Recipe(setup=("npm install --no-package-lock",), done_when=("npm test",))] * bool(
            _test_script(top)
        )
    ways = sorted(
        dict.fromkeys(it for it in ways if it.done_when), key=lambda it: _uses_docker(it.done_when, top)
    )
    warnings = [f"no check covers {listed(parts.keys() - kept)}: add one with --check"] * (
        len(parts) > len(kept)
    )
    if not ways and (wrapped := _own_runners(top, notes)):
        ways = [replace(by_tools, done_when=(wrapped[0],))]
    ignored = await project.git(
        "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    copy = (
        name for name in fields(ignored) if name[-1] != "/" and _SETTINGS.fullmatch(PurePosixPath(name).name)
    )
    recipe = replace(ways[0] if ways else by_tools, copy=tuple(copy))
    return Detected(recipe, tuple(ways[1:][:MOST_OTHER_WAYS]), tuple(warnings))


async def why_docker_is_needed(project: Project, commit: str, commands: Sequence[str]) -> str | None:
    names = await project.tracked(commit)
    words = {word.removeprefix("./") for command in commands for word in command.split()}
    wanted = {*MANIFESTS, *_SCRIPTS, *_TOOLS, *requirement_files(names), *words} & names
    folder = Folder(names, await project.read_many(commit, wanted))
    if command := next((command for command in commands if _uses_docker([command], folder)), None):
        return f"`{command}` runs docker"
    declared = " ".join(folder.texts.get(name, "") for name in (*_TOOLS, *requirement_files(names))).lower()
    return next(
        (f"the tests use {name}" for name in _DOCKER_LIBRARIES if commands and name in declared), None
    )


async def _read(project: Project, commit: str) -> Folder:
    names = await project.tracked(commit)
    wanted = {name for name in names if name.count("/") < 3 and name.rpartition("/")[2] in _TOOLS}
    wanted |= {name for name in names if name.endswith(".txt") and "requirements" in name}
    wanted |= {*filter(stated_commands.is_ci_file, names), *stated_commands.NOTES, *_SCRIPTS}
    tests = sorted(filter(TEST_FILE.search, names), key=lambda name: ("conftest" not in name, name))
    return Folder(names, await project.read_many(commit, wanted & names | {*tests[:MOST_TESTS_READ]}))


def _parts(top: Folder, installs: str) -> dict[str, Recipe]:
    """The folders, such as frontend/ or services/api/, that are tested on their own and not from the top."""
    covered = {_TOOLS[name] for name in ("Cargo.toml", "pom.xml") if name in top.names}
    covered |= {"node"} if _is_workspace(top) else set()
    covered |= {"python"} if "[tool.uv.workspace]" in top.texts.get("pyproject.toml", "") else set()
    parts: dict[str, Recipe] = {}
    for path in sorted(map(PurePosixPath, top.texts), key=lambda path: (len(path.parts), path)):
        tool, folder = _TOOLS.get(path.name), path.parent
        if not tool or tool in covered or not folder.parts or any(map(_NOT_A_PART.fullmatch, folder.parts)):
            continue
        if not parts.keys() & set(map(str, path.parents)):
            part = top.part(str(folder))
            recipe = sum([_node(part), python_recipe(part, installs), *_by_manifest(part)], Recipe())
            if runners := [check for check in _own_runners(part, ()) if not _uses_docker([check], part)]:
                recipe = _activated(replace(recipe, done_when=(runners[0],)))
            parts |= {str(folder): recipe} if recipe.done_when else {}
    return dict(sorted(parts.items()))


def _own_runners(folder: Folder, notes: Iterable[Stated]) -> list[str]:
    """The project's own names for running all of its tests, with those that its notes give first."""
    made = {
        tool: named_commands(file, folder.texts.get(file, ""))
        for tool, file in (("make", "Makefile"), ("just", "justfile"))
    }
    scripts = named_commands("package.json", folder.texts.get("package.json", ""))
    noted = [
        each.command
        for each in notes
        if each.kind == "test" and each.command.endswith(f" {each.target}")
        if each.target in made.get(each.command.split()[0], () if "test" in scripts else scripts)
    ]
    usual = [f"{tool} {name}" for tool in made for name in ("test", "tests", "check") if name in made[tool]]
    agreed = [command for command in usual if command in noted]
    return [*agreed, *noted, *usual, *(f"./{name}" for name in _SCRIPTS if name in folder.names)]


def _activated(recipe: Recipe) -> Recipe:
    """For a check that expects the project's tools on PATH."""
    before = ""
    if any(step.startswith(("python3 -m venv", "uv sync")) for step in recipe.setup):
        before = ". .venv/bin/activate && "
    elif any(step.startswith("poetry install") for step in recipe.setup):
        before = "poetry run "
    checks = (
        check if check.startswith((before, "cd ")) and "poetry" in before else before + check
        for check in recipe.done_when
    )
    return replace(recipe, done_when=tuple(checks))


def _of_stated(stated: Sequence[Stated], by_tools: Recipe) -> Recipe:
    installs, builds, checks = (
        tuple(dict.fromkeys(each.command for each in stated if each.kind == kind))
        for kind in ("install", "build", "test")
    )
    if not any("pip install" in command for command in installs):
        recipe = Recipe(setup=(installs or by_tools.setup) + builds, done_when=checks[:2])
        return recipe if installs else _activated(recipe)
    venv = excluding("python3 -m venv .venv", ".venv", "*.egg-info")
    steps = tuple(f". .venv/bin/activate && {command}" for command in installs + builds)
    return _activated(Recipe(setup=(venv, *steps), done_when=checks[:2]))


def _uses_docker(commands: Sequence[str], folder: Folder) -> bool:
    manifests = {name: folder.texts[name] for name in MANIFESTS if name in folder.texts}
    return CheckDefinitions(commands, manifests, "").runs("docker|podman", folder.texts)


def _is_workspace(folder: Folder) -> bool:
    declared = folder.parsed("package.json", json.loads, "workspaces")
    return bool(declared) or not folder.names.isdisjoint(("pnpm-workspace.yaml", "lerna.json"))


def _node(folder: Folder) -> Recipe:
    def package(*keys: str) -> Any:
        return folder.parsed("package.json", json.loads, *keys)

    if not package() and not _is_workspace(folder):
        return Recipe()
    installs = {
        "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
        "pnpm-workspace.yaml": "pnpm install --no-lockfile",
        ".yarnrc.yml": "yarn install --immutable",
        "yarn.lock": "yarn install --frozen-lockfile",
        "bun.lock": "bun install --frozen-lockfile",
        "bun.lockb": "bun install --frozen-lockfile",
        "package-lock.json": "npm ci",
    }
    needs_packages = package("dependencies") or package("devDependencies") or _is_workspace(folder)
    unlocked = "npm install --no-package-lock" if needs_packages else ""
    install = next((command for lock, command in installs.items() if lock in folder.names), unlocked)
    script, tool = _test_script(folder), install.partition(" ")[0] or "npm"
    # `bun test` is bun's own runner, and react-scripts would watch for ever.
    checks = [f"{'CI=true ' * ('react-scripts' in script)}{tool} {'run ' * (tool == 'bun')}test"] * bool(
        script
    )
    manifests = (
        name.removesuffix("/package.json") for name in folder.texts if name.endswith("/package.json")
    )
    members = [
        name for name in sorted(manifests) if _is_workspace(folder) and _test_script(folder.part(name))
    ]
    if members and not script:
        every = {"npm": "npm test --workspaces --if-present", "pnpm": "pnpm -r --no-bail --if-present test"}
        checks = (
            [every[tool]]
            if tool in every
            else [f"{tool} --cwd {shlex.quote(name)} run test" for name in members]
        )
    return Recipe(setup=(install,) if install else (), done_when=tuple(checks))


def _test_script(folder: Folder) -> str:
    script = str(folder.parsed("package.json", json.loads, "scripts", "test") or "")
    return "" if "no test specified" in script else script


def _by_manifest(folder: Folder) -> list[Recipe]:
    def has(*names: str) -> bool:
        return not folder.names.isdisjoint(names)

    rspec = "bundle exec rspec" if has(".rspec", "spec/spec_helper.rb") else "bundle exec rake test"
    gems = excluding("bundle config set --local path .bundle && bundle install", ".bundle")
    known = (
        (has("Cargo.toml"), "", "cargo test"),
        # Without -v, go counts no tests and hides those that it skips.
        (has("go.mod"), "", "go test -v ./..."),
        (has("pom.xml"), "", f"{'./mvnw' if has('mvnw') else 'mvn'} -B test"),
        (has("build.gradle", "build.gradle.kts"), "", f"{'./gradlew' if has('gradlew') else 'gradle'} test"),
        (has("Gemfile") and has(".rspec", "spec/spec_helper.rb", "Rakefile"), gems, rspec),
        (has("phpunit.xml", "phpunit.xml.dist"), "composer install", "vendor/bin/phpunit"),
        (has("mix.exs"), "mix deps.get", "mix test"),
        (has("Package.swift"), "", "swift test"),
        (any(re.fullmatch(r"[^/]+\.(?:slnx?|csproj)", name) for name in folder.names), "", "dotnet test"),
    )
    return [Recipe(setup=(setup,) if setup else (), done_when=(test,)) for fits, setup, test in known if fits]
