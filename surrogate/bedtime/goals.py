"""Where tonight's tasks come from: a goal, a to-do list, or the queue."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from surrogate.bedtime.issues import ADDRESS, bare_issue
from surrogate.bedtime.prompter import launched
from surrogate.bedtime.record import Queued
from surrogate.core.errors import BadInput, Problem
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.naming import made_id
from surrogate.core.secrets import mask
from surrogate.core.text import folded, head, one_line
from surrogate.store.home import Home
from surrogate.tasks.earlier import newest_first
from surrogate.workspace.project import Project

_LIST_NAME = re.compile(
    r"(?!https?:)(?:[!-~]+\.[a-z]\w{0,8}|[\w~.-]*/[!-~]+)|[~./].*\.(?:md|txt)", re.IGNORECASE | re.ASCII
)
# What a goal is followed by when it carries its list's notes, and what a step's goal is.
NOTES, STEP_OF = "\n\nNotes:\n", " of this goal:\n"


@dataclass(frozen=True)
class Goals:
    tasks: tuple[Queued, ...]
    notes: str = ""
    left_out: tuple[str, ...] = ()
    is_list: bool = False

    def mandate(self, *, in_order: bool) -> Mandate:
        specs: dict[str, TaskSpec] = {}
        for task in self.tasks:
            number = bare_issue(task.goal)
            name = made_id(f"issue {number}" if number else mask(task.goal).partition("\n")[0], specs)
            goal = ADDRESS + task.goal.removeprefix(ADDRESS) if number else task.goal
            after = (next(reversed(specs)),) if in_order and specs else ()
            specs[name] = TaskSpec(id=name, project=task.project, goal=goal, depends_on=after)
        return Mandate(tasks=tuple(specs.values()), notes=self.notes, combine=True)

    def only_new(self, home: Home, queue: Sequence[Queued]) -> "Goals":
        """A list without what is queued, or what a night has or had. What failed may come again."""
        if not self.is_list:
            return self
        known = {_same(task.project, task.goal): "queued" for task in queue}
        for night in newest_first(home):
            for task in night.tasks.values():
                if task.state not in ("failed", "skipped", "dropped"):
                    where = f"{'taken' if task.taken else task.state} in night {night.id}"
                    known.setdefault(_same(task.spec.project, task.spec.goal), where)
        new, left_out = [], list(self.left_out)
        for item in self.tasks:
            if where := known.get(_same(item.project, item.goal), ""):
                left_out.append(f"{where}: {head(one_line(item.goal), 70)}")
            else:
                new.append(item)
        return replace(self, tasks=tuple(new), left_out=tuple(left_out))


def _same(project: str, goal: str) -> tuple[str, str]:
    """A list's item as it was written, without what has been added to it since."""
    item = goal.rpartition(STEP_OF)[2].partition(NOTES)[0].removeprefix(ADDRESS)
    return project, folded(item)


def goals_in(words: Sequence[str], project: Path | None) -> Goals:
    """The words are a goal, or the name of a to-do list."""
    # A terminal in another encoding hands over bytes that no file of ours could hold.
    goal = " ".join(words).encode(errors="replace").decode().strip()
    if not goal:
        raise BadInput(Problem("the goal is empty", 'say what to do, as in "Add CSV export to invoices"'))
    path = Path(os.path.expanduser(" ".join(words)))
    if not os.path.isfile(path):
        _refuse_mistyped_name(goal, path)
        return Goals((Queued(repository_of(project or Path.cwd()), goal),))
    from surrogate.bedtime.todo import read_todo  # its Markdown parser is slow to import

    todo = read_todo(path)
    root = repository_of(project) if project else repository_of(path.absolute().parent, Path.cwd())
    return Goals(tuple(Queued(root, goal) for goal in todo.goals), todo.notes, todo.left_out, is_list=True)


def _refuse_mistyped_name(goal: str, path: Path) -> None:
    near: list[str] = []
    with suppress(OSError):
        lists = [each for each in path.parent.iterdir() if each.suffix.lower() in (".md", ".txt", "")]
        names = {
            folded(name): each.name for each in lists if each.is_file() for name in (each.stem, each.name)
        }
        typed = folded(path.name)
        # A goal may well mention a file, as "Update README.md" does.
        if not any(name in typed[1:] for name in names):
            near = [names[name] for name in get_close_matches(typed, names, 1, 0.75)]
    is_one_word = len(goal.split()) == 1
    if _LIST_NAME.fullmatch(goal) or (near and (is_one_word or path.suffix)):
        fix = f"did you mean {path.with_name(near[0])}?" if near else "correct the name."
        raise BadInput(
            Problem(
                "it cannot be read, since there is no such file",
                f"{fix} If this is a goal, say it in more words",
                goal,
            )
        )


def repository_of(*folders: Path) -> str:
    """The root of the first that is in one."""
    for folder in folders:
        if root := launched(lambda launcher: Project(launcher, folder.resolve()).root()):  # noqa: B023
            return str(root)
    fix = "run this inside your project, or name it with --project DIR"
    raise BadInput(Problem(f"{folders[0]} is not in a git repository", fix))
