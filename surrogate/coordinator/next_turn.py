"""What follows a verdict, or a worker's `continue`: another turn, a hold, or the task's end."""

from surrogate.coordinator import trees
from surrogate.coordinator.context import Context
from surrogate.coordinator.holds import open_hold
from surrogate.coordinator.unasked import log_decisions
from surrogate.core.night import rounds
from surrogate.core.night.events import Moved, RoundEnded
from surrogate.core.night.moves import moved
from surrogate.core.night.state import Task
from surrogate.core.work import Finding, Verdict
from surrogate.verify.edits import listed
from surrogate.verify.reviewed import AGAINST

_GO_ON = "Go on with what is left of the goal."


async def after_verdict(context: Context, task: Task, verdict: Verdict) -> Moved:
    why = verdict.reason if verdict.result == "repair" else verdict.unfinished
    if not why and task.left_out and not task.repairs and not all(check.passed for check in verdict.checks):
        # Nothing new fails, but what was left out of its commit may be what the check needs.
        why = verdict.reason if verdict.result == "unverified" else why
    again = await _send_back(context, task, verdict, why, _to_repair(task, why)) if why else None
    # A fitting redoes finished work, whose decisions the user has been shown already.
    if verdict.review and not task.fits:
        log_decisions(context, task, verdict.review, is_last=again is None)
    if again:
        return again
    if verdict.result == "done" or verdict.result == "unverified":
        if verdict.review_after and verdict.review_after > context.now():
            return moved("limit", verdict.reason, not_before=verdict.review_after)
        return moved("hold") if task.holds else moved(verdict.result, verdict.reason)
    # A decision that goes against the user has a hold of its own by now.
    findings = tuple(found for found in verdict.findings if found.kind != AGAINST or not task.holds)
    if task.holds and not findings:
        return moved("hold")
    why = verdict.reason + (_out_of_turns(context, task) if verdict.result == "repair" else "")
    return open_hold(context, task, "diff" if verdict.result == "diff" else "check", why, findings)


async def after_continue(context: Context, task: Task) -> Moved | None:
    """None once the user has accepted the work as it stands, unfinished."""
    await trees.save(context, task, context.place(task))
    key = f"unfinished:{await _tree(context, task, task.commit)}"
    if key in task.waived:
        return None
    if again := await _send_back(context, task, None, "The worker went on, but changed nothing.", _GO_ON):
        return again
    why = "The worker says that it has more to do." + (
        _out_of_turns(context, task) or "\nIts last turns changed nothing."
    )
    finding = Finding(key=key, kind="unfinished", path=None, evidence=task.summary or why)
    return open_hold(context, task, "check", why, (finding,))


def after_refusal(context: Context, task: Task, why: str, findings: tuple[Finding, ...]) -> Moved:
    """For work that was turned away before any check, which is never progress."""
    if step := rounds.next_step(task, context.mandate.limits, progress=False):
        return moved(step, why, instruction=_to_repair(task, why))
    return open_hold(context, task, "check", why + _out_of_turns(context, task), findings)


async def _send_back(
    context: Context, task: Task, verdict: Verdict | None, why: str, instruction: str
) -> Moved | None:
    before = task.last_round or RoundEnded(tree=await _tree(context, task, task.start) if task.branch else "")
    now = rounds.round_ended(before, await _tree(context, task, task.commit), verdict)
    context.write(task, now)
    step = rounds.next_step(task, context.mandate.limits, progress=rounds.made_progress(before, now, verdict))
    if step is None:
        return None
    goes_well = step == "continue" and verdict is None
    return moved(step, "it has more to do" if goes_well else why, instruction=instruction)


async def _tree(context: Context, task: Task, commit: str | None) -> str:
    """What tells whether the files have changed. Work in place has no commit, only how far it has got."""
    if task.branch is None:
        await context.record_progress(task)
        return f"{task.progress.position} {task.progress.steps} {task.progress.diff}" if task.progress else ""
    found = await context.place(task).project.git("rev-parse", f"{commit or task.start}^{{tree}}")
    return found.stdout.strip()


def _to_repair(task: Task, why: str) -> str:
    instruction = f"Your work is not done yet. Repair this, without weakening any check:\n{why}"
    if task.left_out:
        files = listed([f"{each.path} ({each.why})" for each in task.left_out])
        instruction += f"\nThese were left out of your commits: {files}. If one is work, `git add -f` it."
    return instruction


def _out_of_turns(context: Context, task: Task) -> str:
    most = context.mandate.limits.turns
    return f"\nIt has taken the {most} turns that `limits.turns` allows." if task.turns >= most else ""
