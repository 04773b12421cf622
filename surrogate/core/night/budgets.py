"""Whether a task may go on spending, and until when."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from surrogate.core.mandate import Budget
from surrogate.core.night.commands import on_night
from surrogate.core.night.events import Cause
from surrogate.core.night.state import Night, Task
from surrogate.core.work import Cost


@dataclass(frozen=True, slots=True)
class Bound:
    reason: str
    cause: Cause
    # A command that lifts it.
    command: str


def bound_by_until(night: Night, task: Task) -> bool:
    released_at = night.tasks[task.spec.id].released_at
    return released_at is None or released_at < night.until


def deadlines(night: Night, task: Task, now: datetime) -> list[tuple[datetime, Bound]]:
    """When each limit on time runs out, should the task run from now on."""
    found = []
    if bound_by_until(night, task):
        command = on_night(night, "resume", "--until", "2h")
        reason = f"the night ended at {night.until:%H:%M}; `{command}` goes on"
        found.append((night.until, Bound(reason, "until", command)))
    if night.budget.time is not None:
        end = night.alive_at + timedelta(seconds=night.budget.time - night.seconds)
        found.append((end, _spent(night, None, "time")))
    owner = night.tasks[task.spec.id]
    if owner.budget.time is not None:
        sides = (side for side in night.side_tasks() if side.spec.id == owner.id)
        used = owner.seconds + sum(side.seconds for side in sides)
        began = task.since if task.state == "running" else now
        end = began + timedelta(seconds=owner.budget.time - used + task.seconds_skipped)
        found.append((end, _spent(night, owner, "time")))
    return found


def exhausted(night: Night, task: Task, now: datetime) -> Bound | None:
    for end, bound in deadlines(night, task, now):
        if end <= now:
            return bound
    if agent := _in_overage(night, task):
        reason = f"{agent} has used up its subscription, and more work is paid overage"
        pay = on_night(night, "resume", "--overage")
        return Bound(f"{reason}; resume once its limit resets, or allow that with `{pay}`", "budget", pay)
    if task.claim:
        # Only the checks are left, and stopping now would waste what was paid for.
        return None
    owner, quota = night.tasks[task.spec.id], night.quota.get(task.spec.agent_name)
    if key := _overspent(night.budget, night.cost, quota):
        return _spent(night, None, key)
    if key := _overspent(owner.budget, owner.cost, quota):
        return _spent(night, owner, key)
    return None


def usd_left(night: Night, task: Task) -> float | None:
    owner = night.tasks[task.spec.id]
    pairs = ((night.budget, night.cost), (owner.budget, owner.cost))
    return min((cap.usd - (cost.usd or 0) for cap, cost in pairs if cap.usd is not None), default=None)


def _in_overage(night: Night, task: Task) -> str | None:
    """The task's own agent or the judge, if that is now paid by the request and nobody has allowed it."""
    if night.budget.overage or night.tasks[task.spec.id].budget.overage:
        return None
    # With only its checks left, and no reviewer, a task costs nothing more.
    own = None if task.claim and night.mandate.judge == "none" else task.spec.agent_name
    return next((agent for agent, role in sorted(night.in_overage) if agent == own or role == "judge"), None)


def _overspent(budget: Budget, cost: Cost, quota: float | None) -> str | None:
    used = {
        "usd": (budget.usd, cost.usd),
        "tokens": (budget.tokens, cost.tokens),
        "quota": (budget.quota, quota),
    }
    return next((key for key, (cap, spent) in used.items() if cap is not None and (spent or 0) >= cap), None)


def _spent(night: Night, task: Task | None, key: str) -> Bound:
    """The command doubles the task's budget, or with no task the night's."""
    budget, cost = (task.budget, task.cost) if task else (night.budget, night.cost)
    total = {
        "usd": f"{max(0.01, 2 * max(budget.usd or 0, cost.usd or 0)):.2f}",
        "tokens": str(max(1, 2 * max(budget.tokens or 0, cost.tokens or 0))),
        "quota": "100",
        "time": f"{math.ceil(2 * (budget.time or 0) / 60)}m",
    }[key]
    command = on_night(night, "resume", *(("--task", task.id) if task else ()), f"--{key}", total)
    whose = "its" if task else "the night's"
    return Bound(f"{whose} {key} budget is used up; `{command}` raises it", "budget", command)
