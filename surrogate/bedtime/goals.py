"""Where tonight's tasks come from: a goal, a to-do list, or the queue."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from surrogate.bedtime.prompter import launched
from surrogate.bedtime.record import Queued
from surrogate.bedtime.todo import read_todo
from surrogate.core.errors import BadInput, Problem
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.naming import made_id
from surrogate.workspace.project import Project

_LIST_NAME = re.compile(r"[!-~]+\.(?:md|markdown|txt|ya?ml)|[~./].*\.(?:md|txt)", re.IGNORECASE)


@dataclass(frozen=True)
class Goals:
    tasks: tuple[Queued, ...]
    notes: str = ""
    left_out: tuple[str, ...] = ()

    def mandate(self, *, in_order: bool) -> Mandate:
        specs: dict[str, TaskSpec] = {}
        for task in self.tasks:
            name = made_id(task.goal.partition("\n")[0], specs)
            after = (next(reversed(specs)),) if in_order and specs else ()
            specs[name] = TaskSpec(id=name, project=task.project, goal=task.goal, depends_on=after)
        return Mandate(tasks=tuple(specs.values()), notes=self.notes)


def goals_in(words: Sequence[str], project: Path | None) -> Goals:
    """The words are a goal, or the name of a to-do list."""
    # A terminal in another encoding hands over bytes that no file of ours could hold.
    goal = " ".join(words).encode(errors="replace").decode().strip()
    if not goal:
        raise BadInput(Problem("the goal is empty", 'say what to do, as in "Add CSV export to invoices"'))
    path = Path(os.path.expanduser(" ".join(words)))
    if not os.path.isfile(path) and not _LIST_NAME.fullmatch(goal):
        return Goals((Queued(repository_of(project or Path.cwd()), goal),))
    todo = read_todo(path)
    root = repository_of(project) if project else repository_of(Path.cwd(), path.resolve().parent)
    return Goals(tuple(Queued(root, goal) for goal in todo.goals), todo.notes, todo.left_out)


def repository_of(*folders: Path) -> str:
    """The root of the first that is in one."""
    for folder in folders:
        if root := launched(lambda launcher: Project(launcher, folder.resolve()).root()):  # noqa: B023
            return str(root)
    fix = "run this inside your project, or name it with --project DIR"
    raise BadInput(Problem(f"{folders[0]} is not in a git repository", fix))
