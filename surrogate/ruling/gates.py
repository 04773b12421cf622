"""Gets what team-flow's points ask for: the change's files, our own review of them, and a judge's reading."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

from pydantic import StrictBool, TypeAdapter

from surrogate.agents.asking import ModelClient, NoReply, ReplyShape
from surrogate.agents.model import Prompt
from surrogate.core.mandate import TaskSpec
from surrogate.core.question import Precedent, Ruling
from surrogate.core.rules.reading import Case
from surrogate.core.rules.rules import NeedsReading
from surrogate.core.secrets import mask
from surrogate.core.teamflow.change import Change, State
from surrogate.core.teamflow.rules import ArtifactReview, NeedsReview, rule_at_gate
from surrogate.core.text import head, one_line, printable
from surrogate.report.templating import render
from surrogate.ruling.outage import for_want_of
from surrogate.ruling.prompt import fixed_part, variable_part
from surrogate.ruling.reply import reading_shape
from surrogate.teamflow.files import read_change

LONGEST_REVIEWED = 400_000


@dataclass(frozen=True)
class _Reply:
    passed: StrictBool
    concerns: tuple[str, ...] = ()
    in_scope: StrictBool | None = None
    beyond_scope: tuple[str, ...] = ()
    conditions_met: StrictBool | None = None
    unmet: tuple[str, ...] = ()


_REPLY = TypeAdapter(_Reply)
_SHAPE = ReplyShape(
    _REPLY.json_schema() | {"required": list(_Reply.__annotations__)},
    lambda completion: completion.parsed(_REPLY),
)


class Gates:
    def __init__(self, at_bedtime: Mapping[str, State] | None, slots: asyncio.Semaphore) -> None:
        self._at_bedtime, self._slots = at_bedtime, slots
        # By a digest of all that the reviewer saw, so that asking again cannot buy another verdict.
        self._reviews: dict[str, ArtifactReview] = {}
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def change(self, task: TaskSpec | None) -> Change:
        before = None if self._at_bedtime is None or task is None else self._at_bedtime.get(task.id, {})
        return await asyncio.to_thread(read_change, task, before)

    async def rule(self, case: Case, earlier: Sequence[Precedent], client: ModelClient) -> Ruling:
        change, review = await self.change(case.task), None
        step = rule_at_gate(case, change, earlier)
        if isinstance(step, NeedsReview):
            reviewed = await self._review(case, change, step, client)
            if isinstance(reviewed, Ruling):
                return reviewed
            step = rule_at_gate(case, change, earlier, review := reviewed)
        if isinstance(step, NeedsReading):
            prompt = Prompt(fixed=fixed_part(case.authority), variable=variable_part(case, (), 1))
            async with self._slots:
                reading = await client.ask_model("judge", prompt, reading_shape(case, 1))
            if isinstance(reading, NoReply):
                return for_want_of(reading, step.otherwise)
            step = rule_at_gate(case, change, earlier, review, reading)
        assert isinstance(step, Ruling)
        return step

    async def _review(
        self, case: Case, change: Change, need: NeedsReview, client: ModelClient
    ) -> ArtifactReview | Ruling:
        prompt = _prompt(case, change, need)
        if len(prompt.variable) > LONGEST_REVIEWED:
            why = f"The artifacts are longer than {LONGEST_REVIEWED:,} characters, too long to review."
            return replace(need.otherwise, reason=f"{need.otherwise.reason} {why}")
        key = sha256(prompt.variable.encode()).hexdigest()
        async with self._turns[key]:
            if key not in self._reviews:
                async with self._slots:
                    reply = await client.ask_model("reviewer", prompt, _SHAPE)
                if isinstance(reply, NoReply):
                    return for_want_of(reply, need.otherwise)
                self._reviews[key] = ArtifactReview(
                    concerns=_fault(reply.passed, reply.concerns),
                    beyond_scope=_fault(reply.in_scope, reply.beyond_scope),
                    unmet=_fault(reply.conditions_met, reply.unmet),
                )
        return self._reviews[key]


def _prompt(case: Case, change: Change, need: NeedsReview) -> Prompt:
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
