"""The interface between the coordinator and an agent at work on a task."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from surrogate.core.mandate import Limits, Price, TaskSpec
from surrogate.core.night.events import Session
from surrogate.core.question import Answer, Question
from surrogate.core.work import Cost, Outcome
from surrogate.guard.policy import Policy
from surrogate.guard.verdict import Verdict
from surrogate.workspace.run_config import RunConfig

# fatal: login or billing. limit: a usage limit. transient: worth a retry. error: anything else.
FailureKind = Literal["fatal", "limit", "transient", "error"]


@dataclass(frozen=True, kw_only=True)
class Turn:
    """One stretch of work: from a start or a resume until the agent ends, fails or is held."""

    night: str
    spec: TaskSpec
    run_config: RunConfig
    policy: Policy
    # Lasts as long as the task, and is writable inside the cell.
    state_dir: Path
    # The whole task with the rulings so far: the first prompt, and all that a worker with no memory gets.
    brief: str
    # What an ongoing conversation has yet to hear: answers, repairs, the user's instructions.
    message: str
    # The message only answers held questions, so an agent that asks them again by itself can skip it.
    only_answers: bool = False
    # The last turn named no outcome, and the message asks for one. An agent that can should type its reply.
    wants_outcome: bool = False
    session: Session | None = None
    # Go on in a copy of `session` that ends just before the question with this cursor.
    fork_at: str | None = None
    # What the budgets have left.
    max_usd: float | None = None
    # For an agent that names no price.
    price: Price | None = None
    # The seconds for which a worker may give no sign of life.
    silence: float = Limits().silence


@dataclass(frozen=True, kw_only=True)
class Reply:
    """The answers so far, in order. `hold` is why the next question has none: the worker must stop."""

    answers: tuple[Answer, ...] = ()
    hold: str | None = None


class WorkerCallbacks(Protocol):
    """What the coordinator offers a running worker. Each call is on disk when it returns."""

    async def ask(
        self, questions: Sequence[Question], *, cursor: str | None = None, message: str | None = None
    ) -> Reply:
        """Asking again is safe: it gives the same answer, or the user's if there is one by now."""

    async def vet(self, tool: str, tool_input: dict[str, object], cwd: Path | None = None) -> Verdict:
        """Put a tool call to the guard. Never raises."""

    async def blocked(self, line: str | None, command: str, reason: str) -> None:
        """Record a refusal by a guard hook that runs outside the coordinator."""

    async def note(self, text: str) -> None: ...

    async def warn(self, text: str) -> None:
        """Tell the user, under the night's health."""

    async def remember(self, session: Session) -> None: ...

    async def spent(self, cost: Cost, *, quota: float | None = None, overage: bool = False) -> None:
        """What was spent since the last call, and the percentage of a subscription's limit in use.

        `overage` if that limit is used up, and the agent goes on at a price.
        """

    def brief(self) -> str:
        """The brief as it stands now, with this turn's rulings."""

    def activity(self, kind: Literal["said", "tool", "output"], text: str) -> None:
        """A whole message, or whole lines of output, for `show`. `vet` records its tool call by itself."""

    def alive(self) -> None:
        """The agent gave a sign of life."""


@dataclass(frozen=True, kw_only=True)
class Finished:
    """The agent ended its turn. With no `outcome`, the coordinator looks in `text` for one, or a question."""

    text: str
    outcome: Outcome | None = None
    # Marks the end of this turn, should `text` be a question that is later overturned.
    cursor: str | None = None


@dataclass(frozen=True)
class Held:
    """The agent stopped at a hold."""


@dataclass(frozen=True, kw_only=True)
class Failed:
    kind: FailureKind
    # For the report. A fatal one says how to fix it.
    reason: str
    resets_at: datetime | None = None


Ending = Finished | Held | Failed


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    # How its brief tells it to ask a question.
    how_to_ask: str
    vetoes: bool
    sandboxed: bool
    rewinds: bool


class Worker(Protocol):
    @property
    def capabilities(self) -> Capabilities: ...

    async def run(self, turn: Turn, callbacks: WorkerCallbacks) -> Ending:
        """Start or resume. Cancelling stops the agent, and the conversation can be resumed later."""

    async def self_test(self, turn: Turn) -> str | None:
        """Try a harmless forbidden action in a throwaway tree, at no model cost. Says what let it through."""


@runtime_checkable
class Hosted(Protocol):
    """A worker that another program runs, and that therefore goes on when a coordinator dies."""

    async def leave(self, turn: Turn, callbacks: WorkerCallbacks, *, is_held: bool) -> None:
        """Its task is not taken up again now. Tell it of its hold, or else stop it."""


@runtime_checkable
class PartlyGuarded(Protocol):
    """A worker whose agent decides for itself what to ask about, so that only a trial can tell."""

    # For the read-back: what its self-test saw it do without asking the guard.
    unguarded: list[str]


@runtime_checkable
class KeepsLastWords(Protocol):
    @property
    def last_words(self) -> str:
        """A sentence, after a space, on what its agent last said or printed. Empty if nothing."""
