"""A worker's turns, until it claims to have finished, is held, or fails."""

import asyncio
from collections import Counter
from dataclasses import replace

from surrogate.agents.registry import worker_for
from surrogate.agents.worker import Ending, Failed, Finished, Held, Hosted, KeepsLastWords, Turn, Worker
from surrogate.coordinator import brief, holds
from surrogate.coordinator.callbacks import LONGEST_NOTE, TurnCallbacks
from surrogate.coordinator.context import Context
from surrogate.coordinator.worker_socket import worker_socket
from surrogate.core.language.prose import outcome_in, question_in
from surrogate.core.night import budgets
from surrogate.core.night.events import ConversationDropped, Moved, TurnEnded, Warned
from surrogate.core.night.moves import ERRORS_IN_A_ROW, after_failure, moved
from surrogate.core.night.state import Decision, Task
from surrogate.core.question import Question, QuestionKey, spoken
from surrogate.core.secrets import mask
from surrogate.core.text import ends
from surrogate.core.work import Outcome
from surrogate.workspace.run_config import RunConfig

# How long a held worker has to end by itself. An agent must first save its conversation.
GRACE_FOR_A_COMMAND, GRACE_FOR_AN_AGENT = 3, 30

ASK_FOR_OUTCOME = (
    "Your turn ended with no outcome, so it claims nothing. Say where the task stands: `done` if all of the "
    "goal is met, `continue` if you have more to do, `blocked` if you cannot go on without the developer, "
    "`nothing to change` or `cannot reproduce`. If you have a tool for structured output, use that."
)
_BEGIN_AGAIN = (
    "Your earlier conversation was lost. The files are as you left them, so look at them before you go on. "
    "Keep the output of your commands short."
)

# What a worker has yet to hear: answers to its holds, and instructions.
News = list[Decision | str]


async def take_turns(context: Context, task: Task) -> Moved | None:
    """Gives the task's move, or None once the worker's claim to have finished is in the log."""
    place, limits = context.place(task), context.mandate.limits
    worker = worker_for(place.spec, context.launcher)
    policy = await place.policy(task.start or "", task.branch)
    news = list(task.news)
    asked: Counter[QuestionKey] = Counter()
    while max(asked.values(), default=0) < ERRORS_IN_A_ROW:
        callbacks = TurnCallbacks(context, task, policy, worker.capabilities)
        ending = await _take_turn(context, task, worker, callbacks, news)
        if isinstance(ending, Moved):
            return ending
        if isinstance(ending, Failed) and callbacks.hold is None:
            return await _after_failure(context, task, worker, ending)
        if not isinstance(ending, Finished) or callbacks.hold is not None:
            await context.record(task, TurnEnded(outcome=None, actor="worker"))
            return moved("hold")
        is_follow_up = news == [ASK_FOR_OUTCOME]
        outcome, question = await _log_turn_end(context, task, ending, is_follow_up=is_follow_up)
        if outcome:
            return moved("hold") if task.holds else None
        if task.turns >= limits.turns:
            return _hold(context, task, f"It has taken the {limits.turns} turns that `limits.turns` allows.")
        if question is None:
            if is_follow_up:
                return _hold(context, task, "The worker would not say whether it has finished.")
            news = [ASK_FOR_OUTCOME]
            continue
        asked[question.key] += 1
        reply = await callbacks.ask([question], cursor=ending.cursor)
        if reply.hold is not None:
            return moved("hold")
        await context.record_progress(task)
        news = [f"You asked: {question.text}\nThe answer: {spoken(reply.answers[0])}"]
    reason = "it kept ending its turn with a question already answered"
    return after_failure(task, "error", reason, limits, context.now())


async def _after_failure(context: Context, task: Task, worker: Worker, failed: Failed) -> Moved:
    """A service may refuse one conversation for good, so the last of several tries starts a new one."""
    limits = context.mandate.limits
    move = after_failure(task, failed.kind, failed.reason, limits, context.now(), resets_at=failed.resets_at)
    failures, tries = task.errors + 1, ERRORS_IN_A_ROW
    if failed.kind == "transient":
        failures, tries = task.transient_failures + 1, limits.retries + 1
    one_try_left = move.to == "waiting" and 1 < failures == tries - 1
    if not one_try_left or not task.session or isinstance(worker, Hosted):
        return move
    await context.record(task, ConversationDropped())
    return replace(move, instruction=_BEGIN_AGAIN)


def _hold(context: Context, task: Task, reason: str, said: str = "") -> Moved:
    """The worker's last words are the question, and the user's answer goes back to it."""
    holds.hold_unjudged(context, task, Question(text=said or task.summary or reason, form="prose"), reason)
    return moved("hold")


