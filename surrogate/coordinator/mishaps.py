"""Trouble outside a task, such as a full disk. It pauses the task, which goes on when the trouble is gone."""

import asyncio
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
from surrogate.core.text import head, one_line
from surrogate.store.home import cannot_write
from surrogate.tasks.place import TaskPlace
from surrogate.workspace.copied import copied_paths
from surrogate.workspace.gitfiles import common_dir, git_refusal
from surrogate.workspace.output import tells_of_failed_write

LOOK_EVERY = timedelta(seconds=5)
_WATCH_SECONDS = 2
_TEMP_REMOVED = Problem("its temporary folder was removed, and is made again")


def missing(context: Context, task: Task) -> Problem | None:
    """What the task needs of its project and cannot have. This is quick enough to ask before each attempt."""
    project = Path(task.spec.project)
    try:
        # A project on another server needs no folder here.
        if task.spec.on:
            return None
        # The disk that it is on may leave an empty folder behind.
        if not (project if task.spec.in_place else common_dir(project) / "objects").is_dir():
            return Problem(f"{project} is gone", "put the project back there")
    except OSError as error:
        return Problem(f"{project} cannot be read: {error.strerror}", "allow reading it")
    return _lost_copy(context, task) if task.start is None else None


def _lost_copy(context: Context, task: Task) -> Problem | None:
    project = task.spec.project
    for pattern in task.spec.copy:
        if (project, pattern) in context.copies_found and not copied_paths(Path(project), [pattern]):
            return Problem(f"`copy` no longer finds {pattern} in {project}", "put it back")
    return None


def find(context: Context, task: Task) -> Problem | None:
    if problem := missing(context, task):
        return problem
    folders = [context.place(task).folder, Path(tempfile.gettempdir())]
    if not task.spec.on:
        project = Path(task.spec.project)
        if not task.spec.in_place and (said := git_refusal(project)):
            return Problem(f"git does not work in {project}: {head(one_line(said), 300)}", "mend that")
        # The checks' tree gets a copy of its own.
        if task.claim and (problem := _lost_copy(context, task)):
            return problem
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
    problem = _TEMP_REMOVED if context.place(task).remake_lost_temp() else find(context, task)
    # A failing check may print such words as part of its work.
    if not problem and move.cause != "repair" and tells_of_failed_write(move.reason):
        problem = Problem(f"a write failed: {move.reason}", "make room on the disk")
    return pause(problem) if problem else move


def pause(problem: Problem) -> Moved:
    return moved("outside", f"{problem.sentence()}. If the night has ended by then, run `surrogate resume`")


async def watch_temp(place: TaskPlace) -> Moved:
    """Makes the task's TMPDIR again when it is removed. A sandbox keeps the dead one, and must start anew."""
    while not (place.remake_lost_temp() and place.mandate.sandbox):
        await asyncio.sleep(_WATCH_SECONDS)
    return pause(_TEMP_REMOVED)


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
                context.forget_places()
                context.write(task, moved("wake"))
            else:
                waiting = True
        return now + LOOK_EVERY if waiting and now < context.night.until else None
