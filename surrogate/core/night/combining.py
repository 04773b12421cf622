"""Fitting a project's finished tasks together while the night lasts (`combine: on`).

The finished tasks of one project and one base are a group. Whenever a group changes, the coordinator tries it
on the present tip of the base and logs `Combined`. A task that conflicts there, or breaks a check, gets a
fitting: a side task that borrows its tree and does its change again on top of the others. A group waits while
one of its fittings runs, so that each is made once, on what is final beneath it.
"""

from collections.abc import Callable, Iterator, Sequence, Set
from datetime import datetime
from typing import Any

from surrogate.core.ids import task_branch
from surrogate.core.night import budgets
from surrogate.core.night.events import Combined, FittingOpened, Misfit
from surrogate.core.night.state import Night, Task

# However often the base moves or the night is resumed.
MOST_FITTINGS = 20


def has_work_to_take(task: Task) -> bool:
    finished = task.state in ("done", "unverified")
    return finished and bool(task.changes) and not task.stale and not task.spec.in_place


def base_name(night: Night, task: Task) -> str | None:
    """The branch that the task builds on. None if the log does not say, as after a detached HEAD."""
    moved = (each.base for each in upstream_first(night, [task])[::-1] if each.base)
    named = None if task.spec.base == "HEAD" else task.spec.base
    return next(moved, None) or named or night.opened.branches.get(task.spec.project)


def upstream_first(night: Night, tasks: Sequence[Task]) -> list[Task]:
    """The tasks with all that they depend on in their own project, each after its upstreams."""
    ordered: dict[str, Task] = {}
    ahead = [(task, False) for task in reversed(tasks)]
    while ahead:
        task, ready = ahead.pop()
        if ready:
            ordered.setdefault(task.id, task)
        elif task.id not in ordered:
            upstreams = (night.tasks[name] for name in reversed(task.spec.depends_on))
            ahead += [
                (task, True),
                *((up, False) for up in upstreams if up.spec.project == task.spec.project),
            ]
    return list(ordered.values())


def groups(night: Night) -> dict[str, list[Task]]:
    found: dict[str, list[Task]] = {}
    for task in night.tasks.values() if night.mandate.combine else ():
        if has_work_to_take(task) and not task.taken and not task.cleaned:
            found.setdefault(_key(night, task), []).append(task)
    return found


def every_group(night: Night) -> list[str]:
    """The keys in the mandate's order, whether or not their tasks have finished."""
    return list(dict.fromkeys(_key(night, task) for task in night.tasks.values()))


def _key(night: Night, task: Task) -> str:
    return f"{task.spec.project}:{base_name(night, task)}"


def fittings_of(night: Night, task: Task) -> list[Task]:
    """Those that were made for the task's present work, oldest first."""
    sides = (side for side in night.fittings.values() if side.spec.id == task.id)
    return [side for side in sides if side.fits and side.fits.commit == task.commit]


def fitted(night: Night, task: Task) -> Task | None:
    """The latest fitting that was confirmed as well as the task itself was."""
    good = (s for s in fittings_of(night, task) if s.state in ("done", task.state) and s.changes)
    return next(reversed(list(good)), None)


def version(night: Night, task: Task) -> str:
    """Changes whenever there is something new of the task's to try."""
    side = fitted(night, task)
    return f"{task.id} {task.commit} {side.commit if side else ''}".strip()


def still_stands(night: Night, combined: Combined) -> bool:
    """Whether every task in it still has the work that went in."""
    members = ((night.tasks[member.task], member) for member in combined.members)
    return all(has_work_to_take(task) and task.commit == member.commit for task, member in members)


def is_outdated(night: Night, side: Task) -> bool:
    task = night.tasks[side.spec.id]
    gone = not has_work_to_take(task) or task.taken or task.cleaned
    return bool(side.fits and (gone or task.commit != side.fits.commit))


def due(night: Night, now: datetime) -> Iterator[tuple[str, list[Task]]]:
    """The groups to try. The base may have moved while the night rested, so a resume tries each again."""
    for key, tasks in _idle_groups(night):
        if not _is_tried(night, key, tasks) and seconds_left(night, tasks, now) != 0:
            yield key, tasks


