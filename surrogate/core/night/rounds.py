"""Whether unfinished work gets another turn.

A round is one turn and what came of it. One that made progress is free. One that made none costs one of
`limits.repairs`, and `limits.turns` bounds them all. The user's word starts both counts again.
"""

from typing import Literal

from surrogate.core.mandate import Limits
from surrogate.core.night.events import RoundEnded
from surrogate.core.night.state import Task
from surrogate.core.work import Verdict


def round_ended(before: RoundEnded, tree: str, verdict: Verdict | None) -> RoundEnded:
    """What this round did not measure stays as it was."""
    met, failing = before.met, before.failing
    if verdict and verdict.review:
        met = sum(criterion.met is True for criterion in verdict.review.criteria)
    if verdict and verdict.checks:
        failing = sum(check.failing for check in verdict.checks)
    return RoundEnded(tree=tree, met=met, failing=failing)


def made_progress(before: RoundEnded, now: RoundEnded, verdict: Verdict | None) -> bool:
    """A changed tree. After a review or a failed check, also one more criterion met or test mended."""
    if now.tree == before.tree:
        return False
    if verdict is None:
        return True
    failed = (
        sum(check.failing_on_base for check in verdict.checks) if before.failing is None else before.failing
    )
    return now.met > before.met or (now.failing is not None and now.failing < failed)


def next_step(task: Task, limits: Limits, *, progress: bool) -> Literal["continue", "repair"] | None:
    """The step that sends the task back to its worker, or None if it may take no more turns by itself."""
    if task.turns >= limits.turns:
        return None
    if progress:
        return "continue"
    return "repair" if task.repairs < limits.repairs else None
