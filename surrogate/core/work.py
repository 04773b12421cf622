"""What a task produced, what it cost, and what checking it showed."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

Outcome = Literal["done", "continue", "blocked", "nothing to change", "cannot reproduce"]
Standing = Literal["follows", "against", "open"]
Stakes = Literal["irreversible", "breaks an interface", "forks the product"]


@dataclass(frozen=True, slots=True)
class FileChange:
    path: str
    status: Literal["added", "modified", "deleted", "renamed"]
    added: int
    removed: int
    old_path: str | None = None


@dataclass(frozen=True, slots=True)
class DiffSize:
    files: int = 0
    added: int = 0
    removed: int = 0

    @classmethod
    def of(cls, changes: tuple[FileChange, ...]) -> "DiffSize":
        return cls(len(changes), sum(c.added for c in changes), sum(c.removed for c in changes))


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A file or folder in a task's tree that was kept out of its commits."""

    path: str
    why: str


@dataclass(frozen=True, slots=True)
class Cost:
    """None is unknown, which is never the same as free."""

    usd: float | None = None
    tokens: int | None = None

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.usd if other.usd is None else (self.usd or 0) + other.usd,
            self.tokens if other.tokens is None else (self.tokens or 0) + other.tokens,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelCall:
    """One call to a judge or reviewer. The prompt's fixed part follows from the log's opening event."""

    role: str
    model: str
    fixed_part_sha256: str
    prompt: str
    reply: str
    error: str | None = None
    cost: Cost = Cost()
    seconds: float = 0
    overage: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckRun:
    """One `done_when` command on the final commit, beside what it did on the base."""

    command: str
    passed: bool
    passed_on_base: bool | None = None
    flaky: bool = False
    counts: str = ""
    counts_on_base: str = ""
    new_failures: tuple[str, ...] = ()
    output: str = ""
    seconds: float = 0
    # The tests that fail. A check that names none counts its complaints, and at least one.
    failing: int = 0
    failing_on_base: int = 0
    # A sentence, when most of its tests were skipped, or one that the task added was.
    skips: str = ""
    # How the night differs from the user's day, when that is why it fails. No worker can repair that.
    environment: str = ""


UNSET_OUTPUT = "unset-output"


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """Something in the work that the user must see. Accepting it waives `key`, and so exactly this."""

    key: str
    kind: str
    path: str | None
    evidence: str


@dataclass(frozen=True, slots=True)
class Criterion:
    """One thing that must be true of the finished work. `met` is None when nothing shows it either way."""

    text: str
    met: bool | None = None
    evidence: str = ""
    file: str | None = None
    # Words that code has found in the change, the project or a check's output.
    quote: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class UnaskedDecision:
    """A choice that the work made and the goal left open. Code has found `quote` in the diff."""

    question: str
    chosen: str
    options: tuple[str, ...]
    point: str | None = None
    file: str
    line: int | None = None
    quote: str
    # Why the owner would care.
    why: str = ""
    # What makes an open one a hold.
    stakes: Stakes | None = None
    # Its place in its review, from 1 for the most important.
    rank: int = 1
    standing: Standing = "open"
    # The grant, entry or ruling that it follows or goes against, and the answer that this gives.
    basis: str | None = None
    wanted: str | None = None

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True, slots=True, kw_only=True)
class Review:
    passed: bool
    summary: str
    concerns: tuple[str, ...] = ()
    criteria: tuple[Criterion, ...] = ()
    decisions: tuple[UnaskedDecision, ...] = ()
    # The judge gave only a pass or a fail, as a command judge may.
    lacks_evidence: bool = False
    # Decisions that may go against the user, on which no ruling could be had.
    doubts: tuple[str, ...] = ()
    # How the change was read: in parts, or without some files.
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """What checking one commit showed.

    `repair` goes back to the worker, and becomes a `check` hold when repairs run out.
    `diff` and `check` are holds of that kind at once.
    """

    commit: str
    result: Literal["done", "unverified", "repair", "diff", "check"]
    reason: str
    level: Literal["quick", "full"] = "quick"
    checks: tuple[CheckRun, ...] = ()
    findings: tuple[Finding, ...] = ()
    review: Review | None = None
    # With `unverified`: failing tests that the goal may be about, which are worth another turn.
    unfinished: str = ""
    # With `unverified`: the reviewer has reached a usage limit, which resets at this time.
    review_after: datetime | None = None

    def adding(self, *sentences: str) -> "Verdict":
        return replace(self, reason=" ".join((self.reason, *sentences)))
