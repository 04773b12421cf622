"""Bringing a conversation over from another task, for a side task that explores a hold and back again."""

import os
import shutil
from pathlib import Path

from surrogate.agents.worker import Turn


def home_of(turn: Turn) -> Path:
    """The task's own CODEX_HOME."""
    return turn.state_dir / "codex"


def taken_over(turn: Turn) -> Path | None:
    """The home of the turn's thread, if that is another task's."""
    source = Path((turn.session or {}).get("home", home_of(turn)))
    return None if source == home_of(turn) else source


def copy_threads(source: Path, home: Path) -> None:
    """Copy every thread that `home` lacks, since a fork refers to the threads that it came from."""
    for path in source.glob("sessions/*/*/*/*.jsonl"):
        target = home / path.relative_to(source)
        if _is_plain(path, source) and _is_plain(target, home) and path.is_file() and not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)


def _is_plain(path: Path, home: Path) -> bool:
    """A worker can write in either home, so no link in them is followed."""
    return Path(os.path.realpath(path)) == home.parent.resolve() / path.relative_to(home.parent)
