"""Trouble outside a task, such as a full disk. It pauses the task, which goes on when the trouble is gone."""

import os
import tempfile
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

from surrogate.coordinator.context import Context
from surrogate.core.errors import Problem
from surrogate.core.night.events import Moved
from surrogate.core.night.moves import backoff, moved
from surrogate.core.night.state import Task
from surrogate.store.home import cannot_write
from surrogate.workspace.gitfiles import common_dir
from surrogate.workspace.output import tells_of_failed_write

LOOK_EVERY = timedelta(seconds=5)


def find(context: Context, task: Task) -> Problem | None:
    folders = [context.place(task).folder, Path(tempfile.gettempdir())]
    # A project on another server needs no folder here.
    if not task.spec.on:
        if not (project := Path(task.spec.project)).is_dir():
            return Problem(f"{project} is gone", "put the project back there")
        folders.append(project if task.spec.in_place else common_dir(project) / "objects")
        if task.branch and (locked := _locked_for(common_dir(project), task.branch)):
            return Problem(f"git may not write in {locked}", "allow writing there")
    for folder in folders:
        if why := cannot_write(folder):
            return Problem(
                f"{why}, so nothing can be written in {folder}", "make room on its disk, or allow writing"
            )
    return None


def _locked_for(git_dir: Path, branch: str) -> Path | None:
    """Only looked at, since git would take a file that we tried there for a branch."""
    for path in (git_dir / "refs/heads" / branch, git_dir / "logs/refs/heads" / branch):
        if not os.access(nearest := next(filter(os.path.isdir, path.parents)), os.W_OK):
            return nearest
    return None


def excuse(context: Context, task: Task, move: Moved) -> Moved:
    """A pause in place of a move that would count against the task, if the cause lies outside it."""
    if move.to != "failed" and move.cause not in ("error", "repair"):
        return move
    problem = find(context, task)
    # A failing check may print such words as part of its work.
    if not problem and move.cause != "repair" and tells_of_failed_write(move.reason):
        problem = Problem(f"a write failed: {move.reason}", "make room on the disk")
    if problem is None:
        return move
    return moved("outside", f"{problem.sentence()}. If the night has ended by then, run `surrogate resume`")


def keep_temporary_folder() -> None:
    """Cleaning /tmp may remove the very folder that TMPDIR names."""
    try:
        os.makedirs(tempfile.gettempdir(), 0o700, exist_ok=True)
    except OSError:
        tempfile.tempdir = None


class PausedTasks:
    """Sends on the tasks whose trouble has passed. Each time that it comes back, the wait is longer."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._tries: Counter[str] = Counter()

    def wake(self) -> datetime | None:
        """Gives the time to look again, if any task is still worth waiting for."""
        context, waiting = self._context, False
        now, limits = context.now(), context.mandate.limits
        for task in () if context.night.stopping else context.night.tasks.values():
            if task.cause != "outside":
                continue
            tries = self._tries[task.id]
            if (not tries or now >= task.since + backoff(limits, tries - 1)) and not find(context, task):
                self._tries[task.id] += 1
                context.write(task, moved("wake"))
            else:
                waiting = True
        return now + LOOK_EVERY if waiting and now < context.night.until else None
