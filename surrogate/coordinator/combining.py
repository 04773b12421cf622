"""Trying a group of finished tasks together. `core.night.combining` says when."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from surrogate.coordinator.context import Context
from surrogate.core.errors import SurrogateError
from surrogate.core.ids import task_branch
from surrogate.core.night import combining
from surrogate.core.night.events import Combined, Event, StopRequested, Warned
from surrogate.core.night.state import Task


async def combine(context: Context, key: str, tasks: list[Task]) -> None:
    """Whatever goes wrong is logged as a try, so that it is not due again at once."""
    night, project = context.night, tasks[0].spec.project
    event = Combined(key=key, project=project, tried=tuple(combining.version(night, task) for task in tasks))
    try:
        async with _until_the_night_ends(context, tasks):
            combined = await _combined(context, event, tasks)
        # If the user sent a task back meanwhile, the group is due again, and this says nothing of it.
        if event.tried == tuple(combining.version(night, task) for task in tasks):
            event = combined
    except (SurrogateError, OSError) as error:
        why = "the night ended" if isinstance(error, TimeoutError) else error
        context.journal.write(Warned(text=f"The tasks of {Path(project).name} were not combined: {why}"))
    await context.journal.record(event)


@asynccontextmanager
async def _until_the_night_ends(context: Context, tasks: list[Task]) -> AsyncIterator[None]:
    async with asyncio.timeout(combining.seconds_left(context.night, tasks, context.now())) as limit:

        def heard(event: Event) -> None:
            if isinstance(event, StopRequested) and not limit.expired():
                limit.reschedule(0)

        context.journal.listeners.append(heard)
        try:
            yield
        finally:
            context.journal.listeners.remove(heard)


async def _combined(context: Context, event: Combined, tasks: list[Task]) -> Combined:
    # Slow to import, and the first worker need not wait for them.
    from surrogate.tasks.bases import present_base
    from surrogate.tasks.combination import Combiner

    night, project = context.night, context.place(tasks[0]).project
    base = await present_base(context.launcher, project, night, tasks[0])
    with tempfile.TemporaryFile() as pack:
        combiner = Combiner(night=night, places=context.places, base=base, pack=pack, leaving_out=True)
        needed = await combiner.needed(tasks)
        if not needed or [task.start for task in needed] == [base.tip]:
            # One task on the base that it was checked on has nothing to fit.
            return event
        result = await combiner.combine(needed)
        if not await project.resolve(result.head):
            await project.receive(pack, result.head)
    branch = None
    if result.members:
        number = [*combining.every_group(night), event.key].index(event.key) + 1
        branch = task_branch(night.id, f"combined.{number}")
        await project.set_branch(branch, result.head)
    return replace(
        event,
        base=base.name,
        tip=base.tip,
        commit=result.head,
        branch=branch,
        members=result.members,
        misfits=result.misfits,
        checks=tuple(result.tested.lines),
    )
