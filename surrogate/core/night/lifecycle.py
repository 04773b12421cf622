"""The two steps that several events share: moving a task, and closing a hold."""

from datetime import datetime

from surrogate.core.night.moves import State, check_move
from surrogate.core.night.state import Decision, Task


def move(task: Task, to: State, at: datetime) -> None:
    check_move(task.id, task.state, to)
    if task.state == "running":
        task.seconds += max(0, (at - task.since).total_seconds())
    if to != task.state:
        task.timeline.append((at, to))
    task.state, task.reason, task.cause, task.not_before = to, "", None, None


def settle(task: Task, hold: Decision, at: datetime) -> None:
    del task.holds[hold.id]
    hold.answered_at = at
    if task.state == "held" and not task.holds:
        move(task, "waiting", at)
