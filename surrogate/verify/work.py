"""Finished work, as it is handed in to be checked."""

from dataclasses import dataclass

from surrogate.core.mandate import TaskSpec
from surrogate.core.question import Precedent
from surrogate.core.work import Outcome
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
