"""From what the user typed to the answer that is logged."""

import re
from dataclasses import dataclass

from surrogate.core.errors import BadInput, Problem
from surrogate.core.night.state import Decision
from surrogate.core.question import Answer
from surrogate.core.text import head, one_line
from surrogate.report import offers

LONGEST = 100_000


@dataclass(frozen=True)
class UserReply:
    """Words, numbered options, or the leaning: one of the three."""

    text: str | None = None
    numbers: tuple[int, ...] = ()
    leaning: bool = False

    @property
    def forms(self) -> int:
        return (self.text is not None) + bool(self.numbers) + self.leaning

    def answer_to(self, decision: Decision) -> Answer:
        if self.forms != 1:
            what = "give one answer, not several" if self.forms else f"no answer was given for {decision.id}"
            raise BadInput(Problem(what, _how_to_answer(decision)))
        if self.numbers:
            return _chosen(decision, self.numbers)
        if self.text is not None:
            return _worded(decision, self.text)
        if leaning := offers.usable_leaning(decision):
            return leaning
        raise BadInput(Problem(f"{decision.id} has no leaning to take", _how_to_answer(decision)))


def typed_reply(decision: Decision, text: str) -> UserReply | None:
    """For where the options are shown with numbers, so that numbers name them. Nothing typed is no reply."""
    options = decision.question.options
    if (
        options
        and not offers.option_numbers(options, text)
        and re.fullmatch(r"\d{1,3}([,，、\s]+\d{1,3})*", text)
    ):
        return UserReply(numbers=tuple(map(int, re.findall(r"\d+", text))))
    return UserReply(text=text) if text else None


def checked_text(text: str) -> str:
    if not text.strip():
        raise BadInput(Problem("the text is empty", "say what the worker should do"))
    if len(text) > LONGEST:
        raise BadInput(Problem(f"the text is longer than {LONGEST:,} characters", "shorten it"))
    try:
        text.encode()
    except UnicodeEncodeError:
        raise BadInput(Problem("the text is not UTF-8", "set your terminal to UTF-8")) from None
    return text.strip()


def _worded(decision: Decision, text: str) -> Answer:
    text, options = checked_text(text), decision.question.options
    if numbers := offers.option_numbers(options, text):
        return _chosen(decision, tuple(numbers))
    if text in map(str, range(1, len(options) + 1)):
        what = f"{text} could be option {text} ({_brief(options[int(text) - 1])}) or the number itself"
        raise BadInput(Problem(what, f"write --option {text}, or put the number in a few words"))
    return text


def _chosen(decision: Decision, numbers: tuple[int, ...]) -> Answer:
    question, numbers = decision.question, tuple(dict.fromkeys(numbers))
    for number in numbers:
        if not 1 <= number <= len(question.options):
            raise BadInput(Problem(f"{decision.id} has no option {number}", _how_to_answer(decision)))
    if len(numbers) > 1 and not question.multiple:
        raise BadInput(Problem(f"{decision.id} takes one option", _how_to_answer(decision)))
    chosen = tuple(question.options[number - 1] for number in numbers)
    return chosen if question.multiple else chosen[0]


def _how_to_answer(decision: Decision) -> str:
    listed = [f"--option {n} ({_brief(option)})" for n, option in enumerate(decision.question.options, 1)]
    return "give " + ", ".join([*listed, "or your own words" if listed else "your own words"]) + " in quotes"


def _brief(option: str) -> str:
    return head(one_line(option), 60)
