"""Going on after the user has rewritten, expired or pruned the project's history.

A task's branch is made with its tree, and keeps the commits under it from being pruned. What is left for
this module is a task that had not begun, and a branch that was deleted or rewritten as well.
"""

from surrogate.coordinator.context import Context
from surrogate.core.night import events as ev
from surrogate.core.night.moves import moved
from surrogate.core.night.state import Task


async def base_of(context: Context, task: Task) -> str:
    """The commit of bedtime, or else what the task's base names now."""
    base, project = context.night.opened.bases[task.spec.id], context.place(task).project
    if task.spec.in_place or await project.resolve(base):
        return base
    for name in filter(None, (task.spec.base, "HEAD")):
        if present := await project.resolve(name):
            text = f"Its base {base[:10]} was pruned, so it starts from {name} ({present[:10]})."
            context.write(task, ev.Warned(text=text))
            return present
    return base


async def start_afresh_if_lost(context: Context, task: Task) -> bool:
    """If the commits that its tree borrows are gone, keep its files aside. Its rulings stand."""
    place = context.place(task)
    if task.start is None or task.spec.in_place or task.is_side:
        return False
    needed = task.start if place.path.exists() else task.commit or task.start
    if await place.project.resolve(needed) or not await place.project.root():
        return False
    kept = place.folder / f"before-rewrite-{task.attempt}"
    if place.path.exists() and not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        place.path.rename(kept)
    text = "The commits that it built on are no longer in the project, so it starts afresh."
    context.write(task, ev.Warned(text=text + f" Its files are kept in {kept}." * kept.exists()))
    await context.record(task, ev.Rewound(commit=None))
    return True


async def missing_upstream(context: Context, upstreams: list[Task]) -> ev.Moved | None:
    """A pause, if work that the task builds on was pruned and cannot be brought back."""
    for upstream in upstreams:
        place = context.place(upstream)
        if await place.project.resolve(upstream.commit or "") or await place.restore_branch(upstream):
            continue
        again = f'surrogate revise {upstream.id} "Do it again"'
        return moved("pause", f"the work of {upstream.id} is no longer in the project. Fix: run `{again}`")
    return None
