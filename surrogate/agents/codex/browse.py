"""The only tools that a reviewer gets. They run here, so no shell is needed and none is offered."""

import os
from itertools import islice
from pathlib import Path

from surrogate.core.text import head
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig

LONGEST_RESULT = 40_000
_SEARCH_SECONDS = 20
_PATH = {"type": "string", "description": "Relative to the project's root, which is `.`"}


def _tool(name: str, description: str, **fields: object) -> dict[str, object]:
    schema = {"type": "object", "properties": fields, "required": list(fields)[:1]}
    return {"type": "function", "name": name, "description": description, "inputSchema": schema}


TOOLS = [
    _tool("read_file", "Read a file of the project.", path=_PATH, first_line={"type": "integer"}),
    _tool("list_dir", "List a folder of the project.", path=_PATH),
    _tool("grep_files", "Search the project for an extended regular expression.", pattern={"type": "string"}),
]


async def browse(launcher: Launcher, run_config: RunConfig, tool: str, arguments: object) -> str:
    """Raises OSError or ValueError with a message for the model."""
    match tool, arguments:
        case "read_file", {"path": str(path), **others}:
            first = others.get("first_line")
            text = _read(_inside(run_config.cwd, path), max(first, 1) if isinstance(first, int) else 1)
        case "list_dir", {"path": str(path)}:
            entries = sorted(_inside(run_config.cwd, path).iterdir())
            text = "\n".join(entry.name + "/" * entry.is_dir() for entry in entries)
        case "grep_files", {"pattern": str(pattern)}:
            argv = ["grep", "-rnIE", "-D", "skip", "--exclude-dir=.git", "-e", pattern, "."]
            done = await launcher.run(
                argv, run_config, timeout=_SEARCH_SECONDS, limit=2 * LONGEST_RESULT, sweep=False
            )
            text = "The search took too long." if done.timed_out else done.stdout or done.stderr
        case _:
            raise ValueError(f"These are not the arguments of {tool}.")
    return head(text, LONGEST_RESULT) or "(nothing)"


def _inside(root: Path, name: str) -> Path:
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root.resolve()):
        raise ValueError(f"{name} is outside the project.")
    return path


def _read(path: Path, first: int) -> str:
    # Opening a named pipe would wait for ever.
    if not path.is_file():
        raise ValueError(f"{path.name} is not a file.")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = file.read(100 * LONGEST_RESULT).split("\n")
    return "\n".join(f"{number}: {line}" for number, line in islice(enumerate(lines, 1), first - 1, None))
