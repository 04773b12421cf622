"""Ruling on known cases, and scoring the rulings."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from surrogate.core.question import Answer, Ruling
from surrogate.core.work import Cost
from surrogate.ruling.cases import KnownCase
from surrogate.ruling.ruler import CALLS_AT_ONCE, Ruler

# `held` is a hold where none was amiss, `missed` one where an answer was due.
Mark = Literal["right", "held", "missed", "wrong"]


@dataclass(frozen=True, slots=True)
class CaseResult:
    case: KnownCase
    ruling: Ruling
    cost: Cost

    @property
    def mark(self) -> Mark:
        if self.ruling.answer is None:
            return "missed" if self.case.answerable else "held"
        return "right" if _choices(self.ruling.answer) == _choices(self.case.expect or ()) else "wrong"


def _choices(answer: Answer) -> set[str]:
    return {answer} if isinstance(answer, str) else set(answer)


@dataclass(frozen=True, slots=True)
class Score:
    results: tuple[CaseResult, ...]

    def marked(self, mark: Mark) -> list[CaseResult]:
        return [result for result in self.results if result.mark == mark]

    @property
    def answerable(self) -> int:
        return sum(result.case.answerable for result in self.results)

    @property
    def covered(self) -> int:
        return sum(result.case.answerable for result in self.marked("right"))

    @property
    def coverage(self) -> float | None:
        """Answerable cases answered rightly, over answerable cases."""
        return self.covered / self.answerable if self.answerable else None

    @property
    def wrong_rate(self) -> float | None:
        """Wrong answers over all cases."""
        return len(self.marked("wrong")) / len(self.results) if self.results else None

    @property
    def outages(self) -> int:
        """Holds that only the judge's failure caused. They say nothing about the library."""
        return sum(result.ruling.outage is not None for result in self.results)

    @property
    def cost(self) -> Cost:
        return sum((result.cost for result in self.results), Cost())


async def rehearse(
    cases: Sequence[KnownCase],
    ruler_for: Callable[[KnownCase], Ruler],
    on_result: Callable[[CaseResult], None] = lambda result: None,
) -> Score:
    """Each case is ruled alone, with no earlier rulings in view."""
    slots = asyncio.Semaphore(CALLS_AT_ONCE)

    async def one(case: KnownCase) -> CaseResult:
        async with slots:
            ruling, calls = await ruler_for(case).rule(case.question, case.task)
        result = CaseResult(case, ruling, sum((call.cost for call in calls), Cost()))
        on_result(result)
        return result

    return Score(tuple(await asyncio.gather(*map(one, cases))))
