"""What becomes of a task whose attempt went wrong."""

from datetime import datetime, timedelta
from typing import Literal

from surrogate.core.mandate import Limits
from surrogate.core.night.events import Moved
from surrogate.core.night.state import Task

# fatal: login or billing. limit: a usage limit. transient: worth a retry. error: anything else.
FailureKind = Literal["fatal", "limit", "transient", "error"]

ERRORS_IN_A_ROW = 3
LONGEST_BACKOFF = 600


def backoff(limits: Limits, tries: int) -> timedelta:
    return timedelta(seconds=min(limits.backoff * 2 ** min(tries, 20), LONGEST_BACKOFF))


def after_failure(
    task: Task,
    kind: FailureKind,
    reason: str,
    limits: Limits,
    now: datetime,
    *,
    resets_at: datetime | None = None,
    instruction: str | None = None,
) -> Moved:
    retry_at = (
        now + backoff(limits, task.transient_failures) if task.transient_failures < limits.retries else None
    )
    match kind:
        case "fatal":
            return Moved(to="paused", cause="fatal", reason=reason)
        case "limit":
            reset = resets_at if resets_at and resets_at > now else retry_at
            return Moved(to="paused", cause="limit", reason=reason, not_before=reset)
        case "transient" if retry_at:
            return Moved(to="waiting", cause="transient", reason=reason, not_before=retry_at)
        case "error" if task.errors + 1 < ERRORS_IN_A_ROW:
            return Moved(to="waiting", cause="error", reason=reason, instruction=instruction)
    tries = task.errors + 1 if kind == "error" else task.transient_failures + 1
    return Moved(to="failed", reason=f"gave up after {tries} tries in a row: {reason}")
