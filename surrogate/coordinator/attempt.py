"""One attempt at a task, from `running` to its next state. Each stage may end it early with a move."""

import asyncio
from dataclasses import replace

from surrogate.agents.asking import ModelClient
from surrogate.coordinator import checking, environment_faults, history, mishaps, rebasing, trees, turns
from surrogate.coordinator.context import Context
from surrogate.coordinator.holds import open_hold
from surrogate.core.errors import SurrogateError
from surrogate.core.night.events import CriteriaDrawn, Moved, Warned
from surrogate.core.night.moves import after_failure, moved
from surrogate.core.night.state import Task
from surrogate.review.criteria import draw_criteria, needs_drawn_criteria
from surrogate.store.diagnostics import record_fault
from surrogate.store.journal import LogFailure
from surrogate.tasks.place import TaskPlace
from surrogate.workspace.filters import NeedsTheUser
from surrogate.workspace.project import BranchInUse
from surrogate.workspace.services import ServiceNotReady


async def _work(context: Context, task: Task) -> Moved:
    place = context.place(task)
    await context.journal.sync()
    if problem := mishaps.missing(context, task):
        return mishaps.pause(problem)
    context.activity.phase(task.spec.id, "setup")
    await history.start_afresh_if_lost(context, task)
    if early := await _prepare(context, task, place):
        return early
    # While a claim to have finished stands, only the checks are left.
    if task.claim is None:
        if early := await rebasing.catch_up(context, task, place):
            return early
        if early := await trees.set_up(context, task, place):
            return early
        context.activity.phase(task.spec.id, "work")
        async with environment_faults.services_for_worker(context, task, place):
            if early := await turns.take_turns(context, task):
                return early
        await trees.tear_down(context, task, place)
    if task.claim is None:
        # The user said something while it worked, which it has yet to hear.
        return moved("again")
    if task.explores:
        return moved("unverified", "it is checked when you take the leaning")
    context.activity.phase(task.spec.id, "checks")
    place.remake_lost_temp()
    return await checking.check(context, task, place)


async def _prepare(context: Context, task: Task, place: TaskPlace) -> Moved | None:
    """The criteria need only the goal, so the model draws them while the tree is made."""
    drawing = asyncio.create_task(_draw_criteria(context, task))
    try:
        early = await trees.prepare(context, task, place)
        await drawing
    finally:
        drawing.cancel()
        await asyncio.gather(drawing, return_exceptions=True)
    return early


async def _draw_criteria(context: Context, task: Task) -> None:
    owner, spec = context.night.tasks[task.spec.id], task.spec
    if task.claim or owner.drawn_criteria or not needs_drawn_criteria(spec):
        return
    if model := await context.usable_model():
        client = ModelClient(model, context.mandate.limits)
        criteria = await draw_criteria(client, spec.goal, quoted=spec.quoted)
        context.write_calls(task, tuple(client.calls))
        await context.record(task, CriteriaDrawn(criteria=criteria, actor="judge"))


async def run_attempt(context: Context, task: Task, interruption: "asyncio.Future[Moved]") -> None:
    """Work until the task moves by itself, or until `interruption` gives it a move.

    However the work ends, its processes are ended and its files are saved before the move is logged.
    """
    revisions_told, place = len(task.revisions), context.place(task)
    # A loss before the attempt has harmed nothing, and must not interrupt it.
    place.remake_lost_temp()
    working = asyncio.create_task(_work(context, task))
    temp_lost = asyncio.create_task(mishaps.watch_temp(place))
    try:
        first, _ = await asyncio.wait([working, interruption, temp_lost], return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        temp_lost.cancel()
        await asyncio.wait([working, temp_lost])
    if working.cancelled() and interruption.done():
        move = interruption.result()
    elif working.cancelled():
        move = temp_lost.result() if temp_lost in first else moved("again")
    elif error := working.exception():
        move = _after_error(context, task, error)
    else:
        move = working.result()
    move = mishaps.excuse(context, task, move)
    # Work that a hook refused stays uncommitted, so that the hook sees it again.
    saved = move.to in ("done", "unverified") and not task.explores
    await park(context, task, save=not saved and move.cause != "repair")
    if task.holds:
        move = moved("hold")
    elif move.to == "held":
        # The user answered while the task was being parked.
        move = replace(move, to="waiting")
    elif move.to == "failed" and len(task.revisions) > revisions_told:
        move = moved("again", move.reason)
    await context.record(task, move)


def _after_error(context: Context, task: Task, error: BaseException) -> Moved:
    if isinstance(error, LogFailure):
        raise error
    if isinstance(error, BranchInUse | ServiceNotReady):
        return moved("pause", str(error))
    if isinstance(error, NeedsTheUser):
        return open_hold(context, task, "check", str(error), error.findings)
    reason = str(error)
    if not isinstance(error, SurrogateError | OSError):
        record_fault("an attempt crashed", error, task=task.id)
        reason = f"a fault in the surrogate itself, not in the task: {error!r}"
    return after_failure(task, "error", reason, context.mandate.limits, context.now())


async def park(context: Context, task: Task, *, save: bool) -> None:
    """End the task's processes and undo its set-up. With `save`, put its work on its branch."""
    place = context.place(task)
    try:
        await context.launcher.end(task.spec.id)
        await trees.tear_down(context, task, place)
        await context.record_progress(task)
        if save:
            await trees.save(context, task, place)
    except LogFailure:
        raise
    except (SurrogateError, OSError) as error:
        text = f"After attempt {task.attempt} its work was in {place.path}, but not on its branch: {error}"
        context.write(task, Warned(text=text))
