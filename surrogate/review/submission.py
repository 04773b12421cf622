"""Finished work, as it is put to the reviewer."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from surrogate.core.diff import Diff
from surrogate.core.mandate import TaskSpec
from surrogate.core.question import Precedent
from surrogate.core.work import CheckRun, UnaskedDecision
from surrogate.workspace.run_config import RunConfig


@dataclass(frozen=True, kw_only=True)
class Submission:
    spec: TaskSpec
    # As the worker was told it, which may be with other tasks' outputs quoted in.
    goal: str
    # None for work that was done in place.
    diff: Diff | None
    # With none, the reviewer draws them from the goal.
    criteria: tuple[str, ...] = ()
    checks: tuple[CheckRun, ...] = ()
    # The worker's summary and notes.
    said: tuple[str, ...] = ()
    outputs: Mapping[str, str] = field(default_factory=dict)
    # What the user has told the task beyond its goal.
    revisions: tuple[str, ...] = ()
    # The task's own rulings, and those of the whole night.
    rulings: tuple[Precedent, ...] = ()
    precedents: tuple[Precedent, ...] = ()
    # What the task's earlier reviews found.
    earlier: tuple[UnaskedDecision, ...] = ()
    # The user has accepted something that the checks flagged.
    accepted: bool = False
    # Its working folder holds the project with the change applied.
    browse: RunConfig | None = None
    secrets: Collection[str] = ()

    @property
    def only_investigates(self) -> bool:
        return self.diff is not None and not self.diff.files
