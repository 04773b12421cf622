"""What learning keeps between runs: its proposals, and how far it has read. None of it answers a question."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.preferences import Confidence, Preference
from surrogate.learning.signals import Signal
from surrogate.learning.transcripts import Bookmark
from surrogate.store.home import Home, write_whole
from surrogate.store.overlay import Change, Evidence, Key, learned_folder

# `new` has yet to pass the critic and the gate. `rejected` is the user's no, and `refused` is theirs.
State = Literal["new", "waiting", "parked", "applied", "rejected", "refused"]


@dataclass(kw_only=True)
class Proposal:
    number: int = 0
    action: Change
    key: Key
    before: Preference | None
    after: Preference | None
    reason: str
    evidence: tuple[Evidence, ...] = ()
    confidence: Confidence = "medium"
    # A model's wording goes to a model critic. What code proposes is only a count of the user's answers.
    by_model: bool = False
    state: State = "new"
    # Why it is in that state.
    remark: str = ""

    def settle(self, state: State, remark: str = "") -> None:
        self.state, self.remark = state, remark

    def starts_from(self, entry: Preference | None) -> bool:
        return _unsuspended(entry) == _unsuspended(self.before)


def _unsuspended(entry: Preference | None) -> Preference | None:
    return entry and replace(entry, suspended=False)


@dataclass(kw_only=True)
class LearningNotebook:
    proposals: list[Proposal] = field(default_factory=list)
    # The signals that a model has seen.
    considered: set[str] = field(default_factory=set)
    # By reader and then by file. A run with no model passes over typed words, so it keeps its own.
    bookmarks: dict[str, dict[str, Bookmark]] = field(default_factory=dict)
    # Options that the user picked in past conversations, so that a repeat is seen across runs.
    chosen: list[Signal] = field(default_factory=list)

    def in_state(self, *states: State) -> list[Proposal]:
        return [proposal for proposal in self.proposals if proposal.state in states]

    def save(self, home: Home) -> None:
        write_whole(_path(home), _NOTEBOOK.dump_json(self, exclude_defaults=True).decode() + "\n")


_NOTEBOOK = TypeAdapter(LearningNotebook)


def _path(home: Home) -> Path:
    return learned_folder(home) / "proposals.json"


def read_notebook(home: Home) -> LearningNotebook:
    try:
        return _NOTEBOOK.validate_json(_path(home).read_bytes())
    except FileNotFoundError:
        return LearningNotebook()
    except ValidationError:
        fix = "remove it: the library stays as it is, and only the proposals are forgotten"
        raise BadInput(Problem("this record is damaged", fix, str(_path(home)))) from None


@contextmanager
def open_notebook(home: Home) -> Iterator[LearningNotebook]:
    """For one writer at a time, who saves it."""
    home.create()
    learned_folder(home).mkdir(mode=0o700, exist_ok=True)
    try:
        held = FileLock(learned_folder(home) / ".lock").acquire(timeout=2)
    except Timeout:
        raise SurrogateError("`surrogate prefs learn` is at work; try again when it has finished") from None
    with held:
        yield read_notebook(home)
