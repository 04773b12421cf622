"""Whether a task may go on spending, and until when."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from surrogate.core.mandate import Budget
from surrogate.core.night.events import Cause
from surrogate.core.night.state import Night, Task
from surrogate.core.work import Cost


@dataclass(frozen=True, slots=True)
class Bound:
    reason: str
    cause: Cause


def bound_by_until(night: Night, task: Task) -> bool:
    released_at = night.tasks[task.spec.id].released_at
    return released_at is None or released_at < night.until


def deadlines(night: Night, task: Task, now: datetime) -> list[tuple[datetime, Bound]]:
    """When each limit on time runs out, should the task run from now on."""
    found = []
    if bound_by_until(night, task):
        reason = f"the night ended at {night.until:%H:%M}; `surrogate resume --until 2h` goes on"
        found.append((night.until, Bound(reason, "until")))
    if night.budget.time is not None:
        end = night.alive_at + timedelta(seconds=night.budget.time - night.seconds)
        found.append((end, _spent("the night's", "time", "")))
    owner = night.tasks[task.spec.id]
    if owner.budget.time is not None:
        sides = (side for side in night.explorations.values() if side.spec.id == owner.id)
        used = owner.seconds + sum(side.seconds for side in sides)
        began = task.since if task.state == "running" else now
        end = began + timedelta(seconds=owner.budget.time - used)
        found.append((end, _spent("its", "time", f" --task {owner.id}")))
    return found


def exhausted(night: Night, task: Task, now: datetime) -> Bound | None:
    for end, bound in deadlines(night, task, now):
        if end <= now:
            return bound
    if task.claim:
        # Only the checks are left, and stopping now would waste what was paid for.
        return None
    owner, quota = night.tasks[task.spec.id], night.quota.get(task.spec.agent_name)
    if key := _overspent(night.budget, night.cost, quota):
        return _spent("the night's", key, "")
    if key := _overspent(owner.budget, owner.cost, quota):
        return _spent("its", key, f" --task {owner.id}")
    return None


def usd_left(night: Night, task: Task) -> float | None:
    owner = night.tasks[task.spec.id]
    pairs = ((night.budget, night.cost), (owner.budget, owner.cost))
    return min((cap.usd - (cost.usd or 0) for cap, cost in pairs if cap.usd is not None), default=None)


def _overspent(budget: Budget, cost: Cost, quota: float | None) -> str | None:
    used = {
        "usd": (budget.usd, cost.usd),
        "tokens": (budget.tokens, cost.tokens),
        "quota": (budget.quota, quota),
    }
    return next((key for key, (cap, spent) in used.items() if cap is not None and (spent or 0) >= cap), None)


def _spent(whose: str, key: str, flag: str) -> Bound:
    return Bound(
        f"{whose} {key} budget is used up; `surrogate resume{flag} --{key} MORE` raises it", "budget"
    )
