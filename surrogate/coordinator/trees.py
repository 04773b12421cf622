"""Making a task's tree, setting it up, saving its work and rewinding it."""

import asyncio

from surrogate.coordinator import environment_faults, history
from surrogate.coordinator.context import Context
from surrogate.coordinator.holds import open_hold
from surrogate.core.ids import task_branch
from surrogate.core.night import events as ev
from surrogate.core.night import triggers
from surrogate.core.night.moves import moved
from surrogate.core.night.state import Task
from surrogate.core.night.user_acts import REVERT, same_answer
from surrogate.core.text import tail
from surrogate.core.work import DiffSize, Finding
from surrogate.tasks import commits
from surrogate.tasks.night_secrets import note_copied_secrets
from surrogate.tasks.place import TaskPlace
from surrogate.workspace.launcher import CompletedRun
from surrogate.workspace.litter import leave_out_litter
from surrogate.workspace.project import BranchInUse, fields
from surrogate.workspace.tree import Committed

LONGEST_PATCH = 60_000
MOST_FILES_LOGGED = 2_000


async def prepare(context: Context, task: Task, place: TaskPlace) -> ev.Moved | None:
    """Make the tree, or make it again if a crash left it half made or someone has removed it."""
    if task.start is not None and (task.spec.in_place or _is_whole(context, place)):
        return None
    if place.spec.copy:
        # The user may have changed a key since the night began.
        found = await asyncio.to_thread(
            note_copied_secrets, place.folder, place.project.path, place.spec.copy
        )
        context.journal.secrets.update(found)
    owner, upstream_commits = context.night.tasks[task.spec.id], _upstream_commits(context, task)
    if task.start is not None and owner.branch:
        await _remake(context, owner, place, task.commit or owner.commit or task.start)
        return None
    base = await history.base_of(context, task)
    branch = None if task.spec.in_place else task_branch(context.night.id, task.id)
    await context.record(task, ev.TreeRequested(worktree=str(place.path), branch=branch))
    if branch is None:
        await context.record(task, ev.TreeReady(start=base))
        return None
    if held := environment_faults.hold_for_filters(context, task, await place.tree.create(base, branch)):
        return held
    upstreams = triggers.foundations(context.night, task)
    if paused := await history.missing_upstream(context, upstreams):
        return paused
    for upstream in upstreams:
        if held := await _merge(context, task, place, upstream, upstreams):
            return held
    start = await place.tree.publish(branch) if upstreams else base
    # From now on the branch keeps git from pruning the commits that the tree borrows.
    await place.project.set_branch(branch, start)
    if _upstream_commits(context, task) != upstream_commits or not triggers.trigger_met(context.night, task):
        return moved("again", "an upstream task changed while its tree was being made")
    await context.record(task, ev.TreeReady(start=start))
    return None


def _upstream_commits(context: Context, task: Task) -> list[str | None]:
    return [upstream.commit for upstream in triggers.foundations(context.night, task)]


def _is_whole(context: Context, place: TaskPlace) -> bool:
    owner = context.night.tasks[place.spec.id]
    return not (owner.half_made or owner.cleaned) and (place.path / ".git").exists()


async def _remake(context: Context, task: Task, place: TaskPlace, commit: str) -> None:
    assert task.branch and task.start
    await context.record(task, ev.TreeRequested(worktree=str(place.path), branch=task.branch))
    await place.tree.create(commit, task.branch)
    context.write(task, ev.Warned(text="Its tree was gone, and was made again from its branch."))
    await context.record(task, ev.TreeReady(start=task.start))


async def _merge(
    context: Context, task: Task, place: TaskPlace, upstream: Task, all_of: list[Task]
) -> ev.Moved | None:
    paths = await place.tree.merge(upstream.commit or "")
    if not paths:
        return None
    key = f"conflict:{upstream.id}:{upstream.commit}"
    earlier = (d for d in task.decisions if any(finding.key == key for finding in d.ruled.findings))
    choice = next((decision.answer for decision in earlier if decision.answer is not None), None)
    if choice is not None and not same_answer(choice, REVERT):
        await place.tree.commit(f"Merge {upstream.id}, with conflicts to resolve", hooks=False)
        return None
    await place.tree.abort_merge()
    if choice is not None:
        return None
    others = ", ".join(other.id for other in all_of[: all_of.index(upstream)]) or "the base"
    why = f"The work of {upstream.id} conflicts with {others} in {', '.join(paths)}."
    findings = tuple(Finding(key=key, kind="conflict", path=path, evidence=why) for path in paths)
    return open_hold(context, task, "conflict", why, findings)


async def set_up(context: Context, task: Task, place: TaskPlace) -> ev.Moved | None:
    owner = context.night.tasks[task.spec.id]
    if owner.setup == "done" or not (place.spec.setup or place.spec.teardown) or task.spec.on:
        return None
    await context.record(owner, ev.SetupChanged(stage="begun"))
    for command in place.spec.setup:
        ran = await context.launcher.shell(command, place.run_config, timeout=context.mandate.limits.command)
        if not ran.ok:
            return moved("fail", _went_wrong("setup", command, ran))
    await context.record(owner, ev.SetupChanged(stage="done"))
    return None


