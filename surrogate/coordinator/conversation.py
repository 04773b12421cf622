"""A worker's turns, until it claims to have finished, is held, or fails."""

import asyncio
from collections import Counter

from surrogate.agents.registry import worker_for
from surrogate.agents.worker import Ending, Failed, Finished, Held, Hosted, Turn
from surrogate.coordinator import brief, holds, progress
from surrogate.coordinator.callbacks import LONGEST_NOTE, TurnCallbacks
from surrogate.coordinator.context import Context
from surrogate.coordinator.watchdog import Watchdog
from surrogate.coordinator.worker_socket import worker_socket
from surrogate.core.language.prose import outcome_in, question_in
from surrogate.core.night import budgets
from surrogate.core.night.events import Moved, TurnEnded, Warned
from surrogate.core.night.retries import ERRORS_IN_A_ROW, after_failure
from surrogate.core.night.state import Decision, Task
from surrogate.core.question import Question, QuestionKey, spoken
from surrogate.core.secrets import mask
from surrogate.core.text import tail
from surrogate.guard.policy import Policy
from surrogate.store.journal import now
from surrogate.tasks.place import TaskPlace
from surrogate.workspace.run_config import RunConfig

# How long a held worker has to end by itself. An agent must first save its conversation.
GRACE_FOR_A_COMMAND, GRACE_FOR_AN_AGENT = 3, 30
MOST_TURNS = 100


class Conversation:
    def __init__(self, context: Context, task: Task, place: TaskPlace) -> None:
        self._context, self._task, self._place = context, task, place
        self._worker = worker_for(place.spec, context.launcher)
        self._is_command = task.spec.agent_name == "command"

    async def carry_on(self) -> Moved | None:
        """None when the worker's claim to have finished is in the log."""
        context, task = self._context, self._task
        policy = await self._place.policy(task.start or "", task.branch)
        news = list(task.news)
        asked: Counter[QuestionKey] = Counter()
        while asked.total() < MOST_TURNS and max(asked.values(), default=0) < ERRORS_IN_A_ROW:
            watchdog = Watchdog(self._place)
            callbacks = TurnCallbacks(context, task, self._place, policy, watchdog, self._worker.capabilities)
            async with worker_socket(
                context.sockets, self._place.run_config, self._place.folder / "bin", callbacks
            ) as run_config:
                ending = await self._watched(
                    self._turn(callbacks, run_config, policy, news), callbacks, watchdog
                )
                if isinstance(ending, Finished):
                    await callbacks.drain()
            await self._end_leftovers(ending)
            if isinstance(ending, Moved):
                return ending
            if isinstance(ending, Failed) and callbacks.hold is None:
                return self._failed(ending)
            if not isinstance(ending, Finished) or callbacks.hold is not None:
                await context.record(task, TurnEnded(outcome=None, actor="worker"))
                return Moved(to="held")
            question = await self._close_turn(ending)
            if question is None:
                return Moved(to="held") if task.holds else None
            asked[question.key] += 1
            reply = await callbacks.ask([question], cursor=ending.cursor)
            if reply.hold is not None:
                return Moved(to="held")
            await progress.record(context, task)
            news = [f"You asked: {question.text}\nThe answer: {spoken(reply.answers[0])}"]
        return self._failed(
            Failed(kind="error", reason="it kept ending its turn with a question already answered")
        )

    @property
    def is_hosted(self) -> bool:
        return isinstance(self._worker, Hosted)

    async def leave(self) -> None:
        """Bring a worker that has outlived a coordinator to rest."""
        context, task = self._context, self._task
        assert isinstance(self._worker, Hosted)
        policy = await self._place.policy(task.start or "", task.branch)
        callbacks = TurnCallbacks(
            context, task, self._place, policy, Watchdog(self._place), self._worker.capabilities
        )
        await self._worker.leave(
            self._turn(callbacks, self._place.run_config, policy, []), callbacks, is_held=bool(task.holds)
        )

    def _turn(
        self, callbacks: TurnCallbacks, run_config: RunConfig, policy: Policy, news: list[Decision | str]
    ) -> Turn:
        context, task = self._context, self._task
        return Turn(
            night=context.night.id,
            spec=self._place.spec,
            run_config=run_config,
            policy=policy,
            state_dir=self._place.folder / "agent",
            brief=callbacks.brief(),
            message=brief.message(task, news),
            only_answers=_only_answers(news) and not task.explores,
            session=task.session,
            fork_at=task.fork_at,
            max_usd=budgets.usd_left(context.night, task),
            silence=context.mandate.limits.silence,
        )

    async def _watched(self, turn: Turn, callbacks: TurnCallbacks, watchdog: Watchdog) -> Ending | Moved:
        async def grace_after_hold() -> None:
            await callbacks.held.wait()
            await asyncio.sleep(GRACE_FOR_A_COMMAND if self._is_command else GRACE_FOR_AN_AGENT)

        working = asyncio.create_task(self._worker.run(turn, callbacks))
        watching, lingering = asyncio.create_task(watchdog.watch()), asyncio.create_task(grace_after_hold())
        rivals = (working, watching, lingering)
        try:
            first, _ = await asyncio.wait(rivals, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for rival in rivals:
                rival.cancel()
            await asyncio.wait(rivals)
        if working in first:
            return working.result()
        if callbacks.hold is not None:
            return Held()
        stuck = watching.result()
        advice = (
            f"Your last run was stopped because {stuck}. Find another way, or report that you are blocked."
        )
        return after_failure(
            self._task, "error", stuck, self._context.mandate.limits, now(), instruction=advice
        )

    async def _end_leftovers(self, ending: Ending | Moved) -> None:
        left = await self._context.launcher.end(self._place.run_config.owner)
        if left and isinstance(ending, Finished):
            self._context.write(
                self._task, Warned(text=f"The worker left {left} process(es) running. They were ended.")
            )

    def _failed(self, failure: Failed) -> Moved:
        limits = self._context.mandate.limits
        return after_failure(
            self._task, failure.kind, failure.reason, limits, now(), resets_at=failure.resets_at
        )

    async def _close_turn(self, ending: Finished) -> Question | None:
        """Log how the turn ended. Gives the question that it ended with, if any."""
        outcome = ending.outcome or outcome_in(ending.text)
        may_ask = outcome in (None, "blocked") and not self._is_command
        question = question_in(ending.text) if may_ask else None
        said = ending.text.strip().removesuffix(f"OUTCOME: {outcome}")
        summary = tail(mask(said.strip(), self._context.journal.secrets), LONGEST_NOTE)
        if outcome == "blocked" and question is None:
            blocked = Question(text=summary or "The worker is blocked.", form="prose")
            holds.hold_unjudged(self._context, self._task, blocked, "The worker says that it is blocked.")
        claim = None if question else outcome or "done"
        await self._context.record(self._task, TurnEnded(outcome=claim, summary=summary, actor="worker"))
        return question


def _only_answers(news: list[Decision | str]) -> bool:
    return bool(news) and all(isinstance(item, Decision) and item.question.form != "prose" for item in news)