def is_cut_short(night: Night) -> bool:
    """Whether a resume would go on fitting."""
    tasks = (task for group in groups(night).values() for task in group)
    return any(
        side.state in ("paused", "stopped") for task in tasks for side in fittings_of(night, task)[-1:]
    )


def seconds_left(night: Night, tasks: Sequence[Task], now: datetime) -> float | None:
    if all(budgets.bound_by_until(night, task) for task in tasks):
        return max(0, (night.until - now).total_seconds())
    return None


def next_fitting(night: Night, now: datetime, busy: Set[str]) -> FittingOpened | None:
    for key, tasks in _idle_groups(night):
        if not _is_tried(night, key, tasks) or seconds_left(night, tasks, now) == 0:
            continue
        combined = night.combinations[key]
        for misfit in combined.misfits:
            task = night.tasks[misfit.task]
            if misfit.kind not in ("conflict", "checks") or task not in tasks:
                continue
            if task.id in busy or task.rewind:
                # Its turn comes once it has its tree back, and no other may get in beneath it.
                break
            if opened := _fitting(night, task, misfit, combined, now):
                return opened
    return None


def adopt_rulings(night: Night, side: Task) -> None:
    """What was answered for a fitting that succeeded is the user's to review, as a ruling of its task."""
    task = night.tasks[side.spec.id]
    if side is not fitted(night, task):
        return
    for decision in side.decisions:
        if decision.kind == "question" and decision.ruling.tier != "hold":
            # Its checkpoint is not on the task's own branch.
            decision.task, decision.checkpoint = task.id, None
            task.decisions.append(decision)
            night.decisions[decision.id] = decision


def _idle_groups(night: Night) -> Iterator[tuple[str, list[Task]]]:
    at_work = {side.spec.id for side in night.fittings.values() if side.state in ("waiting", "running")}
    return ((key, tasks) for key, tasks in groups(night).items() if not at_work & {t.id for t in tasks})


def _is_tried(night: Night, key: str, tasks: Sequence[Task]) -> bool:
    versions = tuple(version(night, task) for task in tasks)
    return key in night.combined_since_resume and night.combinations[key].tried == versions


def _fitting(
    night: Night, task: Task, misfit: Misfit, combined: Combined, now: datetime
) -> FittingOpened | None:
    """Each time that the worker is sent at the same problem costs one of `limits.repairs`."""
    used, number = 0, 1 + sum(side.spec.id == task.id for side in night.fittings.values())
    good = fitted(night, task)
    for last in fittings_of(night, task)[-1:]:
        assert last.fits
        cut_short = last.state in ("paused", "stopped")
        may_go_on = last.since < (night.resumed_at or now) or (last.not_before and last.not_before <= now)
        if not (may_go_on if cut_short else last is good):
            return None
        if last.start == combined.commit:
            used = last.fits.repairs - 1 if cut_short else last.repairs
    if used >= night.mandate.limits.repairs or number > MOST_FITTINGS:
        return None
    source = good or task
    return FittingOpened(
        task=f"{task.id}.fit-{number}",
        of=task.id,
        commit=task.commit or "",
        start=combined.commit,
        change=(source.start or "", source.commit or ""),
        others=tuple(member.task for member in combined.members),
        why=misfit.why,
        repairs=used + 1,
    )


def _combined(night: Night, event: Combined) -> None:
    night.combinations[event.key] = event
    night.branch_tips.add(event.commit)
    night.combined_since_resume.add(event.key)


def _fitting_opened(night: Night, event: FittingOpened) -> None:
    task, side_id = night.tasks[event.of], event.task or ""
    # What lies beneath may need other packages.
    task.setup = "none"
    night.fittings[side_id] = Task(
        id=side_id,
        spec=task.spec,
        fits=event,
        timeline=[(event.at, "waiting")],
        worktree=task.worktree,
        branch=task_branch(night.id, side_id),
        start=event.start,
        onto=event.start,
        repairs=event.repairs,
        standing=dict(task.standing),
        revisions=list(task.revisions),
        waived=set(task.waived),
    )


HANDLERS: dict[type, Callable[[Night, Any], None]] = {Combined: _combined, FittingOpened: _fitting_opened}
