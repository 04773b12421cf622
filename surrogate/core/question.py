"""A worker's question, and the ruling on it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from surrogate.core.preferences import Confidence, OverturnScope
from surrogate.core.text import folded

Answer = str | tuple[str, ...]
Tier = Literal["answer", "infer", "hold"]
QuestionKey = tuple[str, frozenset[str], str | None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    text: str
    options: tuple[str, ...] = ()
    point: str | None = None
    multiple: bool = False
    # The worker's description of each option, in their order.
    details: tuple[str, ...] = ()
    # `plan`: the text is a plan to approve. `prose`: a turn ended with it.
    form: Literal["asked", "plan", "prose"] = "asked"
    # The points of the merged group that it is one item of.
    group: tuple[str, ...] = ()

    @property
    def key(self) -> QuestionKey:
        """Equal for the same question asked again."""
        return folded(self.text), frozenset(map(folded, self.options)), self.point


@dataclass(frozen=True, slots=True)
class Strike:
    option: str
    line: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Ruling:
    tier: Tier
    reason: str
    answer: Answer | None = None
    basis: str | None = None
    # The words of the cited grant or entry that apply.
    quote: str | None = None
    confidence: Confidence | None = None
    point: str | None = None
    struck: tuple[Strike, ...] = ()
    # Strikes on wording that both of the judge's readings found to be false.
    cleared: tuple[Strike, ...] = ()
    # The conditions of the point that held, and a digest of the files that they were read from.
    conditions: tuple[str, ...] = ()
    evidence: str | None = None

    # The rest describes a hold.
    leaning: Answer | None = None
    leaning_reason: str | None = None
    # The question, worded to make sense without the transcript, and where each option would lead.
    summary: str | None = None
    consequences: tuple[str, ...] = ()
    # An open hold of another task that is the same question.
    same_as: str | None = None
    # Set when only the judge's absence caused the hold. `limit` and `transient` are worth waiting for.
    outage: Literal["limit", "transient", "down"] | None = None
    retry_at: datetime | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Precedent:
    """An earlier question of the night, as the judge sees it. `answer` is None while it is held."""

    id: str
    task: str
    question: Question
    answer: Answer | None
    basis: str | None
    by_user: bool
    # If the user's answer replaced one from `basis`: where that may no longer answer.
    scope: OverturnScope = "always"


def spoken(answer: Answer) -> str:
    return answer if isinstance(answer, str) else ", ".join(answer)
