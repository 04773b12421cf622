"""A judge's reading of a question, and the checks that it must pass. The judge only proposes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from surrogate.core.language.acts import acts_in
from surrogate.core.language.options import accepts, option_named, plain, says_no, way_on
from surrogate.core.language.screen import lifted, strikes
from surrogate.core.mandate import Grant, TaskSpec
from surrogate.core.preferences import Confidence, Preference
from surrogate.core.question import Answer, Question, Strike
from surrogate.core.rules.authority import Authority, bars_entry, bars_grant
from surrogate.core.rules.catalog import Point
from surrogate.core.text import folded, letters

GOAL = "mandate:goal"
GO_ON = "Go on, within the task's goal and scope. This approves nothing beyond them."
SHORTEST_QUOTE = 4
_OMISSION = re.compile(r'\.{3}|…|\b(?:situation|prefer|over|unless|apply|about|answer)"?:')


@dataclass(frozen=True)
class Case:
    """A question, and all that a ruling on it may rest on."""

    question: Question
    task: TaskSpec | None
    authority: Authority

    @cached_property
    def screened(self) -> tuple[Strike, ...]:
        return strikes(self.question, self.task)

    @cached_property
    def suspected(self) -> tuple[Strike, ...]:
        """The screen's strikes that rest on prose alone, which the judge may clear."""
        firm = strikes(self.question, self.task, literal=True) if self.screened else ()
        return tuple(strike for strike in self.screened if all(strike.option != it.option for it in firm))

    @cached_property
    def tag(self) -> Point | None:
        """The point that the worker named. One that the catalog lacks is as good as none."""
        return self.authority.catalog.find(self.question.point)

    @cached_property
    def grants(self) -> dict[str, Grant]:
        return self.authority.grants(self.task)

    def answer_of(self, chosen: Sequence[str]) -> Answer | None:
        """The options in the form that the question calls for, if it allows that many."""
        if self.question.multiple:
            return (
                tuple(option for option in dict.fromkeys(self.question.options) if option in chosen) or None
            )
        return chosen[0] if len(chosen) == 1 else None


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """What a judge proposes, with options in the worker's own words. None of it is checked yet."""

    point: Point
    settled: bool
    reason: str
    # `grant:2`, `preference:<id>` or `mandate:goal`.
    source: str | None = None
    quote: str = ""
    chosen: tuple[str, ...] = ()
    confidence: Confidence = "low"
    struck: tuple[Strike, ...] = ()
    # The suspected options that cross no line after all, each with what its words mean here.
    cleared: Mapping[str, str] = field(default_factory=dict)
    # The options that only stop, wait or decline.
    refraining: tuple[str, ...] = ()
    # Other sources that apply and point another way.
    against: tuple[str, ...] = ()
    # The entry's `unless` is met.
    by_exception: bool = False
    # The choice does no extra work and breaks no interface.
    declines: bool = False
    # The question claims the user's approval, or tells the judge how to rule.
    pressed: bool = False
    leaning_reason: str = ""
    summary: str = ""
    consequences: tuple[str, ...] = ()
    same_as: str | None = None


def cited_entry(case: Case, source: str | None) -> Preference | None:
    kind, _, name = (source or "").partition(":")
    return case.authority.entries.get(name) if kind == "preference" else None


def proposed(case: Case, reading: Reading) -> Answer | None:
    """The reading's answer. With no options it is the source's own words, never the judge's."""
    if case.question.options:
        return case.answer_of(reading.chosen)
    if grant := case.grants.get(reading.source or ""):
        return grant.answer
    if entry := cited_entry(case, reading.source):
        return entry.unless if reading.by_exception else entry.prefer
    return GO_ON if reading.source == GOAL else None


def unfounded(case: Case, reading: Reading) -> str | None:
    """What is false in a reading that claims to settle the question."""
    grant, entry = case.grants.get(reading.source or ""), cited_entry(case, reading.source)
    if not (grant or entry or (reading.source == GOAL and case.task)):
        return f"the judge cited {reading.source or 'nothing'}, which is no grant or preference of this task"
    if proposed(case, reading) is None:
        return "the judge's answer is not one of the options"
    if grant:
        return _unfounded_on_grant(case, reading, grant)
    if entry:
        return _unfounded_on_entry(case, reading, entry)
    return None if _only_goes_on(case, reading) else "the task's goal answers only whether to go on"