async def tear_down(context: Context, task: Task, place: TaskPlace) -> None:
    """Whenever the worker stops, since the checks or another task may need what `setup` made."""
    owner = context.night.tasks[task.spec.id]
    if owner.setup == "none" or not place.spec.teardown:
        return
    for command in place.spec.teardown:
        ran = await context.launcher.shell(command, place.run_config, timeout=context.mandate.limits.command)
        if not ran.ok:
            context.write(owner, ev.Warned(text=_went_wrong("teardown", command, ran)))
    await context.record(owner, ev.SetupChanged(stage="none"))


def _went_wrong(step: str, command: str, ran: CompletedRun) -> str:
    how = "did not finish in time" if ran.timed_out else f"exited {ran.code}"
    return f"{step} `{command}` {how}: {tail(ran.stdout.strip(), 2000)}"


async def commit_finished(context: Context, task: Task, place: TaskPlace) -> Committed:
    """Commit what the worker left, and what was only saved before, past the user's hooks."""
    assert task.start
    await _leave_out_litter(context, task, place)
    await place.tree.uncommit(task.start, commits.UNFINISHED)
    paths = []
    if not commits.goal_subject(task):
        status = await place.tree.git("status", "-z", "--porcelain", "--no-renames", "--untracked-files=all")
        paths = [row[3:] for row in fields(status)]
    message = commits.commit_message(task, paths)
    committed = await place.tree.commit(message, hooks=commits.HOOK not in task.waived)
    if committed.rejected:
        await environment_faults.raise_if_no_worker_can_mend(context, task, place, committed.rejected)
    return committed


async def save(context: Context, task: Task, place: TaskPlace) -> None:
    """Commit what is in the tree and bring it into the project. No hook may refuse it."""
    # A tree that is about to be moved onto another base holds nothing new.
    if task.branch and task.start is not None and not task.onto and _is_whole(context, place):
        await place.tree.clear_stale_locks()
        last = task.commit or task.start
        if task.cause == "restart" and await place.tree.mend_after_power_cut(task.branch, last):
            context.write(task, ev.Warned(text="Git's files in its tree were cut short, and were mended."))
        await _leave_out_litter(context, task, place)
        await place.tree.commit(commits.UNFINISHED + (commits.goal_subject(task) or task.id), hooks=False)
        await publish(context, task, place)


async def _leave_out_litter(context: Context, task: Task, place: TaskPlace) -> None:
    files = await leave_out_litter(place.tree, task.start or "HEAD", task.left_out)
    if files[:MOST_FILES_LOGGED] != task.left_out:
        await context.record(task, ev.LitterLeft(files=files[:MOST_FILES_LOGGED]))


async def publish(context: Context, task: Task, place: TaskPlace) -> None:
    assert task.branch
    try:
        commit = await place.tree.publish(task.branch, base=task.start, waived=task.waived)
    except BranchInUse:
        # The project has the commit all the same, and a rewind must know which work to keep.
        await _record_work(context, task, place, await place.tree.head())
        raise
    if commit != task.commit:
        await _record_work(context, task, place, commit)
        await environment_faults.tell_of_submodules(context, task, place)


async def _record_work(context: Context, task: Task, place: TaskPlace, commit: str) -> None:
    assert task.start
    if commit != task.commit:
        changes = await place.project.changes(task.start, commit)
        patch = await place.project.patch(task.start, commit, limit=LONGEST_PATCH)
        await context.record(
            task,
            ev.WorkSaved(
                commit=commit, changes=changes[:MOST_FILES_LOGGED], patch=patch, size=DiffSize.of(changes)
            ),
        )


async def set_aside(context: Context, task: Task, place: TaskPlace, why: str) -> str | None:
    """Keep the task's present work on a side branch."""
    if task.commit is None or not await place.project.resolve(task.commit):
        return None
    branch = task_branch(context.night.id, f"{task.id}.{why}-{len(task.side_branches) + 1}")
    # If it is there already, a crash came between this and `Rewound`, and the task may have lost the work.
    if not await place.project.resolve(f"refs/heads/{branch}"):
        await place.project.set_branch(branch, task.commit)
    return branch


async def rewind(context: Context, task: Task) -> None:
    """The task's commit changes only after `Rewound`, so after a crash this sets the same work aside."""
    place, wanted = context.place(task), task.rewind
    assert wanted is not None
    if await history.start_afresh_if_lost(context, task):
        return
    side_branch = await set_aside(context, task, place, wanted.aside) if wanted.aside else None
    commit = wanted.to
    if commit and _is_whole(context, place):
        await place.tree.clear_stale_locks()
        await place.tree.restore(commit)
    elif commit and await place.project.resolve(commit):
        await _remake(context, task, place, commit)
    elif commit:
        commit = None
        context.write(task, ev.Warned(text="Its tree was gone with its checkpoints, so it starts afresh."))
    await context.record(task, ev.Rewound(commit=commit, side_branch=side_branch))
    await save(context, task, place)
