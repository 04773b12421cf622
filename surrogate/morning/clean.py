"""Removing the trees of finished work that is safely elsewhere. In any doubt a tree stays."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

from surrogate.coordinator.control import submit
from surrogate.core.night.events import Cleaned
from surrogate.core.night.moves import FINISHED
from surrogate.core.night.state import Night, Task
from surrogate.core.text import one_line
from surrogate.store.home import Home
from surrogate.store.log import read_night
from surrogate.tasks.bases import has_landed, present_base
from surrogate.tasks.place import Places, TaskPlace
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import GitError, Project
from surrogate.workspace.removal import remove_folder
from surrogate.workspace.scratch import remove_unused_temp

# The tree has a copy of each of the user's branches. One whose commit they have since pruned is no work.
_TIPS = """\
git rev-parse HEAD
git for-each-ref --format='%(objectname)' refs/heads refs/stash |
    git cat-file --batch-check='%(objectname)' | sed '/ missing$/d'
"""


@dataclass(frozen=True, slots=True)
class TreeFate:
    """Whether `clean` may remove a task's tree, and why or why not."""

    task: str
    removable: bool
    why: str


def survey(home: Home, night: Night) -> list[TreeFate]:
    """What would become of each task that still has a tree or a folder."""

    async def look() -> list[TreeFate]:
        async with Launcher() as launcher:
            places = Places.of_night(home, night, launcher)
            return [
                await _fate(night, task, places[task.id])
                for task in night.tasks.values()
                if home.tree(night.id, task.id).exists() or home.task_dir(night.id, task.id).exists()
            ]

    return asyncio.run(look())


def remove(home: Home, night_id: str, agreed: Collection[str]) -> list[str]:
    """Looks again first, since things may have changed while the user made up their mind."""
    night = read_night(home, night_id)
    fates = survey(home, night)
    tasks = [fate.task for fate in fates if fate.removable and fate.task in agreed]
    if acts := [Cleaned(task=task, actor="user") for task in tasks if not night.tasks[task].cleaned]:
        # Logged first: once it is, the task cannot be sent back to a tree that is half gone.
        submit(home, night_id, acts)
    for task in tasks:
        remove_folder(home.tree(night_id, task))
        remove_folder(home.task_dir(night_id, task))
    remove_unused_temp(home.root)
    return tasks


async def _fate(night: Night, task: Task, place: TaskPlace) -> TreeFate:
    if task.state not in FINISHED:
        return TreeFate(task.id, False, f"it is {task.state}")
    if task.cleaned:
        return TreeFate(task.id, True, "an earlier clean was cut short")
    if task.spec.in_place:
        return TreeFate(task.id, False, "it worked in place")
    try:
        if not await place.project.root():
            return TreeFate(task.id, False, f"{place.project.path} is no longer a repository")
        where = await _where_it_went(night, task, place)
        if where is None:
            return TreeFate(task.id, False, "its work has not been taken or merged")
        if unsaved := await _only_in_tree(task, place):
            return TreeFate(task.id, False, unsaved)
    except GitError as error:
        return TreeFate(task.id, False, one_line(str(error)))
    return TreeFate(task.id, True, where)


async def _where_it_went(night: Night, task: Task, place: TaskPlace) -> str | None:
    project = place.project
    if not task.changes:
        return "it changed nothing"
    if task.state == "dropped" and await project.resolve(f"refs/heads/{task.branch}") == task.commit:
        return f"you dropped it, and its work is on {task.branch}"
    if task.taken and (branch := await _branch_with(project, task.taken.commit)):
        return f"taken, and in {branch}"
    if branch := await _branch_with(project, task.commit or ""):
        return f"merged into {branch}"
    present = await present_base(place.launcher, project, night, task)
    base, tip = present.name, present.tip
    # A pull request is merged on the remote, and the local branch may lag.
    for name in filter(None, (base, f"{base}@{{upstream}}", task.taken.branch if task.taken else None)):
        commit = tip if name == base else await project.resolve(name)
        if commit and await has_landed(place.launcher, project, task, commit):
            return f"its changes are in {name}"
    return None


async def _branch_with(project: Project, commit: str) -> str | None:
    """A branch of the user's that holds the commit. A night's own do not count, pushed or not."""
    if not await project.resolve(commit):
        return None
    listing = (
        "for-each-ref",
        "--format=%(refname:lstrip=2)",
        "--contains",
        commit,
        "refs/heads",
        "refs/remotes",
    )
    names = (await project.git(*listing)).stdout.split()
    return next((name for name in names if "/night/" not in f"/{name}"), None)


async def _only_in_tree(task: Task, place: TaskPlace) -> str | None:
    if not place.path.exists():
        return None
    if await place.tree.has_uncommitted():
        return "its tree has uncommitted work"
    head, *others = (await place.tree.git.script("listing branches", _TIPS)).split()
    if task.commit and head != task.commit:
        return "its tree is not at the commit that the night saved"
    for commit in {head, *others} - {task.commit}:
        if not await place.project.resolve(commit):
            return "its tree has a branch or a stash that is nowhere else"
    return None
