"""Checks that code makes on a rule that a model has worded, before any critic or user sees it."""

import re
from collections.abc import Iterable, Sequence

from surrogate.core.language.acts import acts_in
from surrogate.core.language.options import says_no, says_yes
from surrogate.core.language.rule_wording import is_about_authority
from surrogate.core.question import spoken
from surrogate.core.secrets import MASK, mask
from surrogate.core.text import folded, one_line
from surrogate.learning.signals import Signal, choices

LONGEST_FIELD = 300
# So many words in a row are a copy, not a coincidence.
COPIED_RUN = 5

_WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\W_\u4e00-\u9fff]+")


def words(text: str) -> list[str]:
    return _WORD.findall(folded(text))


def likeness(one: str, other: str) -> float:
    ours, theirs = set(words(one)), set(words(other))
    return len(ours & theirs) / (len(ours | theirs) or 1)


def tidy(text: str | None) -> str:
    return mask(one_line(text or ""))


def fault_in(situation: str, rulings: Sequence[str], signals: Iterable[Signal]) -> str | None:
    """Why the wording cannot be kept. `rulings` are the fields that say what to do."""
    for text in (situation, *rulings):
        if len(text) > LONGEST_FIELD:
            return "it is too long for a rule"
        if MASK in text:
            return "it holds a secret"
        if is_about_authority(text):
            return "it is about who may decide, not about how you decide"
    if lines := acts_in("\n".join(rulings)):
        return f"it would cross the red line `{lines[0]}`"
    theirs, users = set(), set()
    for signal in signals:
        answer = spoken(signal.answer)
        # A bare yes or no takes its meaning from the sentence that asked.
        users |= _runs(answer) | (
            _runs(signal.evidence.asked) if says_yes(answer) or says_no(answer) else set()
        )
        if question := signal.question:
            passed_over = [option for option in question.options if option not in choices(signal.answer)]
            theirs |= {
                run for text in (question.text, *passed_over, *question.details) for run in _runs(text)
            }
    if any(_runs(text) & (theirs - users) for text in rulings):
        return "it takes its words from the agent's question, not from your answer"
    return None


def _runs(text: str) -> set[tuple[str, ...]]:
    found = words(text)
    return {tuple(found[start : start + COPIED_RUN]) for start in range(len(found) - COPIED_RUN + 1)}
