"""The coordinator: asks `core` what is due, does it, and sleeps until something changes."""

import asyncio
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from surrogate.coordinator import combining, holds, mishaps, trees, turns
from surrogate.coordinator.attempt import park, run_attempt
from surrogate.coordinator.context import Context
from surrogate.core.errors import ActRefused, Problem
from surrogate.core.night import events as ev
from surrogate.core.night import schedule, triggers
from surrogate.core.night.moves import moved
from surrogate.core.night.state import Task
from surrogate.core.night.user_acts import refusal
from surrogate.workspace.project import GitError

# Timers stand still while the machine sleeps, so the loop looks at the wall clock this often.
LONGEST_NAP = timedelta(seconds=5)


class Coordinator:
    def __init__(self, context: Context) -> None:
        self.resting = False
        self._context = context
        self._changed = asyncio.Event()
        # By task, the one job that has its tree.
        self._jobs: dict[str, asyncio.Task[None]] = {}
        # By task, for each job that is an attempt: setting it ends the attempt with that move.
        self._interruptions: dict[str, asyncio.Future[ev.Moved]] = {}
        # Tasks that a user's act is being applied to, and those that cannot be rewound until the next resume.
        self._reserved: set[str] = set()
        self._stuck: set[str] = set()
        self._one_user = asyncio.Lock()
        # Tasks whose hosted workers have outlived a coordinator, until each is taken back or left.
        self._unattended: dict[str, Task] = {}
        context.journal.listeners.append(self._heard)

    def _heard(self, event: ev.Event) -> None:
        if isinstance(event, ev.TaskAdded | ev.Corrected):
            self._context.amend(event)
        if isinstance(event, ev.Revised):
            self._context.activity.record(event.task or "", "you", event.text)
        if not isinstance(event, ev.Ruled | ev.Checkpointed | ev.Noted | ev.Blocked):
            self._changed.set()

    async def recover(self) -> None:
        """Deal with what a dead coordinator left. Call it after `Resumed`."""
        context = self._context
        if ended := await context.launcher.reap_orphans():
            context.journal.write(
                ev.Warned(text=f"{ended} process(es) outlived a coordinator and were ended.")
            )
        cut_short = [task for task in context.night.all_tasks() if task.cause == "restart"]
        for task in cut_short:
            if task.session and turns.is_hosted(context, task):
                self._unattended[task.id] = task
        still = (task for task in cut_short if task.id not in self._unattended)
        await asyncio.gather(*(park(context, task, save=not task.rewind) for task in still))

    async def leave_unattended(self) -> None:
        """For when no loop will run."""
        await asyncio.gather(*map(self._leave, list(self._unattended.values())))

    async def _leave(self, task: Task) -> None:
        if self._unattended.pop(task.id, None):
            await turns.leave_hosted(self._context, task)
            await park(self._context, task, save=not task.rewind)

    async def run(self, *, patient: bool) -> None:
        """Until no task can go on. A `patient` one also waits for trouble outside a task to pass."""
        paused = mishaps.PausedTasks(self._context)
        try:
            while True:
                self._changed.clear()
                self._collect_jobs()
                mishaps.keep_temporary_folder()
                look_again = paused.wake()
                wake = self._do_what_is_due() or (look_again if patient else None)
                if not (wake or self._jobs or self._changed.is_set() or self._one_user.locked()):
                    return
                await self._nap(wake)
        finally:
            self.resting = True
            for job in self._jobs.values():
                job.cancel()
            await asyncio.gather(*self._jobs.values(), return_exceptions=True)

    def _collect_jobs(self) -> None:
        if self._context.journal.failure:
            raise self._context.journal.failure
        for name in [name for name, job in self._jobs.items() if job.done()]:
            self._interruptions.pop(name, None)
            self._jobs.pop(name).result()

    def _do_what_is_due(self) -> datetime | None:
        context, wakes = self._context, []
        for effect in schedule.next_effects(
            context.night, context.now(), {*self._jobs, *self._reserved, *self._stuck}
        ):
            match effect:
                case schedule.Log(event):
                    context.journal.write(event)
                case schedule.Start(task):
                    self._start(task)
                case schedule.Interrupt(task, then):
                    self._interrupt(task, then)
                case schedule.Restore(task):
                    self._spawn(task.id, self._rewind(task))
                case schedule.RetryHold(hold) if hold.task not in self._jobs:
                    self._spawn(hold.task, holds.retry(context, hold))
                case schedule.Combine(key, tasks):
                    self._spawn(key, combining.combine(context, key, tasks))
                case schedule.Wake(at):
                    wakes.append(at)
        for task in self._unattended.values():
            if task.state != "waiting" and task.spec.id not in self._jobs:
                self._spawn(task.spec.id, self._leave(task))
        return min(wakes, default=None)

    def _start(self, task: Task) -> None:
        self._unattended.pop(task.id, None)
        self._context.write(task, moved("start"))
        self._interruptions[task.spec.id] = interruption = asyncio.get_running_loop().create_future()
        self._spawn(task.spec.id, run_attempt(self._context, task, interruption))

    def _interrupt(self, task: Task, then: ev.Moved) -> None:
        interruption = self._interruptions.get(task.spec.id)
        if interruption and not interruption.done():
            interruption.set_result(then)

    def _spawn(self, name: str, work: Coroutine[object, object, None]) -> None:
        self._jobs[name] = job = asyncio.create_task(work)
        job.add_done_callback(lambda _: self._changed.set())

    async def _nap(self, wake: datetime | None) -> None:
        await self._context.journal.sync()
        began = self._context.now()
        nap = min(wake - began, LONGEST_NAP) if wake else LONGEST_NAP
        with suppress(TimeoutError):
            await asyncio.wait_for(self._changed.wait(), max(0.001, nap.total_seconds()))

    async def _rewind(self, task: Task) -> None:
        await self._leave(task)
        try:
            await trees.rewind(self._context, task)
        except GitError as error:
            self._stuck.add(task.id)
            await self._context.record(task, ev.Warned(text=f"It could not be rewound, and waits: {error}"))

    async def apply(self, acts: Sequence[ev.UserAct]) -> None:
        """Log what the user did. If any act is refused, none is logged."""
        async with self._one_user:
            try:
                self._check_acts(acts)
                for act in acts:
                    await self._apply(act)
                await self._context.journal.sync()
            finally:
                self._reserved.clear()
                self._changed.set()

    def _check_acts(self, acts: Sequence[ev.UserAct]) -> None:
        if reasons := [reason for act in acts if (reason := refusal(self._context.night, act))]:
            raise ActRefused(*map(Problem, reasons))

    async def _apply(self, act: ev.UserAct) -> None:
        night = self._context.night
        if isinstance(act, ev.Answered | ev.Confirmed | ev.Overturned):
            act = replace(act, task=night.decisions[act.id].task)
        touched = self._interrupted_by(act)
        for task in touched:
            await self._take_tree(task)
        # An earlier act of the same batch may have settled or voided this one's subject.
        if refusal(night, act) is None:
            if isinstance(act, ev.Answered):
                act = replace(act, reworded=holds.reworded(night, act))
            attempt = night.task(act.task).attempt if act.task in night.tasks else None
            self._context.journal.write(replace(act, actor="user", attempt=attempt))
        if isinstance(act, ev.Dropped):
            self._skip_dependants(night.task(act.task))
        for task in touched:
            if task.rewind:
                await self._rewind(task)

    def _interrupted_by(self, act: ev.UserAct) -> list[Task]:
        night = self._context.night
        match act:
            case ev.Overturned() | ev.Dropped() | ev.Corrected():
                return [night.task(act.task)]
            case ev.Answered():
                return [night.tasks[h.task] for h in night.held_with(act.id) if h.id in night.explorations]
            # Checks can be cut short at any moment. A worker goes on until its next tool call.
            case ev.Revised() if night.task(act.task).claim:
                return [night.task(act.task)]
        return []

    def _skip_dependants(self, task: Task) -> None:
        """At once, since no loop may be running to do it."""
        night = self._context.night
        for other in night.dependants(task.id):
            if other.state == "waiting" and triggers.trigger_met(night, other) is False:
                self._context.write(other, triggers.skip(night, other))

    async def _take_tree(self, task: Task) -> None:
        """Stop whatever works in the task's tree, so that the user's act finds it still."""
        self._reserved.add(task.id)
        self._interrupt(task, moved("again"))
        if job := self._jobs.get(task.id):
            await asyncio.wait([job])
        await self._leave(task)
        for side in self._context.night.side_tasks():
            if side.spec.id == task.id and side.state == "waiting":
                self._context.write(side, moved("stop", "you answered"))

    def settle_stop(self) -> None:
        """Log the moves that a stop makes, when no loop runs to do it."""
        if self._context.night.stopping:
            for effect in schedule.next_effects(self._context.night, self._context.now()):
                if isinstance(effect, schedule.Log):
                    self._context.journal.write(effect.event)
