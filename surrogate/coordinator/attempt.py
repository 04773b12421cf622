"""One attempt at a task: prepare the tree, let the worker work, check the result, and park it."""

import asyncio
from dataclasses import replace
from pathlib import Path

from surrogate.coordinator import checking, progress, trees
from surrogate.coordinator.context import Context
from surrogate.coordinator.conversation import Conversation
from surrogate.core.errors import Problem, SurrogateError
from surrogate.core.night.events import Moved, Warned
from surrogate.core.night.retries import after_failure
from surrogate.core.night.state import Task
from surrogate.store.diagnostics import record_fault
from surrogate.store.journal import LogFailure, now
from surrogate.workspace.project import BranchInUse


class Attempt:
    def __init__(self, context: Context, task: Task) -> None:
        self.task = task
        self._context, self._place = context, context.place(task)
        self._interruption: Moved | None = None
        context.write(task, Moved(to="running"))
        self._working = asyncio.create_task(self._work())

    def interrupt(self, then: Moved) -> None:
        if self._interruption is None:
            self._interruption = then
            self._working.cancel()

    async def finish(self) -> None:
        """However the work ends, its processes are ended and its files are saved before the task moves."""
        try:
            await asyncio.wait([self._working])
        except asyncio.CancelledError:
            self._working.cancel()
            await asyncio.wait([self._working])
            raise
        moved = self._outcome()
        # Work that a hook refused stays uncommitted, so that the hook sees it again.
        saved = moved.to in ("done", "unverified") and not self.task.explores
        await park(self._context, self.task, save=not saved and moved.cause != "repair")
        if self.task.holds:
            moved = Moved(to="held")
        elif moved.to == "held":
            # The user was quick to answer.
            moved = replace(moved, to="waiting")
        await self._context.record(self.task, moved)

    async def _work(self) -> Moved:
        context, task, place = self._context, self.task, self._place
        await context.journal.sync()
        if stopped := await trees.prepare(context, task, place):
            return stopped
        if task.claim is None:
            stopped = await trees.set_up(context, task, place)
            if stopped := stopped or await Conversation(context, task, place).carry_on():
                return stopped
            await trees.tear_down(context, task, place)
        if task.claim is None:
            # The user said something while it worked, which it has yet to hear.
            return Moved(to="waiting")
        if task.explores:
            return Moved(to="unverified", reason="it is checked when you take the leaning")
        return await checking.check(context, task, place)

    def _outcome(self) -> Moved:
        if self._working.cancelled():
            return self._interruption or Moved(to="waiting")
        error = self._working.exception()
        if error is None:
            return self._working.result()
        if isinstance(error, LogFailure):
            raise error
        if isinstance(error, BranchInUse):
            return Moved(to="paused", reason=str(error))
        # A project on another server needs no folder here.
        if not self.task.spec.on and not Path(project := self.task.spec.project).is_dir():
            gone = Problem(f"{project} is gone", "put the project back there, then run `surrogate resume`")
            return Moved(to="paused", reason=gone.sentence())
        reason = str(error)
        if not isinstance(error, SurrogateError | OSError):
            record_fault("an attempt crashed", error, task=self.task.id)
            reason = f"a fault in the surrogate itself, not in the task: {error!r}"
        return after_failure(self.task, "error", reason, self._context.mandate.limits, now())


async def park(context: Context, task: Task, *, save: bool) -> None:
    place = context.place(task)
    try:
        await context.launcher.end(task.spec.id)
        await trees.tear_down(context, task, place)
        await progress.record(context, task)
        if save:
            await trees.save(context, task, place)
    except LogFailure:
        raise
    except (SurrogateError, OSError) as error:
        context.write(task, Warned(text=f"Its work is in {place.path}, but not on its branch: {error}"))
