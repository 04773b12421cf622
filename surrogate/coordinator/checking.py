"""From a worker's claim to have finished, to the task's next state."""

from surrogate.coordinator import rebasing, trees
from surrogate.coordinator.brief import unresolved_conflicts
from surrogate.coordinator.context import Context
from surrogate.coordinator.next_turn import after_continue, after_refusal, after_verdict
from surrogate.core.night import events as ev
from surrogate.core.night import recall
from surrogate.core.night.moves import moved
from surrogate.core.night.state import Task
from surrogate.core.text import tail
from surrogate.core.work import Finding
from surrogate.tasks.commits import HOOK, REVERTED
from surrogate.tasks.place import TaskPlace
from surrogate.verify.work import Work


async def check(context: Context, task: Task, place: TaskPlace) -> ev.Moved:
    assert task.claim and task.start is not None
    if task.branch and (reverted := await _revert(context, task, place)):
        return reverted
    if task.claim == "continue" and (again := await after_continue(context, task)):
        return again
    if task.branch and (refused := await _commit(context, task, place)):
        return refused
    owner = context.night.tasks[task.spec.id]
    work = Work(
        spec=place.spec,
        project=place.project,
        start=task.start,
        commit=task.commit or task.start,
        claim=task.claim,
        waived=frozenset(task.waived),
        rulings=tuple(dict.fromkeys((*recall.of_task(owner), *recall.of_task(task)))),
        escalated=task.escalated,
        run_config=place.check_run_config,
        revisions=tuple(task.revisions),
        criteria=owner.criteria,
        goal=place.goal,
        outputs=task.outputs,
        said=(task.summary, *task.notes),
        precedents=tuple(recall.of_night(context.night)),
        earlier=tuple(decision.unasked for decision in owner.decisions if decision.unasked),
        review=task.review,
        secrets=context.journal.secrets,
    )
    verdict, calls = await context.verifier.verify(work)
    context.write_calls(task, calls)
    context.write(task, ev.Verified(verdict=verdict))
    return await after_verdict(context, task, verdict)


async def _revert(context: Context, task: Task, place: TaskPlace) -> ev.Moved | None:
    if task.to_revert is None or task.start is None:
        return None
    named = {finding.path for finding in task.to_revert.ruled.findings if finding.path}
    if named:
        renamed_from = {
            change.old_path for change in task.changes if change.path in named and change.old_path
        }
        renamed_to = {change.path for change in task.changes if change.old_path in named}
        await place.tree.revert_paths(task.start, sorted(named | renamed_from | renamed_to))
        await place.tree.commit(REVERTED, hooks=False)
        return None
    side_branch = await trees.set_aside(context, task, place, "reverted")
    await place.tree.restore(task.start)
    await context.record(task, ev.Rewound(commit=task.start, side_branch=side_branch))
    await trees.publish(context, task, place)
    return moved("fail", f"you had its work reverted; it is kept on {side_branch}")


async def _commit(context: Context, task: Task, place: TaskPlace) -> ev.Moved | None:
    committed = await trees.commit_finished(context, task, place)
    refusal = committed.rejected
    if not refusal and HOOK not in task.waived:
        for path in (*unresolved_conflicts(task), *task.conflicts):
            if not (await place.tree.git("grep", "-qE", "^(<{7}|>{7}) ", "--", path, check=False)).code:
                refusal = f"{path} still holds conflict markers."
    if refusal:
        why = f"The commit was refused:\n{tail(refusal, 4000)}"
        return after_refusal(context, task, why, (Finding(key=HOOK, kind=HOOK, path=None, evidence=why),))
    await rebasing.follow_merged_base(context, task, place)
    await trees.publish(context, task, place)
    return None
