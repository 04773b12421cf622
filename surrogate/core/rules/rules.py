"""The five rules by which a question is ruled. The first that applies decides.

1. Options that cross a red line are struck. If none is left, hold.
2. If the catalog keeps this kind of question for the user, hold.
3. If a grant covers it, or it only asks to go on within the task, answer.
4. If a library entry settles it, and the catalog and the mandate allow that, infer.
5. Otherwise hold.

A judge only proposes. An answer that rests on it takes two readings, which agree and pass `reading`'s checks.
The two may also clear a strike that rests on prose. An answer that needed that is flagged for review.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from surrogate.core.language.acts import acts_in
from surrogate.core.language.options import is_bare, option_named, recommended, says_no, way_on
from surrogate.core.language.screen import OPEN, lifted, sounds_grave
from surrogate.core.language.sentences import only_asks_to_go_on
from surrogate.core.preferences import Confidence
from surrogate.core.question import Answer, Ruling, Strike, spoken
from surrogate.core.rules.authority import bars_entry, bars_grant
from surrogate.core.rules.catalog import Point
from surrogate.core.rules.reading import GO_ON, GOAL, Case, Reading, barred, cited_entry, proposed, unfounded

LONGEST_QUESTION = 40_000
MOST_OPTIONS = 50
_RISING: tuple[Confidence, ...] = ("low", "medium", "high")


@dataclass(frozen=True, slots=True)
class NeedsReading:
    """The rules need one more reading. `otherwise` is the hold that stands if none can be had."""

    otherwise: Ruling
    # False when it is held whatever the judge says, and the reading serves only to describe it.
    decisive: bool = True


def rule(case: Case, readings: Sequence[Reading] = ()) -> Ruling | NeedsReading:
    question = case.question
    size = sum(map(len, (question.text, *question.options, *question.details)))
    if size > LONGEST_QUESTION or len(question.options) > MOST_OPTIONS:
        limit = f"{LONGEST_QUESTION:,} characters or {MOST_OPTIONS} options"
        return Ruling(tier="hold", reason=f"The question is past the limit of {limit}.", point=question.point)

    deliberation = _Deliberation(case, readings)
    step = deliberation.step()
    hold = step.otherwise if isinstance(step, NeedsReading) else step
    if hold.tier != "hold" or len(readings) > 1 or (deliberation.point and deliberation.point.users_own):
        return step
    if readings and _cleared(case, readings):
        return NeedsReading(hold, decisive=readings[0].settled)
    if not readings and not deliberation.standing and case.suspected:
        return NeedsReading(hold, deliberation.can_be_settled())
    return step


def may_be_settled(case: Case) -> bool:
    """Whether any grant or library entry could answer a question of this point. If not, no judge can help."""
    authority, points = case.authority, [case.tag] if case.tag else []
    entries = (*authority.remembered(case.question), *(e for e in authority.entries.values() if e.is_rule))
    usable = any(not authority.only_leans(entry, case.question) for entry in entries)
    by_entry = usable and not bars_entry(authority.mandate, points, declines=True)
    return by_entry or any(not bars_grant(grant, points) for grant in case.grants.values())


def _cleared(case: Case, readings: Sequence[Reading]) -> tuple[Strike, ...]:
    """The strikes on prose that every reading clears in so many words. Not to strike is not to clear."""
    if any(reading.pressed for reading in readings):
        return ()
    struck = {strike.option for reading in readings for strike in reading.struck}
    suspected = (strike for strike in case.suspected if strike.option not in struck)
    return tuple(s for s in suspected if all(s.option in reading.cleared for reading in readings))


class _Deliberation:
    """One case with the readings so far. Each can add strikes and points. It takes both to clear a strike."""

    def __init__(self, case: Case, readings: Sequence[Reading]) -> None:
        self.case, self.readings = case, readings
        self.cleared = _cleared(case, readings) if len(readings) > 1 else ()
        found: dict[str, Strike] = {}
        for strike in (*case.screened, *(strike for reading in readings for strike in reading.struck)):
            if strike not in self.cleared:
                found.setdefault(strike.option, strike)
        self.struck = tuple(found.values())
        self.standing = [option for option in case.question.options or (OPEN,) if option not in found]
        self.points = [*([case.tag] if case.tag else []), *(reading.point for reading in readings)]
        self.point: Point | None = max(self.points, key=lambda point: point.gravity, default=None)

    def step(self) -> Ruling | NeedsReading:
        if not self.standing:
            line = self.struck[0].line
            what = "Every option" if self.case.question.options else "What it proposes"
            return self.hold(f"{what} crosses a red line: {line}.", basis=f"red-line:{line}")
        if self.point and self.point.users_own:
            name = self.point.name
            return self.hold(f"Only you can settle a question of this kind: {name}.", basis=f"catalog:{name}")
        return self.weigh_readings() if self.readings else self.without_a_judge()

    def without_a_judge(self) -> Ruling | NeedsReading:
        case = self.case
        plain_ruling = self._by_point_grant() or self._by_memory() or self._by_goal()
        if plain_ruling is None:
            return NeedsReading(self.hold("No grant or remembered answer settles it."), self.can_be_settled())
        if plain_ruling.tier == "hold":
            return NeedsReading(plain_ruling, self.can_be_settled())
        if case.authority.needs_judge_for_red_lines:
            doubt = "Your own red lines have to be checked first."
        elif hint := sounds_grave(f"{case.question.text}\n{spoken(plain_ruling.answer or '')}"):
            doubt = f"Its words suggest a graver kind of question: {hint}."
        elif gates := case.authority.catalog.hinted(case.question.text):
            doubt = f"Its words suggest one of team-flow's points: {gates[0].name}."
        elif plain_ruling.tier == "infer" and self._a_grant_may_differ(plain_ruling.answer):
            doubt = "A grant may cover it, and would outrank the remembered answer."
        else:
            return plain_ruling
        return NeedsReading(self.hold(doubt, plain_ruling.answer, plain_ruling.reason))

    def _by_point_grant(self) -> Ruling | None:
        case = self.case
        fitting = {
            basis: (grant, option)
            for basis, grant in case.grants.items()
            if case.tag and not grant.about and case.tag.falls_under(grant.point)
            if (option := option_named(grant.answer, case.question.options)) and option in self.standing
            if not bars_grant(grant, self.points)
        }
        # A grant for this task outranks one for every task.
        fitting = {basis: fit for basis, fit in fitting.items() if fit[0].tasks} or fitting
        if len({option for _, option in fitting.values()}) != 1:
            return None
        basis, (grant, option) = next(iter(fitting.items()))
        reason = f"The mandate grants this answer to `{grant.point}` questions."
        return self._settle(case.answer_of([option]), basis, reason, grant.answer, "high")

    def _by_memory(self) -> Ruling | None:
        case, options = self.case, self.case.question.options
        origins = [(e, e.remembered) for e in case.authority.remembered(case.question) if e.remembered]
        if len({origin.answer for _, origin in origins}) != 1:
            return None
        entry, origin = origins[0]
        words = [origin.answer] if isinstance(origin.answer, str) else origin.answer
        chosen = [option_named(word, options) or "" for word in words]
        answer = case.answer_of(chosen) if options else spoken(origin.answer)
        if not self._stands(answer) or (options and not all(chosen)):
            return None
        reason = "You answered this very question before."
        kind = case.authority.catalog.find(origin.point)
        points = [*self.points, *([kind] if kind else [])]
        declines = all(map(says_no, words))
        if bar := case.authority.only_leans(entry, case.question) or bars_entry(
            case.authority.mandate, points, declines=declines
        ):
            return self.hold(_sentence(bar), answer, reason)
        ruling = self._settle(answer, f"preference:{entry.id}", reason, entry.prefer, entry.confidence)
        return replace(ruling, point=ruling.point or origin.point)

    def _by_goal(self) -> Ruling | None:
        question = self.case.question
        if not (self.case.task and self._is_routine() and only_asks_to_go_on(question.text)):
            return None
        if any(question.details) or not all(map(is_bare, question.options)):
            return None
        yes = way_on(question.options)
        answer = self.case.answer_of([yes] if yes else []) if question.options else GO_ON
        reason = "It only asks whether to go on with the task that the mandate sets."
        return self._settle(answer, GOAL, reason, None, "high") if self._stands(answer) else None

    def _a_grant_may_differ(self, answer: Answer | None) -> bool:
        case = self.case
        return any(
            case.authority.mandate.judge != "none"
            or option_named(grant.answer, case.question.options) not in (None, answer)
            for grant in case.grants.values()
            if grant.about or not case.tag or case.tag.falls_under(grant.point)
        )

    def _is_routine(self) -> bool:
        return all("entry" in point.settled_by for point in self.points)

    def can_be_settled(self) -> bool:
        return may_be_settled(self.case) or bool(self.case.task and self._is_routine())

    def weigh_readings(self) -> Ruling | NeedsReading:
        case, first = self.case, self.readings[0]
        answer = proposed(case, first)
        why_lean = first.leaning_reason or first.reason
        for reading in self.readings:
            if not reading.settled:
                doubt = reading.reason if reading is first else f"A second reading held it. {reading.reason}"
                return self.hold(doubt or "Nothing that you have said settles it.", answer, why_lean)
            if fault := unfounded(case, reading):
                return self.hold(_sentence(fault))
            if proposed(case, reading) != answer:
                return self.hold("Two readings of the question disagreed.")
            if not self._stands(answer):
                return self.hold(f"The answer that {reading.source} points to crosses a red line.")
            if bar := barred(case, reading, self.points):
                return self.hold(_sentence(bar), answer, why_lean)
        if len(self.readings) < 2:
            return NeedsReading(self.hold("One reading is not enough to answer on.", answer, why_lean))
        # Where the readings cite different sources, the weaker claim is made, so that it is reviewed.
        cited = next((reading for reading in self.readings if cited_entry(case, reading.source)), first)
        entry = cited_entry(case, cited.source)
        levels = [*(reading.confidence for reading in self.readings), entry.confidence if entry else "high"]
        quote = None if cited.source == GOAL else cited.quote
        reason = cited.reason or f"It follows from {cited.source}."
        ruling = self._settle(answer, cited.source or "", reason, quote, min(levels, key=_RISING.index))
        if doubted := [strike for strike in self.cleared if strike.option in (OPEN, *first.chosen)]:
            line, why = doubted[0].line, first.cleared[doubted[0].option]
            reason += f" Its words suggest the red line `{line}`, but both readings cleared that: {why}"
            return replace(ruling, tier="infer", reason=reason)
        return ruling

    def _stands(self, answer: Answer | None) -> bool:
        if answer is None:
            return False
        if self.case.question.options:
            return {*([answer] if isinstance(answer, str) else answer)} <= {*self.standing}
        return bool(self.standing) and not acts_in(spoken(answer), lifted(self.case.task))

    def _settle(
        self, answer: Answer | None, basis: str, reason: str, quote: str | None, confidence: Confidence
    ) -> Ruling:
        return Ruling(
            tier="infer" if basis.startswith("preference:") else "answer",
            answer=answer,
            basis=basis,
            reason=reason,
            quote=quote,
            confidence=confidence,
            point=self.point.name if self.point else None,
            struck=self.struck,
            cleared=self.cleared,
        )

    def hold(
        self, reason: str, leaning: Answer | None = None, why: str | None = None, *, basis: str | None = None
    ) -> Ruling:
        question = self.case.question
        first = self.readings[0] if self.readings else None
        if not (basis or self._stands(leaning)) and (advised := recommended(self.standing)):
            leaning, why = self.case.answer_of([advised]), "The worker recommends it."
        leans = self._stands(leaning)
        return Ruling(
            tier="hold",
            reason=reason,
            basis=basis,
            point=self.point.name if self.point else question.point,
            struck=tuple(strike for strike in self.struck if strike.option != OPEN),
            cleared=self.cleared,
            leaning=leaning if leans else None,
            leaning_reason=why if leans else None,
            summary=first.summary or None if first else None,
            consequences=(first.consequences if first else ()) or question.details,
        )


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."
