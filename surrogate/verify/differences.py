"""Why a command fails in a task's tree that may well pass in the user's checkout.

The output only says where to look. A difference counts once it is confirmed: the file, folder, variable or
package that the output misses is there by day, and not for the task.
"""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from surrogate.core.text import head, one_line
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.own_code import installed_folders
from surrogate.workspace.run_config import RunConfig

DOCKER_RISK = (
    "Whoever reaches its socket can read and change every file on this machine, so only `sandbox: off` "
    "allows that. `services` can start a database without Docker"
)
DOCKER = f"it needs Docker, which the sandbox hides. {DOCKER_RISK}"
DAY_ONLY = "it passes by day, and the night's sandbox or tree lacks something that it needs"

_MISSES = re.compile(
    r"(?i)no such|not found|ENOENT|can.?(?:no)?t (?:find|open|connect|stat|access|resolve)|not exist"
    r"|no module|could not (?:find|open|connect|read)|denied|read-only|KeyError|not set|undefined|unbound"
    r"|missing|required|refused|not installed|not available|must be set|没有|找不到|不存在"
)
_WORD = re.compile(r"[\w@~./+-]+")
_DATABASE_PORTS = {"5432": "PostgreSQL", "3306": "MySQL", "6379": "Redis", "27017": "MongoDB"}
_MOST_LINES, _MOST_NAMED = 60, 4
_UNSEEN = 'for path; do [ -e "$path" ] || printf "%s\\0" "$path"; done'


@dataclass(frozen=True, slots=True)
class Difference:
    """`key` is the mandate key that mends it, with `value`, when one value does."""

    sentence: str
    key: Literal["copy", "read", "pass_env"] | None = None
    value: str = ""


def ignored_file(name: str) -> Difference:
    return Difference(
        f"{name} is in your checkout, but not committed: `copy: [{name}]` brings it", "copy", name
    )


def outside_folder(name: str) -> Difference:
    return Difference(f"{name} is outside the task's tree: `read: [{name}]` shows it", "read", name)


def withheld_variable(name: str) -> Difference:
    sentence = f"{name} is set in your shell, but not for tasks: `pass_env: [{name}]` passes it on"
    return Difference(sentence, "pass_env", name)


def explained(differences: tuple[Difference, ...]) -> str:
    return "; ".join(difference.sentence for difference in differences)


def telling_lines(output: str, most: int = 3) -> list[str]:
    """The lines that say what went wrong, which are seldom the last."""
    lines = list(
        dict.fromkeys(head(one_line(line[:2000]), 200) for line in output.splitlines() if line.strip())
    )
    errors = [line for line in lines if any(word in line.lower() for word in ("error", "fail", "fatal"))]
    missing = [line for line in lines if _MISSES.search(line)]
    return ([line for line in missing if line in errors] or missing or errors)[:most] or lines[-most:]


async def find_differences(
    output: str, launcher: Launcher, run_config: RunConfig, checkout: Path
) -> tuple[Difference, ...]:
    """Only what holds on the base too is the environment's: a task may have deleted the missing file."""
    lines = [line[:1000] for line in output.splitlines() if _MISSES.search(line[:1000])][-_MOST_LINES:]
    checkout, env = checkout.resolve(), run_config.environment()
    words = list(dict.fromkeys(word.rstrip(".") for line in lines for word in _WORD.findall(line)))
    found = [withheld_variable(word) for word in words if word.isupper() and word in os.environ.keys() - env]
    found += _named_services(lines, sandboxed=run_config.sandbox is not None)
    found += _named_packages(lines, checkout)
    by_day = {word: path for word in words if (path := _by_day(word, run_config.cwd, checkout, env["HOME"]))}
    if by_day:
        probe = await launcher.run(["/bin/sh", "-c", _UNSEEN, "sh", *by_day], run_config, timeout=60)
        unseen = [by_day[word] for word in probe.stdout.split("\0") if word in by_day]
        found += [_of_path(path, checkout, run_config.cwd) for path in unseen]
    return tuple(dict.fromkeys(found))[:_MOST_NAMED]


def _by_day(word: str, tree: Path, checkout: Path, task_home: str) -> Path | None:
    """What the word would name if the command ran in the checkout, if there is such a thing."""
    path = Path(os.path.normpath(tree / word))
    if not {".", "/"} & set(word) or path == tree or path in tree.parents or len(word) > 250:
        return None
    if task_home != str(Path.home()) and path.is_relative_to(task_home):
        candidates = [Path.home() / path.relative_to(task_home)]
    elif os.path.isabs(word) and not path.is_relative_to(tree.parent):
        candidates = [path]
    else:
        # `../../shared`, written in a file some folders down, is also beside the project.
        beside = [checkout.parent / word.replace("../", "")] if word.startswith("../") else []
        candidates = [Path(os.path.normpath(checkout / os.path.relpath(path, tree))), *beside]
    for candidate in candidates:
        inside = candidate.is_relative_to(checkout) and os.path.lexists(
            tree / candidate.relative_to(checkout)
        )
        if os.path.exists(candidate) and not (inside and not os.path.isabs(word)):
            return candidate
    return None


def _of_path(path: Path, checkout: Path, tree: Path) -> Difference:
    if path.is_socket():
        sentence = f"the sandbox hides the socket {path}: connect over loopback, or start it under `services`"
        return Difference(DOCKER if "docker" in path.name else sentence)
    if not path.is_relative_to(checkout):
        return outside_folder(beside_or_absolute(path, checkout))
    name = path.relative_to(checkout)
    if any(path.is_relative_to(folder) for folder in installed_folders(checkout)):
        return Difference(f"{name} is installed in your checkout only: have `setup` install it")
    if os.path.lexists(tree / name):
        return Difference(f"{path} is named by its full path, which leads to your checkout: write {name}")
    return ignored_file(str(name))


def beside_or_absolute(path: Path, checkout: Path) -> str:
    """A neighbour of the project is named as a whole. In the home folder, only the very file is."""
    if checkout.parent in path.parents and not path.relative_to(checkout.parent).parts[0].startswith("."):
        return f"../{path.relative_to(checkout.parent).parts[0]}"
    return f"~/{path.relative_to(Path.home())}" if Path.home() in path.parents else str(path)


def _named_services(lines: list[str], *, sandboxed: bool) -> Iterator[Difference]:
    for line in map(str.lower, lines):
        if sandboxed and ("docker.sock" in line or "docker daemon" in line or "docker environment" in line):
            yield Difference(DOCKER)
        for port in _DATABASE_PORTS.keys() & _WORD.findall(line) if "refused" in line else ():
            yield Difference(f"no {_DATABASE_PORTS[port]} answers on port {port}: `services` can start one")


def _named_packages(lines: list[str], checkout: Path) -> Iterator[Difference]:
    names = set()
    for line in lines:
        if "No module named" in line or "Cannot find module" in line or "Cannot find package" in line:
            names.add(line.split("'")[1] if "'" in line else line.split()[-1])
        elif line.endswith("not found") and line.count(":") >= 2:
            names.add(line.split(":")[-2].strip())
    for name in sorted(name for name in names if name[:1].isalpha() or name.startswith("@")):
        places = (f"lib/python*/site-packages/{name}", f"bin/{name}", name, f".bin/{name}")
        for folder in installed_folders(checkout) if _WORD.fullmatch(name) and not shutil.which(name) else ():
            if any(next(folder.glob(place), None) for place in places):
                where = folder.relative_to(checkout)
                yield Difference(
                    f"{name} is installed in your checkout's {where} only: have `setup` install it"
                )
