"""Ruling on a question at team-flow's gates: the I/O and model calls that `rules.conditions` asks for."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Protocol, TypeVar

from pydantic import StrictBool, TypeAdapter

from surrogate.agents.asking import ReplyShape
from surrogate.agents.model import Prompt
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.question import Answer, Precedent, Question, Ruling
from surrogate.core.rules.catalog import GATES
from surrogate.core.rules.reading import Case, Reading
from surrogate.core.rules.rules import NeedsReading
from surrogate.core.secrets import mask
from surrogate.core.text import head, one_line, printable
from surrogate.report.templating import render
from surrogate.teamflow.files import read_change
from surrogate.teamflow.rules import tags
from surrogate.teamflow.rules.change import State, TeamFlowChange
from surrogate.teamflow.rules.conditions import ArtifactReview, NeedsReview, rule_at_gate

LONGEST_REVIEWED = 400_000

T = TypeVar("T")


@dataclass(frozen=True)
class _ArtifactReply:
    passed: StrictBool
    concerns: tuple[str, ...] = ()
    in_scope: StrictBool | None = None
    beyond_scope: tuple[str, ...] = ()
    conditions_met: StrictBool | None = None
    unmet: tuple[str, ...] = ()


_REPLY = TypeAdapter(_ArtifactReply)
_SHAPE = ReplyShape(
    _REPLY.json_schema() | {"required": list(_ArtifactReply.__annotations__)},
    lambda completion: completion.parsed(_REPLY),
)


class Models(Protocol):
    """The model calls of one ruling. Each returns the hold `otherwise`, with the cause, if the call fails."""

    async def read(self, case: Case, otherwise: Ruling) -> Reading | Ruling: ...

    async def review(self, prompt: Prompt, shape: ReplyShape[T], otherwise: Ruling) -> T | Ruling: ...


class Gates:
    def __init__(self, mandate: Mandate, at_bedtime: Mapping[str, State] | None) -> None:
        """`at_bedtime` has the state of each task's change, and is None without a night."""
        self._at_bedtime = at_bedtime
        changes = [task for task in mandate.tasks if task.change]
        # The skill's mandate is for one change, so a question about it need not name the task.
        self._only_change = changes[0] if len(changes) == 1 else None
        # By a digest of all that the reviewer saw, so that asking again cannot get another verdict.
        self._reviews: dict[str, ArtifactReview] = {}
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def covers(self, question: Question) -> bool:
        """Whether the question names a gate. Any other is ruled by the general rules."""
        return tags.items(question)[0].point in GATES

    def task_for(self, task: TaskSpec | None) -> TaskSpec | None:
        return task or self._only_change

    async def item_by_item(
        self, question: Question, decide: Callable[[Question], Awaitable[Ruling]]
    ) -> Ruling:
        """One ruling for a question that may merge several gates. It stops at the first hold or refusal."""
        items = tags.items(question)
        if len(items) == 1:
            return await decide(items[0])
        settled: list[tuple[Question, Answer]] = []
        rulings = []
        for item in items:
            rulings.append(ruling := await decide(item))
            if ruling.answer is None:
                return replace(ruling, reason=tags.held_after(settled, ruling.reason))
            settled.append((item, ruling.answer))
            if tags.ends_group(item, ruling.answer):
                break
        return replace(rulings[0], answer=tags.joined(settled), reason=" ".join(r.reason for r in rulings))

    async def rule(self, case: Case, earlier: Sequence[Precedent], models: Models) -> Ruling:
        """Each item of a merged question sees the answers to those before it."""
        known, task = list(earlier), case.task.id if case.task else ""

        async def decide(item: Question) -> Ruling:
            ruling = await self._rule_at_gate(replace(case, question=item), known, models)
            known.append(
                Precedent(id="", task=task, question=item, answer=ruling.answer, basis=None, by_user=False)
            )
            return ruling

        return await self.item_by_item(case.question, decide)

    async def still_stands(self, ruling: Ruling, question: Question, task: TaskSpec | None) -> bool:
        """False once the files that the ruling rested on have changed."""
        if ruling.evidence is None:
            return True
        return ruling.evidence == (await self._change(task)).digest(question.point or "")

    async def _change(self, task: TaskSpec | None) -> TeamFlowChange:
        before = None if self._at_bedtime is None or task is None else self._at_bedtime.get(task.id, {})
        return await asyncio.to_thread(read_change, task, before)

    async def _rule_at_gate(self, case: Case, earlier: Sequence[Precedent], models: Models) -> Ruling:
        change, review = await self._change(case.task), None
        step = rule_at_gate(case, change, earlier)
        if isinstance(step, NeedsReview):
            reviewed = await self._review(case, change, step, models)
            if isinstance(reviewed, Ruling):
                return reviewed
            step = rule_at_gate(case, change, earlier, review := reviewed)
        if isinstance(step, NeedsReading):
            reading = await models.read(case, step.otherwise)
            if isinstance(reading, Ruling):
                return reading
            step = rule_at_gate(case, change, earlier, review, reading)
        assert isinstance(step, Ruling)
        return step

    async def _review(
        self, case: Case, change: TeamFlowChange, need: NeedsReview, models: Models
    ) -> ArtifactReview | Ruling:
        prompt = _prompt(case, change, need)
        if len(prompt.variable) > LONGEST_REVIEWED:
            why = f"The artifacts are longer than {LONGEST_REVIEWED:,} characters, too long to review."
            return replace(need.otherwise, reason=f"{need.otherwise.reason} {why}")
        key = sha256(prompt.variable.encode()).hexdigest()
        async with self._turns[key]:
            if key not in self._reviews:
                reply = await models.review(prompt, _SHAPE, need.otherwise)
                if isinstance(reply, Ruling):
                    return reply
                self._reviews[key] = ArtifactReview(
                    concerns=_fault(reply.passed, reply.concerns),
                    beyond_scope=_fault(reply.in_scope, reply.beyond_scope),
                    unmet=_fault(reply.conditions_met, reply.unmet),
                )
        return self._reviews[key]


def _prompt(case: Case, change: TeamFlowChange, need: NeedsReview) -> Prompt:
    assert case.tag
    task, point = case.task, case.tag
    facts = {
        "point": point.name,
        "meaning": point.meaning,
        "goal": task and task.goal,
        "scope": task and task.requirements,
        "notes": case.authority.mandate.notes,
        "red_lines": case.authority.prose_red_lines,
        "conditions": need.own_conditions,
        # team-flow writes no file for DP-1: the requirements to confirm are in the question.
        "requirements": case.question.text if point.name == "DP-1" else None,
        "files": {name: mask(text) for name, text in change.papers(point.name).items()},
    }
    # One line, so that no words of a worker can pass for a heading of the prompt.
    material = json.dumps({name: fact for name, fact in facts.items() if fact}, ensure_ascii=False)
    variable = printable(f"# The material\n\n{material}\n\nThat is all of it. Now give your reply.\n")
    return Prompt(fixed=render("review-artifacts.md.j2"), variable=variable)


def _fault(holds: bool | None, remarks: Sequence[str]) -> str | None:
    """A yes that lists objections is no yes."""
    said = head("; ".join(filter(None, map(one_line, remarks))), 600)
    return said or (None if holds else "the reviewer did not confirm it")
