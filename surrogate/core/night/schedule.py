"""`next_effects(night, now)` gives what is due. The coordinator does it, and asks again."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from surrogate.core.night import budgets, combining, triggers
from surrogate.core.night.events import ExplorationOpened, FittingOpened, Moved
from surrogate.core.night.moves import backoff, moved
from surrogate.core.night.state import Decision, Night, Task

# How long work that `until` no longer binds will wait for a usage limit to reset.
LONGEST_WAIT = timedelta(hours=12)
_ACTIVE = ("waiting", "running")
_OUTDATED = "the work that it was to fit has changed or was taken"


@dataclass(frozen=True, slots=True)
class Log:
    """An event that needs nothing done in the world."""

    event: Moved | ExplorationOpened | FittingOpened


@dataclass(frozen=True, slots=True)
class Start:
    task: Task


@dataclass(frozen=True, slots=True)
class Interrupt:
    task: Task
    then: Moved


@dataclass(frozen=True, slots=True)
class Restore:
    """Put the task's tree where `task.rewind` says."""

    task: Task


@dataclass(frozen=True, slots=True)
class RetryHold:
    hold: Decision


@dataclass(frozen=True, slots=True)
class Combine:
    """Try a group of finished tasks together. While that runs, `key` is among the busy names."""

    key: str
    tasks: list[Task]


@dataclass(frozen=True, slots=True)
class Wake:
    """Ask again at this time. With no such effect and no work in hand, the night is at rest."""

    at: datetime


Effect = Log | Start | Interrupt | Restore | RetryHold | Combine | Wake


def next_effects(night: Night, now: datetime, busy: Set[str] = frozenset()) -> list[Effect]:
    """`busy` names the tasks whose trees are in use. Events come alone, since they change what is due."""
    if moves := list(_moves(night, now, busy)):
        return [Log(move) for move in moves]
    effects = [*_bounds(night, now), *_restores(night, busy)]
    if night.stopping:
        return effects
    if fitting := combining.next_fitting(night, now, busy):
        return [Log(fitting)]
    starts = list(_starts(night, now, busy))
    if not starts and (opened := _exploration(night, now, busy)):
        return [Log(opened)]
    return [*effects, *starts, *_waits(night, now), *_hold_retries(night, now, busy)]


def _moves(night: Night, now: datetime, busy: Set[str]) -> Iterator[Moved]:
    paused_agents = {
        task.spec.agent_name: task
        for task in night.tasks.values()
        if task.state == "paused" and (task.cause == "fatal" or (task.not_before and task.not_before > now))
    }
    for task in night.all_tasks():
        if task.spec.id in busy:
            continue
        move = None
        if task.state == "waiting":
            move = _from_waiting(night, task, now, paused_agents.get(task.spec.agent_name))
        elif task.state == "paused" and task.not_before and not task.is_side:
            if night.stopping:
                move = moved("stop", "you stopped the night")
            elif task.not_before <= now:
                move = moved("wake")
        else:
            move = triggers.no_longer_wanted(night, task)
        if move:
            yield replace(move, task=task.id)


def _from_waiting(night: Night, task: Task, now: datetime, paused_peer: Task | None) -> Moved | None:
    if task.holds:
        return moved("hold")
    if night.stopping:
        return moved("stop", "you stopped the night")
    if task.explores and task.explores.id not in night.tasks[task.spec.id].holds:
        return moved("stop", "its hold is closed")
    if combining.is_outdated(night, task):
        return moved("stop", _OUTDATED)
    met = triggers.trigger_met(night, task)
    if not met:
        return None if met is None else triggers.skip(night, task)
    if bound := budgets.exhausted(night, task, now):
        return moved(bound.cause, bound.reason)
    if paused_peer and not task.claim:
        return moved(paused_peer.cause or "limit", paused_peer.reason, not_before=paused_peer.not_before)
    return None


def _bounds(night: Night, now: datetime) -> Iterator[Effect]:
    for task in night.all_tasks():
        if task.state != "running":
            continue
        if night.stopping:
            yield Interrupt(task, moved("stop", "you stopped the night"))
        elif combining.is_outdated(night, task):
            yield Interrupt(task, moved("stop", _OUTDATED))
        elif bound := budgets.exhausted(night, task, now):
            yield Interrupt(task, moved(bound.cause, bound.reason))
        else:
            yield from (Wake(end) for end, _ in budgets.deadlines(night, task, now))


def _lent_trees(night: Night) -> set[str]:
    return {side.spec.id for side in night.side_tasks() if side.state in _ACTIVE}


