"""Finished work, as it is handed in to be checked."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from surrogate.core.mandate import TaskSpec
from surrogate.core.question import Precedent
from surrogate.core.work import Outcome, Review, UnaskedDecision
from surrogate.workspace.project import Project
from surrogate.workspace.run_config import RunConfig


@dataclass(frozen=True, kw_only=True)
class Work:
    spec: TaskSpec
    project: Project
    # The commit that the task built on, and its last. Both are in the project.
    start: str
    commit: str
    claim: Outcome
    # The keys of the findings that the user accepted.
    waived: frozenset[str] = frozenset()
    rulings: tuple[Precedent, ...] = ()
    # An earlier verdict of this task was `repair` or full, and `auto` never moves down.
    escalated: bool = False
    # Its `cwd` is a scratch path for fresh trees. For a task that works in place, it is that place.
    run_config: RunConfig
    # What the user has told the task beyond its goal.
    revisions: tuple[str, ...] = ()
    # The goal with other tasks' outputs quoted in, and the values that this task set.
    goal: str = ""
    outputs: Mapping[str, str] = field(default_factory=dict)
    criteria: tuple[str, ...] = ()
    # The worker's summary and notes.
    said: tuple[str, ...] = ()
    # The rulings of the whole night, and what this task's earlier reviews found.
    precedents: tuple[Precedent, ...] = ()
    earlier: tuple[UnaskedDecision, ...] = ()
    # The review that this very claim has had already.
    review: Review | None = None
    secrets: Collection[str] = ()
