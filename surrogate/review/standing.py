"""How an unasked decision stands with what the user has said: it `follows`, goes `against`, or is `open`."""

from dataclasses import dataclass, field, replace

from surrogate.core.question import Precedent, Question, spoken
from surrogate.core.rules.authority import Authority
from surrogate.core.rules.intent import Intent
from surrogate.core.secrets import mask
from surrogate.core.text import folded
from surrogate.core.work import ModelCall, UnaskedDecision
from surrogate.review.reply import ListedDecision
from surrogate.review.submission import Submission
from surrogate.ruling.ruler import Ruler


@dataclass(frozen=True)
class Standings:
    """Rules on the decisions of one piece of work."""

    work: Submission
    authority: Authority
    intent: Intent
    ruler: Ruler
    calls: list[ModelCall]
    # Decisions that may go against the user, on which the judge could not be had.
    doubts: list[str] = field(default_factory=list)

    async def of(self, found: UnaskedDecision, listed: ListedDecision) -> UnaskedDecision | None:
        """The decision with its standing, or None if the work keeps to a ruling of its own task."""
        source = (listed.source or "").strip("` ")
        if ruling := self._own_ruling(found, source):
            wanted = spoken(ruling.answer or "")
            # The user had it changed, and the very same line and choice are still there.
            unchanged = any(_choice(old) == _choice(found) for old in self.work.earlier)
            differs = listed.agrees is False if source == f"ruling:{ruling.id}" else unchanged
            goes_against = differs and folded(found.chosen) != folded(wanted)
            return _against(found, f"ruling:{ruling.id}", wanted) if goes_against else None
        for old in self.work.earlier:
            if (old.standing, old.basis, old.file, old.quote) == (
                "follows",
                source,
                found.file,
                found.quote,
            ) and listed.agrees:
                return replace(found, standing="follows", basis=old.basis, wanted=found.chosen)
        question = Question(text=found.question, options=found.options, point=found.point)
        return await self._ruled(found, question, listed) if self._may_be_settled(question, source) else found

    def _own_ruling(self, found: UnaskedDecision, source: str) -> Precedent | None:
        """The ruling that the reviewer cites, or else one on the same question or the same line of code."""
        same = {
            folded(old.question)
            for old in (found, *self.work.earlier)
            if (old.file, old.quote, old.point) == (found.file, found.quote, found.point)
        }
        answered = [ruling for ruling in reversed(self.work.rulings) if ruling.answer is not None]
        cited = (ruling for ruling in answered if source == f"ruling:{ruling.id}")
        return next(cited, None) or next((r for r in answered if folded(r.question.text) in same), None)

    def _may_be_settled(self, question: Question, source: str) -> bool:
        """A ruling costs calls, so one is sought only where it could give an answer."""
        catalog, entry = (
            self.authority.catalog,
            self.authority.entries.get(source.removeprefix("preference:")),
        )
        point = catalog.find(question.point)
        return bool(
            source in self.intent.grants
            or (entry and not self.authority.only_leans(entry, question))
            # The reviewer was not shown the whole library.
            or self.intent.left_out
            or self.authority.remembered(question)
            or any(
                point and not g.about and catalog.find(g.point) == point for g in self.intent.grants.values()
            )
        )

    async def _ruled(
        self, found: UnaskedDecision, question: Question, listed: ListedDecision
    ) -> UnaskedDecision:
        work = self.work
        spec = replace(work.spec, goal=mask(work.spec.goal, work.secrets))
        standing, calls = await self.ruler.standing(question, found.chosen, spec, lambda: work.precedents)
        ruling = standing.ruling
        self.calls.extend(calls)
        if ruling.outage and listed.agrees is False:
            self.doubts.append(
                f'"{found.chosen}" may go against {listed.source}, and the judge could not be had.'
            )
        if standing.standing == "against":
            return _against(found, standing.basis, spoken(ruling.answer or ""))
        wanted = found.chosen if standing.standing == "follows" else None
        return replace(found, standing=standing.standing, basis=standing.basis, wanted=wanted)


def _choice(decision: UnaskedDecision) -> tuple[str, str, str]:
    return decision.file, decision.quote, folded(decision.chosen)


def _against(found: UnaskedDecision, basis: str | None, wanted: str) -> UnaskedDecision:
    options = tuple(dict.fromkeys((*found.options, wanted)))
    return replace(found, standing="against", basis=basis, wanted=wanted, options=options)