async def _take_turn(
    context: Context, task: Task, worker: Worker, callbacks: TurnCallbacks, news: News
) -> Ending | Moved:
    """Run the worker with its socket open, then end whatever it left running."""
    place = context.place(task)
    async with worker_socket(context.sockets, place.run_config, place.folder / "bin", callbacks) as config:
        ending = await _watch(context, task, worker, _turn(context, task, callbacks, config, news), callbacks)
        if isinstance(ending, Finished):
            await callbacks.drain()
    left = await context.launcher.end(place.run_config.owner)
    if left and isinstance(ending, Finished):
        context.write(task, Warned(text=f"The worker left {left} process(es) running. They were ended."))
    return ending


async def _watch(
    context: Context, task: Task, worker: Worker, turn: Turn, callbacks: TurnCallbacks
) -> Ending | Moved:
    """Until the worker ends by itself, is stuck, is revised, or goes on for too long after a hold."""

    async def grace_after_hold() -> None:
        await callbacks.held.wait()
        await asyncio.sleep(GRACE_FOR_A_COMMAND if _is_command(task) else GRACE_FOR_AN_AGENT)

    working = asyncio.create_task(worker.run(turn, callbacks))
    watching = asyncio.create_task(callbacks.watchdog.watch())
    steered = asyncio.create_task(callbacks.steered.wait())
    racing = (working, watching, steered, asyncio.create_task(grace_after_hold()))
    try:
        first, _ = await asyncio.wait(racing, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for racer in racing:
            racer.cancel()
        await asyncio.wait(racing)
    if working in first:
        return working.result()
    if callbacks.hold is not None:
        return Held()
    if steered in first:
        return moved("again")
    stuck = watching.result()
    advice = f"Your last run was stopped because {stuck}. Find another way, or report that you are blocked."
    if isinstance(worker, KeepsLastWords) and worker.last_words:
        stuck += f".{worker.last_words}"
    return after_failure(task, "error", stuck, context.mandate.limits, context.now(), instruction=advice)


async def _log_turn_end(
    context: Context, task: Task, ending: Finished, *, is_follow_up: bool
) -> tuple[Outcome | None, Question | None]:
    """Gives the turn's outcome, or else the question that it ended with, or neither."""
    outcome = ending.outcome or outcome_in(ending.text) or ("done" if _is_command(task) else None)
    may_ask = outcome in (None, "blocked") and not _is_command(task)
    question = question_in(ending.text) if may_ask else None
    said = mask(ending.text.strip().removesuffix(f"OUTCOME: {outcome}").strip(), context.journal.secrets)
    if is_follow_up:
        # What it said before it was asked for its outcome is the real account of its work.
        said = task.summary if said in task.summary else f"{task.summary}\n\n{said}".strip()
    summary = ends(said, LONGEST_NOTE)
    if outcome == "blocked" and question is None:
        _hold(context, task, "The worker says that it is blocked.", summary or "The worker is blocked.")
    claim = None if question else outcome
    await context.record(task, TurnEnded(outcome=claim, summary=summary, actor="worker"))
    return claim, question


def _turn(context: Context, task: Task, callbacks: TurnCallbacks, config: RunConfig, news: News) -> Turn:
    place = context.place(task)
    only_answers = all(isinstance(item, Decision) and item.question.form != "prose" for item in news)
    return Turn(
        night=context.night.id,
        spec=place.spec,
        run_config=config,
        policy=callbacks.policy,
        state_dir=place.folder / "agent",
        brief=callbacks.brief(),
        message=brief.message(task, news),
        only_answers=bool(news) and only_answers and not task.explores,
        wants_outcome=news == [ASK_FOR_OUTCOME],
        session=task.session,
        fork_at=task.fork_at,
        price=context.mandate.prices.get(task.spec.agent_name),
        max_usd=budgets.usd_left(context.night, task),
        silence=context.mandate.limits.silence,
    )


def _is_command(task: Task) -> bool:
    return not task.spec.agent_kind.converses


def is_hosted(context: Context, task: Task) -> bool:
    """Whether another program runs the task's worker, which therefore outlives a coordinator."""
    return isinstance(worker_for(context.place(task).spec, context.launcher), Hosted)


async def leave_hosted(context: Context, task: Task) -> None:
    """Bring a worker that has outlived a coordinator to rest."""
    place = context.place(task)
    worker = worker_for(place.spec, context.launcher)
    assert isinstance(worker, Hosted)
    policy = await place.policy(task.start or "", task.branch)
    callbacks = TurnCallbacks(context, task, policy, worker.capabilities)
    turn = _turn(context, task, callbacks, place.run_config, [])
    await worker.leave(turn, callbacks, is_held=bool(task.holds))
