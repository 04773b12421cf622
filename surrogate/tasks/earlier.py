"""What earlier nights have left: work to build on, and tasks that still need the user."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from surrogate.core.errors import SurrogateError
from surrogate.core.mandate import TaskSpec
from surrogate.core.night.combining import has_work_to_take
from surrogate.core.night.state import Night, Task
from surrogate.store.document import Node
from surrogate.store.home import Home
from surrogate.store.log import read_log
from surrogate.tasks.bases import is_in_base, present_base
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project


def newest_first(home: Home) -> Iterator[Night]:
    """A log that cannot be read is passed over. The commands that are about its night say what is wrong."""
    for night_id in reversed(home.nights()):
        with suppress(SurrogateError, OSError):
            yield read_log(home.log(night_id))


async def on_earlier_task(home: Home, launcher: Launcher, spec: TaskSpec, written: Node) -> TaskSpec:
    """A `base` that is no branch may name an earlier night's task. It becomes the branch with that work."""
    project = Project(launcher, Path(spec.project))
    if not spec.base or not (root := await project.root()) or await project.resolve(spec.base):
        return spec
    for night in newest_first(home):
        task = night.tasks.get(spec.base)
        if task is None or task.spec.project != str(root):
            continue
        if not has_work_to_take(task):
            state = "stale" if task.stale else task.state
            what = f"the task `{task.id}` of night {night.id} is {state}, with no finished work to build on"
            raise written.at("base").wrong(what, "finish it first, or name a branch")
        base = await present_base(launcher, project, night, task)
        if await is_in_base(launcher, base, night, task):
            return replace(spec, base=base.name)
        taken = task.taken and await project.resolve(task.taken.branch) and task.taken.branch
        return replace(spec, base=taken or task.branch)
    return spec


async def needing_user(launcher: Launcher, night: Night, running: bool) -> dict[str, str]:
    """By task: its state, or `ready` for finished work that is neither taken nor merged."""
    stuck = ("held", "failed") if running else ("held", "failed", "paused", "stopped", "running")
    found: dict[str, str] = {}
    for task in night.tasks.values():
        if task.cleaned or task.taken:
            continue
        if task.state in stuck or task.stale:
            found[task.id] = "stale" if task.stale else task.state
        elif has_work_to_take(task) and await _is_unmerged(launcher, night, task):
            found[task.id] = "ready"
    return found


async def _is_unmerged(launcher: Launcher, night: Night, task: Task) -> bool:
    project = Project(launcher, Path(task.spec.project))
    with suppress(SurrogateError, OSError):
        # Deleting its branch is one way to say that the work is not wanted.
        if project.path.is_dir() and await project.resolve(f"refs/heads/{task.branch}"):
            return not await is_in_base(
                launcher, await present_base(launcher, project, night, task), night, task
            )
    return False
