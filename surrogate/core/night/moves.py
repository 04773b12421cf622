"""A task's state machine.

A task starts `waiting`. Each time that it goes `running` is one attempt, which ends in a finished state
(`done`, `unverified`, `failed`), in a state that waits for the user or the clock (`held`, `paused`,
`stopped`), or back in `waiting` for another attempt. The only way to `running` is through `waiting`,
and no state is final: the user can always send a task back.

Code does not choose states. It names the step that happened, and `STEPS` says which states that step
leaves, where it leads and which cause the log records. There are two ways to take a step:

- The coordinator logs the `Moved` event that `moved(step)` gives, and the fold carries it out.
- Some other events imply a step, as an answer frees a held task. Their handlers call `advance`, which
  leaves a task alone if the step does not start from its state.

A logged move that no step allows raises `IllegalMove`, before the event is written.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, get_args

from surrogate.core.mandate import Limits
from surrogate.core.night.events import Cause, Moved, State
from surrogate.core.night.state import Decision, Task

FINISHED: frozenset[State] = frozenset({"done", "unverified", "failed", "skipped", "dropped"})
ERRORS_IN_A_ROW = 3
LONGEST_BACKOFF = 600

# fatal: login or billing. limit: a usage limit. transient: worth a retry. error: anything else.
FailureKind = Literal["fatal", "limit", "transient", "error"]


@dataclass(frozen=True, slots=True)
class Step:
    leaves: tuple[State, ...]
    to: State
    when: str
    cause: Cause | None = None


_RUNNING: tuple[State, ...] = ("running",)
_ACTIVE: tuple[State, ...] = ("waiting", "running")

STEPS: dict[str, Step] = {
    "start": Step(("waiting",), "running", "a slot is free and its upstreams allow it"),
    "skip": Step(("waiting",), "skipped", "its trigger can no longer be met"),
    "not-wanted": Step(
        ("waiting", "done", "unverified", "failed"),
        "skipped",
        "its `when` does not hold, or no longer does",
        "when",
    ),
    "bad-expression": Step(("waiting",), "skipped", "an expression cannot be evaluated", "expression"),
    # An attempt ends, and another follows.
    "again": Step(_RUNNING, "waiting", "its worker has more to hear"),
    "continue": Step(_RUNNING, "waiting", "its work is unfinished, and it is making progress"),
    "repair": Step(_RUNNING, "waiting", "its work was refused or is unfinished, with no progress", "repair"),
    "transient": Step(_RUNNING, "waiting", "the model's service failed for a moment", "transient"),
    "error": Step(_RUNNING, "waiting", "the attempt went wrong, and is tried again", "error"),
    "restart": Step(_RUNNING, "waiting", "the coordinator died under it", "restart"),
    # The task is finished.
    "done": Step(_RUNNING, "done", "the checks passed on its final commit"),
    "unverified": Step(_RUNNING, "unverified", "the worker says done, and nothing could confirm it"),
    "fail": Step(_RUNNING, "failed", "it could not be set up, or its retries ran out"),
    "drop": Step(
        ("waiting", "held", "paused", "stopped", "done", "unverified", "failed", "skipped"),
        "dropped",
        "the user stopped this task",
    ),
    # The task waits for the user or the clock.
    "hold": Step(_ACTIVE, "held", "a question or its finished work needs the user"),
    "limit": Step(_ACTIVE, "paused", "its agent has reached a usage limit", "limit"),
    "fatal": Step(_ACTIVE, "paused", "its agent cannot log in", "fatal"),
    "budget": Step(_ACTIVE, "paused", "a budget is used up", "budget"),
    "until": Step(_ACTIVE, "paused", "`until` has passed", "until"),
    "outside": Step(
        _RUNNING, "paused", "its project or its files are out of reach, or a disk is full", "outside"
    ),
    "pause": Step(_RUNNING, "paused", "its branch or an upstream's work is out of reach"),
    "stop": Step((*_ACTIVE, "paused"), "stopped", "the user stopped the night"),
    # The wait is over.
    "answer": Step(("held",), "waiting", "its holds were answered"),
    "wake": Step(("paused",), "waiting", "the limit reset, or the trouble passed"),
    "resume": Step(("paused", "stopped"), "waiting", "the user resumed"),
    "reopen": Step(
        ("waiting", "held", "paused", "stopped", "done", "unverified", "failed", "skipped", "dropped"),
        "waiting",
        "the user revised or corrected it, or overturned a ruling",
    ),
    "unskip": Step(("skipped",), "waiting", "an upstream task runs again"),
}


def _moves_from(state: State) -> dict[State, str]:
    steps = [step for step in STEPS.values() if state in step.leaves and step.to != state]
    return {step.to: "; ".join(other.when for other in steps if other.to == step.to) for step in steps}


# The same table by state: where each can lead, and when.
MOVES: dict[State, dict[State, str]] = {state: _moves_from(state) for state in get_args(State)}


class IllegalMove(ValueError):
    """A move that the table does not have: a bug of ours, or an edited log."""


def moved(
    step: str, reason: str = "", *, not_before: datetime | None = None, instruction: str | None = None
) -> Moved:
    """The event that logs a step. The worker is told the `instruction` on its next attempt."""
    row = STEPS[step]
    return Moved(to=row.to, cause=row.cause, reason=reason, not_before=not_before, instruction=instruction)


def advance(task: Task, step: str, at: datetime) -> bool:
    """Take the step if it starts from the task's state. Says whether it did."""
    row = STEPS[step]
    if task.state not in row.leaves:
        return False
    move(task, row.to, at)
    task.cause = row.cause
    return True


def move(task: Task, to: State, at: datetime) -> None:
    """The one place where a task's state changes."""
    if to != task.state and to not in MOVES[task.state]:
        raise IllegalMove(f"task {task.id} cannot go from {task.state} to {to}")
    if task.state == "running":
        task.seconds += max(0, (at - task.since).total_seconds() - task.seconds_skipped)
        task.seconds_skipped = 0
    if to != task.state:
        task.timeline.append((at, to))
    task.state, task.reason, task.cause, task.not_before = to, "", None, None


def close_hold(task: Task, hold: Decision, at: datetime) -> None:
    del task.holds[hold.id]
    hold.answered_at = at
    if not task.holds:
        advance(task, "answer", at)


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
    """Each kind of failure is a step of the same name, for as long as the task has tries left."""
    failures = task.transient_failures
    retry_at = now + backoff(limits, failures) if failures < limits.retries else None
    match kind:
        case "fatal":
            return moved(kind, reason)
        case "limit":
            return moved(kind, reason, not_before=resets_at if resets_at and resets_at > now else retry_at)
        case "transient" if retry_at:
            return moved(kind, reason, not_before=retry_at)
        case "error" if task.errors + 1 < ERRORS_IN_A_ROW:
            return moved(kind, reason, instruction=instruction)
    tries = task.errors + 1 if kind == "error" else failures + 1
    return moved("fail", f"gave up after {tries} tries in a row: {reason}")
