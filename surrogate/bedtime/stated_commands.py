"""The commands that a project says it is installed and tested with, in its CI files and its notes for agents.

Only plain commands of known tools are taken: nothing that deploys, or that needs the CI's own machine.
"""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

NOTES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CONTRIBUTING.md")

_NODE = ("npm", "pnpm", "yarn", "bun")
_INSTALLS = (
    *(f"{tool} {verb}" for tool in _NODE for verb in ("ci", "install", "i")),
    *("pip install", "uv sync", "poetry install", "pdm install", "bundle install", "composer install"),
)
_TESTS = ("pytest", "unittest", "go test", "cargo test", "bundle exec rspec", "manage.py test", "vitest run")
_LAUNCHERS = (
    "python -m",
    "python3 -m",
    "uv run",
    "poetry run",
    "pdm run",
    "coverage run -m",
    "python",
    "npx",
)
_NOT_FOR_A_NIGHT = ("watch", "e2e", "docker", "update", "debug", "browser", "deploy", "publish", ":types")
_MOST_LINES = 2000


@dataclass(frozen=True)
class Stated:
    command: str
    kind: Literal["install", "build", "test"]
    # The package script or make target that it runs.
    target: str = ""


def is_ci_file(name: str) -> bool:
    return name == ".gitlab-ci.yml" or (
        name.startswith(".github/workflows/") and name.endswith((".yml", ".yaml"))
    )


def in_notes(texts: Mapping[str, str]) -> list[Stated]:
    from markdown_it import MarkdownIt  # slow to import, and a project's saved commands need none of this

    lines: list[str] = []
    for block in (token for name in NOTES for token in MarkdownIt("commonmark").parse(texts.get(name, ""))):
        lines += block.content.splitlines() if block.type in ("fence", "code_block") else []
        lines += [part.content for part in block.children or () if part.type == "code_inline"]
    return [
        stated for line in lines[:_MOST_LINES] if (stated := _understood(line.strip().removeprefix("$ ")))
    ]


def in_ci(texts: Mapping[str, str]) -> list[list[Stated]]:
    """The commands of each job that runs tests."""
    jobs = []
    for name in sorted(filter(is_ci_file, texts)):
        with suppress(YAMLError, ValueError, RecursionError):
            document = _mapping(YAML(typ="safe", pure=True).load(texts[name]))
            for job in map(_mapping, _mapping(document.get("jobs", document)).values()):
                found = [stated for folder, line in _lines(job) if (stated := _understood(line, folder))]
                jobs += [found] if any(stated.kind == "test" for stated in found) else []
    return jobs


def _mapping(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _lines(job: dict[Any, Any]) -> Iterator[tuple[str, str]]:
    usual = _mapping(_mapping(job.get("defaults")).get("run")).get("working-directory", "")
    for key in ("before_script", "script", "steps"):
        for step in job[key][:_MOST_LINES] if isinstance(job.get(key), list) else ():
            script, folder = _mapping(step).get("run", step), _mapping(step).get("working-directory", usual)
            if isinstance(script, str) and isinstance(folder, str):
                lines = script.replace("\\\n", " ").replace("&&", "\n").splitlines()
                for line in lines:
                    if line.split()[:1] == ["cd"]:
                        folder = f"{folder}/{line.split()[-1]}".lstrip("/")
                    yield folder, line.strip()


def _understood(line: str, folder: str = "") -> Stated | None:
    line = " ".join(line.partition(" #")[0].split())
    if set(line + folder) & set("$`;|&<>(){}\\") or any(word in line for word in _NOT_FOR_A_NIGHT):
        return None
    bare = line
    for launcher in _LAUNCHERS * 2:
        bare = bare.removeprefix(f"{launcher} ")
    tool, *rest = bare.split() or [""]
    command = f"cd {shlex.quote(folder)} && {line}" if folder.strip("./") else line
    if any(f"{bare} ".startswith(f"{it} ") for it in _INSTALLS):
        return None if {"-g", "--global", "--user"} & set(rest) else Stated(command, "install")
    if any(f"{bare} ".startswith(f"{it} ") for it in _TESTS):
        return Stated(command, "test")
    target = next((word for word in rest if word != "run" and not word.startswith("-")), "")
    if tool not in (*_NODE, "make", "just"):
        return None
    if "test" in target or target in ("check", "unit"):
        return Stated(command, "test", target)
    return Stated(command, "build", target) if target in ("build", "generate", "codegen") else None
