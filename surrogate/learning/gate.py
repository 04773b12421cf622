"""The gate: the user's past answers, ruled again with a change in place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from surrogate.agents.model import Model
from surrogate.core.mandate import Mandate
from surrogate.core.preferences import Library
from surrogate.core.question import spoken
from surrogate.core.text import head, one_line
from surrogate.core.work import Cost
from surrogate.learning.notebook import Proposal, State
from surrogate.learning.wording import likeness
from surrogate.ruling.cases import KnownCase
from surrogate.ruling.rehearsal import Score, rehearse
from surrogate.ruling.ruler import Ruler
from surrogate.store.overlay import key_of

# Each costs up to two calls to the judge, for every proposal.
MOST_JUDGED = 30


@dataclass
class Gate:
    mandate: Mandate
    model: Model | None
    cases: Sequence[KnownCase]
    cost: Cost

    async def verdict(self, library: Library, proposal: Proposal) -> tuple[State, str]:
        """The change is made only in memory. A judge that fails lets nothing through."""
        entries = {key_of(entry): entry for entry in library.entries} | {proposal.key: proposal.after}
        changed = replace(library, entries=tuple(filter(None, entries.values())))
        cases = self._touched_by(proposal)
        after = await self._score(cases, changed)
        before = await self._score([result.case for result in after.marked("wrong")], library)
        if after.outages or before.outages:
            return "new", "The judge failed while your past answers were replayed."
        if spoiled := [result.case for result in before.results if result.mark != "wrong"]:
            case = spoiled[0]
            yours = (
                f"your answer was {head(spoken(case.expect), 80)}" if case.expect else "you overturned that"
            )
            return "refused", one_line(f"With it, {case.id} would be answered wrongly: {yours}.")
        return "waiting", f"Past answers replayed: {len(cases)}. None turned wrong."

    def _touched_by(self, proposal: Proposal) -> list[KnownCase]:
        """The cases in the entry's project. With a judge to pay, its evidence and the nearest in wording."""
        project = proposal.key[0]
        cases = [case for case in self.cases if project in (None, case.task and case.task.project)]
        cited = {item.id for item in proposal.evidence}
        entries = filter(None, (proposal.before, proposal.after))
        about = " ".join(
            [
                *(f"{e.situation} {e.prefer} {e.unless or ''}" for e in entries),
                *(e.asked for e in proposal.evidence),
            ]
        )

        def nearness(case: KnownCase) -> tuple[bool, float]:
            return case.id in cited, likeness(about, " ".join((case.question.text, *case.question.options)))

        return sorted(cases, key=nearness, reverse=True)[:MOST_JUDGED] if self.model else cases

    async def _score(self, cases: Sequence[KnownCase], library: Library) -> Score:
        ruler = Ruler(self.mandate, library, self.model)
        score = await rehearse(cases, lambda case: ruler)
        self.cost += score.cost
        return score