def _restores(night: Night, busy: Set[str]) -> Iterator[Restore]:
    in_use = {*busy, *_lent_trees(night)}
    for task in night.tasks.values():
        if task.rewind and task.id not in in_use:
            yield Restore(task)


def _claims(task: Task) -> set[str]:
    """What the task cannot share while it runs. Work in place has the project's checkout to itself."""
    in_place = {f"{task.spec.on}:{task.spec.project}:{task.spec.change}"} if task.spec.in_place else set()
    return {*task.spec.exclusive, *in_place}


def _starts(night: Night, now: datetime, busy: Set[str]) -> Iterator[Start | Combine]:
    running = [task for task in night.all_tasks() if task.state == "running"]
    slots = night.mandate.parallel - len(running)
    taken = {name for task in running for name in _claims(task)}
    # A combination's checks take a slot, and whatever its tasks cannot share.
    for key, tasks in combining.groups(night).items():
        if key in busy:
            slots -= 1
            taken |= {name for task in tasks for name in _claims(task)}
    for key, tasks in combining.due(night, now):
        claims = {name for task in tasks for name in _claims(task)}
        if slots > 0 and key not in busy and not taken & claims:
            slots -= 1
            taken |= claims
            yield Combine(key, tasks)
    lent = _lent_trees(night)
    # Fittings first: their group waits for them, and the night may end before every task has had its turn.
    for task in sorted(night.all_tasks(), key=lambda task: not task.fits):
        if slots <= 0:
            return
        if task.state != "waiting" or task.spec.id in busy or task.id in lent or task.rewind:
            continue
        if (
            (task.not_before or now) <= now
            and not taken & _claims(task)
            and triggers.trigger_met(night, task)
        ):
            slots -= 1
            taken |= _claims(task)
            yield Start(task)


def _worth_waiting(night: Night, task: Task, at: datetime, now: datetime) -> bool:
    return at < (night.until if budgets.bound_by_until(night, task) else now + LONGEST_WAIT)


def _waits(night: Night, now: datetime) -> Iterator[Wake]:
    for task in night.all_tasks():
        if not task.not_before or task.not_before <= now:
            continue
        if task.state == "waiting":
            yield Wake(min([task.not_before, *(end for end, _ in budgets.deadlines(night, task, now))]))
        elif not task.explores and _worth_waiting(night, task, task.not_before, now):
            yield Wake(task.not_before)


def _hold_retries(night: Night, now: datetime, busy: Set[str]) -> Iterator[Effect]:
    """A judge that is merely down is tried again while the night is up anyway, and at each resume."""
    limits = night.mandate.limits
    at_work = any(task.state == "running" for task in night.tasks.values())
    for hold in night.all_holds():
        task, ruling = night.tasks[hold.task], hold.ruling
        if not ruling.outage or task.id in busy or budgets.exhausted(night, task, now):
            continue
        reset = ruling.retry_at if ruling.retry_at and ruling.retry_at > hold.ruled.at else None
        due = reset or hold.ruled.at + backoff(limits, hold.tries - 1)
        if night.resumed_at and hold.ruled.at < night.resumed_at:
            yield RetryHold(hold)
        elif reset or hold.tries <= limits.retries:
            if due <= now:
                yield RetryHold(hold)
            elif (at_work or ruling.outage != "down") and _worth_waiting(night, task, due, now):
                yield Wake(due)


def _exploration(night: Night, now: datetime, busy: Set[str]) -> ExplorationOpened | None:
    """Only with a slot that no task of the mandate wants."""
    if night.mandate.on_hold != "explore":
        return None
    wanted = [t for t in night.all_tasks() if t.state in _ACTIVE and triggers.trigger_met(night, t)]
    if len(wanted) >= night.mandate.parallel:
        return None
    for hold in night.all_holds():
        task = night.tasks[hold.task]
        free = task.state == "held" and task.id not in busy and task.commit and not task.rewind
        if free and _explorable(hold) and hold.id not in night.explorations:
            if budgets.exhausted(night, task, now):
                continue
            number = 1 + sum(side.spec.id == task.id for side in night.explorations.values())
            return ExplorationOpened(task=f"{task.id}.explore-{number}", hold=hold.id)
    return None


def _explorable(hold: Decision) -> bool:
    ruling = hold.ruling
    grave = (ruling.basis or "").startswith(("red-line:", "catalog:irreversible"))
    return hold.kind == "question" and ruling.leaning is not None and not grave and not ruling.outage
