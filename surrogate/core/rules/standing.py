"""How a decision that the work has already made stands with what the user has said."""

from dataclasses import dataclass, replace
from typing import Literal

from surrogate.core.language.options import option_named
from surrogate.core.question import Question, Ruling
from surrogate.core.rules.reading import GOAL


@dataclass(frozen=True, slots=True)
class Standing:
    standing: Literal["follows", "against", "open"]
    # The grant or entry that it follows or goes against.
    basis: str | None
    # What the question would have got if it had been asked.
    ruling: Ruling


def as_asked(question: Question, chosen: str) -> Question:
    """The question with what was built among its options."""
    if option_named(chosen, question.options):
        return question
    return replace(question, options=(*question.options, chosen))


def standing_of(question: Question, chosen: str, ruling: Ruling) -> Standing:
    """Only an answer counts. A leaning is none, so a suspended or doubtful entry leaves a decision open."""
    if ruling.answer is None or ruling.basis == GOAL:
        return Standing("open", None, ruling)
    follows = ruling.answer == option_named(chosen, question.options)
    return Standing("follows" if follows else "against", ruling.basis, ruling)