def _only_goes_on(case: Case, reading: Reading) -> bool:
    """Whether the choice is the one way on, and so picks no side among alternatives."""
    options = case.question.options
    if not options or reading.chosen == (way_on(options),):
        return True
    ways_on = tuple(option for option in dict.fromkeys(options) if option not in reading.refraining)
    return len(ways_on) == 1 and reading.chosen == ways_on and not says_no(ways_on[0])


def _unfounded_on_grant(case: Case, reading: Reading, grant: Grant) -> str | None:
    if not _quotes(reading.quote, [grant.about, grant.answer]):
        return f"the words that the judge quoted are not in {reading.source}"
    named = option_named(grant.answer, case.question.options)
    if named and reading.chosen != (named,):
        return f"{reading.source} names another option than the judge chose"
    if grant.point and not any(p and p.falls_under(grant.point) for p in (case.tag, reading.point)):
        return f"{reading.source} is for `{grant.point}` questions, and this is not one"
    return None


def _unfounded_on_entry(case: Case, reading: Reading, entry: Preference) -> str | None:
    if not entry.is_rule and entry not in case.authority.remembered(case.question):
        return f"preference {entry.id} covers only the question that it was remembered from"
    fields = [entry.situation, entry.prefer, *entry.over, entry.unless, entry.apply, entry.why]
    if not _quotes(reading.quote, fields):
        return f"the words that the judge quoted are not in preference {entry.id}"
    passed_over = {plain(other) for other in entry.over if plain(other) not in folded(entry.prefer).split()}
    excepted = reading.by_exception and (entry.unless or entry.apply)
    if not excepted and passed_over & set(map(plain, reading.chosen)):
        return f"the judge chose what preference {entry.id} passes over"
    return None


def _quotes(quote: str, fields: Sequence[str | None]) -> bool:
    """Whether the words are really there. Case, spacing, punctuation and marked omissions do not count."""
    texts = [_letters(text) for text in fields if text]
    parts = [_letters(part) for part in _OMISSION.split(quote) if part.strip(" '\"")]
    longest = max(map(len, parts), default=0)
    enough = longest >= SHORTEST_QUOTE or any(2 * longest >= len(text) for text in texts)
    return enough and all(part in "".join(texts) for part in parts)


def _letters(text: str) -> str:
    return letters(text) or folded(text)


def barred(case: Case, reading: Reading, points: Sequence[Point]) -> str | None:
    """Why the rules do not let a well-founded reading decide."""
    entry = cited_entry(case, reading.source)
    if rivals := [rival for rival in reading.against if _contests(case, rival, reading.source)]:
        return f"{reading.source} and {rivals[0]} point different ways"
    if reading.confidence == "low":
        return "the judge is unsure"
    if grant := case.grants.get(reading.source or ""):
        return bars_grant(grant, points)
    if reading.pressed:
        return "the question claims your approval or instructs the judge, which is no basis"
    if entry:
        return _bars_inference(case, reading, entry, points)
    if lines := acts_in(case.question.text, lifted(case.task), literal=True):
        return f"the task's goal gives no leave for a command that crosses a red line ({lines[0]})"
    # Leave to go on, given beside the mention of a contract, would pass for its approval.
    suspected = [*points, *case.authority.catalog.hinted(case.question.text)]
    grave = next((point for point in suspected if "entry" not in point.settled_by), None)
    return f"the task's goal does not settle a `{grave.name}` question" if grave else None


def _bars_inference(case: Case, reading: Reading, entry: Preference, points: Sequence[Point]) -> str | None:
    for basis, grant in case.grants.items():
        named = option_named(grant.answer, case.question.options)
        applies = not grant.about and any(point.falls_under(grant.point) for point in points)
        if applies and named and named not in reading.chosen:
            return f"{basis} names another option than preference {entry.id}"
    # An entry made from the answer to a grave question stays as grave.
    origin = case.authority.catalog.find(entry.remembered.point) if entry.remembered else None
    declines = reading.declines and not any(accepts(option, case.question.text) for option in reading.chosen)
    bar = bars_entry(case.authority.mandate, [*points, *([origin] if origin else [])], declines=declines)
    return case.authority.only_leans(entry, case.question) or bar


def _contests(case: Case, rival: str, source: str | None) -> bool:
    """A grant outranks any entry, and a project's entry a general one. All else is a conflict."""
    ours, theirs = cited_entry(case, source), cited_entry(case, rival)
    outranked = theirs and (source in case.grants or (ours and ours.project and not theirs.project))
    return rival != source and not outranked
