"""Where a running worker's questions, notes and tool calls arrive."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from surrogate.agents.worker import Capabilities, Reply
from surrogate.coordinator import holds
from surrogate.coordinator.brief import brief
from surrogate.coordinator.context import Context
from surrogate.coordinator.watchdog import Watchdog
from surrogate.core.night import events as ev
from surrogate.core.night import recall
from surrogate.core.night.state import Decision, Task
from surrogate.core.night.workflow import LONGEST_OUTPUT
from surrogate.core.question import Answer, Question, Ruling
from surrogate.core.rules.rules import LONGEST_QUESTION
from surrogate.core.secrets import mask
from surrogate.core.text import folded, head
from surrogate.core.work import Cost
from surrogate.guard.policy import Policy
from surrogate.guard.verdict import Verdict
from surrogate.store.journal import LogFailure
from surrogate.workspace.project import GitError

LONGEST_NOTE = 4_000
# What one worker may send in one turn.
MESSAGES_A_SECOND, MOST_MESSAGES, MOST_CHARACTERS = 200, 20_000, 20_000_000


class TurnCallbacks:
    """Serves one turn. After a hold it answers nothing more and allows nothing more."""

    def __init__(self, context: Context, task: Task, policy: Policy, capabilities: Capabilities) -> None:
        self.hold: str | None = None
        self.held = asyncio.Event()
        # Set at the first tool call after the user has revised the task, which is a safe moment to stop.
        self.steered = asyncio.Event()
        self._revisions_told = len(task.revisions)
        self._context, self._task, self._place = context, task, context.place(task)
        self.policy, self.watchdog, self._capabilities = policy, Watchdog(self._place), capabilities
        self._flood_limit = _FloodLimit()
        self._one_at_a_time = asyncio.Lock()
        self._checkpoints = context.mandate.checkpoints and not task.spec.in_place

    async def ask(
        self, questions: Sequence[Question], *, cursor: str | None = None, message: str | None = None
    ) -> Reply:
        answers: list[Answer] = []
        async with self._one_at_a_time:
            with self.watchdog.excused():
                try:
                    for question in questions:
                        answer = None if self.hold else await self._answer(question, cursor, message)
                        if answer is not None:
                            answers.append(answer)
                except LogFailure:
                    self.hold = "the log cannot be written, so nothing more is answered"
        if self.hold is not None:
            self.held.set()
        return Reply(answers=tuple(answers), hold=self.hold)

    async def drain(self) -> None:
        """Wait for the ruling on a question that the worker asked and did not wait for."""
        async with self._one_at_a_time:
            pass

    async def _answer(self, asked: Question, cursor: str | None, message: str | None) -> Answer | None:
        question = self._masked(asked)
        size = sum(map(len, (question.text, *question.options, *question.details)))
        await self._flood_limit.take(size)
        if size > LONGEST_QUESTION or self._flood_limit.used_up:
            reason = self._flood_limit.used_up or f"it is longer than {LONGEST_QUESTION:,} characters"
            short = Question(text=head(question.text, LONGEST_NOTE))
            holds.hold_unjudged(self._context, self._task, short, f"Not ruled on: {reason}.")
            await self._context.journal.sync()
            self.hold = reason
            return None

        async def decide(item: Question) -> Ruling:
            decision = await self._decide(item, cursor, message)
            return replace(decision.ruling, answer=self._provisional(decision) or decision.answer)

        ruling = await self._context.ruler.item_by_item(question, decide)
        if ruling.answer is None:
            self.hold = ruling.reason
            return None
        return _in_own_words(ruling.answer, question, asked)

    def _provisional(self, decision: Decision) -> Answer | None:
        return decision.ruling.leaning if decision is self._task.explores else None

    async def _decide(self, question: Question, cursor: str | None, message: str | None) -> Decision:
        context, task = self._context, self._task
        known = task.standing.get(question.key)
        if known and (
            known.answer is None
            # The same message, delivered again: the worker may have acted on the answer already.
            or (message is not None and known.ruled.message == message)
            or await context.ruler.still_stands(known.ruling, question, task.spec)
        ):
            await context.journal.sync()
            return known
        ruling, calls = await context.ruler.rule(question, task.spec, lambda: recall.of_night(context.night))
        context.write_calls(task, calls)
        if twin := context.night.decisions.get(ruling.same_as or ""):
            # A group of holds is known by its first.
            ruling = replace(ruling, same_as=twin.ruling.same_as or twin.id)
        ruled = ev.Ruled(
            id=holds.next_id(context), question=question, ruling=ruling, cursor=cursor, message=message
        )
        context.write(task, ruled)
        decision = task.decisions[-1]
        await context.journal.sync()
        await self._checkpoint(decision)
        return decision

    async def _checkpoint(self, decision: Decision) -> None:
        if not self._checkpoints:
            return
        try:
            commit = await self._place.tree.checkpoint(decision.id)
        except GitError as error:
            await self.warn(f"No checkpoint for {decision.id}, so overturning it cannot rewind: {error}")
        else:
            self._context.write(self._task, ev.Checkpointed(id=decision.id, commit=commit))

    def _masked(self, question: Question) -> Question:
        """As the log will hold it, so that it is known again, and so that no judge sees a secret."""

        def clean(text: str) -> str:
            return mask(text.encode("utf-8", "replace").decode(), self._context.journal.secrets)

        return replace(
            question,
            text=clean(question.text),
            options=tuple(map(clean, question.options)),
            details=tuple(map(clean, question.details)),
        )

    async def vet(self, tool: str, tool_input: dict[str, object], cwd: Path | None = None) -> Verdict:
        self.alive()
        if self.hold is not None or self._context.journal.failure:
            return Verdict(False, None, "This task is on HOLD. End your turn now.", tool)
        policy = replace(self.policy, may_discard=not self.policy.in_place)
        if len(self._task.revisions) > self._revisions_told:
            self.steered.set()
            return Verdict(False, None, "The user has new instructions for you. They follow.", tool)
        self.activity("tool", _call_in_words(tool, tool_input))
        from surrogate.guard.vet import vet  # slow to import, and the first request need not wait for it

        verdict = await asyncio.to_thread(vet, policy, tool, tool_input, cwd)
        if verdict.discards:
            verdict = await self._after_checkpoint(verdict)
        try:
            if not verdict.allow:
                await self.blocked(verdict.line, verdict.command, verdict.reason)
            await self.watchdog.saw_call(tool, tool_input)
        except LogFailure:
            return replace(verdict, allow=False)
        return verdict

    async def _after_checkpoint(self, verdict: Verdict) -> Verdict:
        """A worker may throw its own edits away once they are kept."""
        try:
            await self._context.place(self._task).tree.checkpoint(f"before-discard-{uuid4().hex[:8]}")
        except GitError as error:
            reason = f"This discards edits, and no checkpoint could keep them ({error}). Use `git stash`."
            return Verdict(False, "delete", reason, verdict.command)
        return verdict

    async def blocked(self, line: str | None, command: str, reason: str) -> None:
        command = self._short(command)
        await self._record_unless_flooded(
            ev.Blocked(line=line, command=command, reason=reason, actor="guard")
        )

    async def note(self, text: str) -> None:
        await self._record_unless_flooded(ev.Noted(text=self._short(text), actor="worker"))

    async def output(self, name: str, value: str) -> str | None:
        """Gives the reason, if the value is refused."""
        if name not in (declared := self._task.spec.outputs):
            return f"this task's outputs are: {', '.join(declared) or 'none'}"
        if len(value) > LONGEST_OUTPUT:
            return f"a value is at most {LONGEST_OUTPUT:,} characters; say it more briefly"
        await self._record_unless_flooded(ev.OutputSet(name=name, value=value, actor="worker"))
        return None

    async def warn(self, text: str) -> None:
        await self._record_unless_flooded(ev.Warned(text=self._short(text)))

    def _short(self, text: str) -> str:
        # Masked before it is cut, since half a secret is not recognised.
        return head(mask(text[: 4 * LONGEST_NOTE], self._context.journal.secrets), LONGEST_NOTE)

    async def _record_unless_flooded(self, event: ev.Event) -> None:
        self.alive()
        await self._flood_limit.take(len(repr(event)))
        if self._flood_limit.used_up:
            self.watchdog.raise_alarm(f"the worker was stopped: {self._flood_limit.used_up}")
        else:
            await self._context.record(self._task, event)

    async def remember(self, session: ev.Session) -> None:
        if session != self._task.session or self._task.fork_at:
            await self._context.record(self._task, ev.SessionSeen(session=dict(session), actor="worker"))

    async def spent(self, cost: Cost, *, quota: float | None = None, overage: bool = False) -> None:
        price = self._context.mandate.prices.get(self._task.spec.agent_name)
        if price and cost.usd is None and cost.tokens:
            # Its agent does not say of which kind the tokens are, so they count as the dearest.
            cost = Cost(cost.tokens * max(price.input, price.output) / 1e6, cost.tokens)
        spent = ev.Spent(cost=cost, quota=quota, overage=overage, actor="worker")
        await self._context.record(self._task, spent)

    def brief(self) -> str:
        return brief(self._context.night, self._task, self._place, self._capabilities)

    def activity(self, kind: str, text: str) -> None:
        self._context.activity.record(self._task.spec.id, kind, text.replace(f"{self._place.path}/", ""))

    def alive(self) -> None:
        self.watchdog.alive()


class _FloodLimit:
    """Past the rate a worker waits, and past the totals it is stopped."""

    def __init__(self) -> None:
        self._messages = self._characters = 0
        self._free_at = 0.0

    async def take(self, characters: int) -> None:
        self._messages += 1
        self._characters += characters
        now = time.monotonic()
        # A second's worth may come at once.
        self._free_at = max(self._free_at, now - 1) + 1 / MESSAGES_A_SECOND
        if self._free_at > now:
            await asyncio.sleep(self._free_at - now)

    @property
    def used_up(self) -> str | None:
        if self._messages > MOST_MESSAGES:
            return f"it sent more than {MOST_MESSAGES:,} questions and notes in one turn"
        if self._characters > MOST_CHARACTERS:
            return f"it sent more than {MOST_CHARACTERS:,} characters of questions and notes in one turn"
        return None


def _call_in_words(tool: str, tool_input: dict[str, object]) -> str:
    telling = ("command", "file_path", "pattern", "path", "url", "query", "description")
    return f"{tool}: {next((tool_input[key] for key in telling if tool_input.get(key)), tool_input)}"


def _in_own_words(answer: Answer, masked: Question, asked: Question) -> Answer:
    """The chosen option as the worker wrote it, unless masking has made two options alike."""

    def own(choice: str) -> str:
        # A question that is asked again may differ in case or spacing from the one that was ruled on.
        if choice not in masked.options:
            choice = next((option for option in masked.options if folded(option) == folded(choice)), choice)
        return asked.options[masked.options.index(choice)] if masked.options.count(choice) == 1 else choice

    return own(answer) if isinstance(answer, str) else tuple(map(own, answer))
