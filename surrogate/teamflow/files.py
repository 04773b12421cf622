"""Reading a change's files. A worker writes them, so nothing about them is trusted, and none is written."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from surrogate.core.mandate import TaskSpec
from surrogate.teamflow.rules.change import PAPERS, STATE_FILE, State, TeamFlowChange, parse_state

LARGEST_FILE = 300_000
MOST_FILES = 100
MOST_ENTRIES = 2_000

_TICKED = re.compile(r"(?m)^([ \t]*[-*] )\[[xX]\]")


class Unread(Exception):
    """Why a file that is there was not read."""


def read_change(task: TaskSpec | None, at_bedtime: State | None = None) -> TeamFlowChange:
    """With no night, and so no bedtime, the state counts as it stands. Another server's files are unseen."""
    if task is None or task.change is None or task.on:
        return TeamFlowChange()
    root = Path(os.path.realpath(task.project))
    folder = root / "changes" / task.change
    files, unread = {}, {}
    for paper in dict.fromkeys([STATE_FILE, *(name for names in PAPERS.values() for name in names)]):
        name = paper
        try:
            for name in _markdown_in(root, folder, paper) if paper.endswith("/") else [paper]:
                files[name] = _read(root, folder / name)
        except FileNotFoundError:
            continue
        except Unread as why:
            unread[name] = str(why)
        except OSError as error:
            unread[name] = f"cannot be read ({error.strerror})"
    if "tasks.md" in files:
        # Ticking a task off is progress, and no change of plan.
        files["tasks.md"] = _TICKED.sub(r"\1[ ]", files["tasks.md"])
    state = parse_state(files.pop(STATE_FILE, ""))
    before = state if at_bedtime is None else at_bedtime
    return TeamFlowChange(state=state, at_bedtime=before, files=files, unread=unread)


def _inside(root: Path, path: Path) -> Path:
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(root):
        raise Unread("leads out of the project")
    return real


def _markdown_in(root: Path, folder: Path, name: str) -> list[str]:
    top = _inside(root, folder / name)
    entries = list(islice(_entries(top), MOST_ENTRIES + 1))
    found = sorted(f"{name}{path.relative_to(top)}" for path in entries if path.suffix.lower() == ".md")
    if len(entries) > MOST_ENTRIES or len(found) > MOST_FILES:
        raise Unread(f"holds more than {MOST_FILES} Markdown files, or {MOST_ENTRIES:,} of any kind")
    return found


def _entries(top: Path) -> Iterator[Path]:
    folders = [top]
    while folders:
        with os.scandir(folders.pop()) as listing:
            for entry in listing:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(Path(entry))
                elif entry.is_dir():
                    raise Unread("holds a link to a folder")
                yield Path(entry)


def _read(root: Path, path: Path) -> str:
    """Opened step by step with links refused, since a running worker could swap one in after the check."""
    with ExitStack() as opened:
        handle = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
        opened.callback(os.close, handle)
        for step in _inside(root, path).relative_to(root).parts:
            handle = os.open(step, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=handle)
            opened.callback(os.close, handle)
        if not stat.S_ISREG(os.fstat(handle).st_mode):
            raise Unread("is no regular file")
        data = opened.enter_context(open(handle, "rb", closefd=False)).read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise Unread(f"is larger than {LARGEST_FILE:,} bytes")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Unread("is not UTF-8 text") from None
