"""Moving work onto a newer base: for a fitting, for `revise --onto`, or by the worker's own merge."""

from surrogate.coordinator import trees
from surrogate.coordinator.context import Context
from surrogate.core.night import events as ev
from surrogate.core.night.moves import moved
from surrogate.core.night.state import Task
from surrogate.report.templating import render
from surrogate.tasks.bases import present_base
from surrogate.tasks.commits import own_patches
from surrogate.tasks.place import TaskPlace


async def catch_up(context: Context, task: Task, place: TaskPlace) -> ev.Moved | None:
    """Before a turn: show the worker the user's branches as they are now, and move its work if due."""
    if task.spec.in_place or not (task.onto or task.revisions):
        return None
    await place.tree.update_branches()
    if not task.onto:
        return None
    if not (start := await place.project.resolve(task.onto)):
        return moved("fail", f"it was to be moved onto {task.onto}, which {place.project.path} no longer has")
    owner = context.night.tasks[task.spec.id]
    before, after = task.fits.change if task.fits else (task.start or "", task.commit or task.start or "")
    message = (await own_patches(place.project, owner))[1].message if owner.changes else ""
    side_branch = await trees.set_aside(context, task, place, "rebased")
    await place.tree.clear_stale_locks()
    conflicts = await place.tree.move_onto(start, before, after)
    others = [context.night.tasks[name] for name in task.fits.others] if task.fits else []
    instruction = render("rebased.md.j2", task=task, others=others, conflicts=conflicts).strip()
    rebased = ev.Rebased(
        start=start,
        conflicts=conflicts,
        instruction=instruction,
        commit_message=message,
        side_branch=side_branch,
    )
    await context.record(task, rebased)
    return None


async def follow_merged_base(context: Context, task: Task, place: TaskPlace) -> None:
    """What a revised task has merged from its base is the user's work, and not the task's to answer for."""
    if not task.revisions or not task.start or task.is_side:
        return
    project, git = place.project, place.tree.git
    base = await present_base(context.launcher, project, context.night, task)
    start = (await git("merge-base", base.tip, "HEAD", check=False)).stdout.strip()
    if not await project.resolve(start) or await project.is_ancestor(start, task.start):
        return
    holds_upstreams = task.start != context.night.opened.bases[task.id] and task.spec.depends_on
    if holds_upstreams and not await project.is_ancestor(task.start, start):
        # Its upstreams are not in the base, so it now starts from the two together. That takes git 2.38.
        merged = await project.git("merge-tree", "--write-tree", task.start, start, check=False)
        if not merged.ok:
            return
        parents = ("-p", task.start, "-p", start)
        both = await git("commit-tree", "--no-gpg-sign", *parents, "-m", "Start", merged.stdout.strip())
        start = await place.tree.publish(f"{task.branch}.start", both.stdout.strip())
    await context.record(task, ev.Rebased(start=start))
