"""Learning's calls to a model: wording a rule, and criticising a change."""

import asyncio
import json
from collections.abc import Sequence
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator

from surrogate.agents.asking import ModelClient, NoReply, Role
from surrogate.agents.model import Prompt
from surrogate.core.language.options import unmarked
from surrogate.core.preferences import Confidence, Preference
from surrogate.core.question import spoken
from surrogate.core.secrets import mask
from surrogate.core.text import folded, head, printable, tail
from surrogate.learning.signals import Signal
from surrogate.report.templating import render
from surrogate.store.overlay import Change, Evidence

LONGEST_CONTEXT = 1500
CALLS_AT_ONCE = 4

Reply = TypeVar("Reply", bound=BaseModel)
lowered = BeforeValidator(lambda value: folded(value) if isinstance(value, str) else value)


class NoAdvice(Exception):
    """The model failed, or its reply is not what was asked for."""


class Criticism(BaseModel):
    reason: str
    supported_by: list[int]
    verdict: Annotated[Literal["accept", "park", "reject"], lowered]
    confidence: Annotated[Confidence, lowered]


class Adviser:
    """Learning's prompts, put to a model a few at a time."""

    def __init__(self, client: ModelClient, role: Role) -> None:
        self.client, self._role = client, role
        self._slots = asyncio.Semaphore(CALLS_AT_ONCE)

    async def ask(self, template: str, case: object, shape: type[Reply], **fixed: object) -> Reply:
        prompt = Prompt(
            fixed=printable(mask(render(template, **fixed))),
            variable=printable(mask(render("judge-case.md.j2", case=as_json(case)))),
        )
        async with self._slots:
            reply = await self.client.ask_model(self._role, prompt, shape)
        if isinstance(reply, NoReply):
            raise NoAdvice(reply.reason)
        return reply

    async def criticise(
        self,
        action: Change,
        before: Preference | None,
        after: Preference | None,
        evidence: Sequence[Evidence],
        others: Sequence[Preference] = (),
    ) -> Criticism:
        """The critic sees neither the proposer's reasons nor a worker's background text."""
        occasions = list(dict.fromkeys(item.occasion for item in evidence))
        case = {
            "action": action,
            "before": before and shown_entry(before),
            "after": after and shown_entry(after),
            "evidence": [
                filled(number=n, occasion=occasions.index(e.occasion) + 1, agent_asked=e.asked, user=e.said)
                for n, e in enumerate(evidence, 1)
            ],
            "other_entries": [shown_entry(entry) for entry in others],
        }
        return await self.ask("learn-critic.md.j2", filled(**case), Criticism)


def shown_entry(entry: Preference) -> dict[str, object]:
    fields = ("situation", "prefer", "over", "unless", "apply", "confidence")
    return filled(**{name: getattr(entry, name) for name in fields})


def shown_signal(signal: Signal) -> dict[str, object]:
    question = signal.question
    return filled(
        agent_asked=question and tail(question.text, LONGEST_CONTEXT),
        agent_offered=question and [head(unmarked(option), 200) for option in question.options[:10]],
        user=head(unmarked(spoken(signal.answer)), LONGEST_CONTEXT),
    )


def filled(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}


def as_json(value: object) -> str:
    """One line, so that nobody's words can pass for a heading of the prompt."""
    return json.dumps(value, ensure_ascii=False)
