"""A night as the log leaves it. Only `fold` changes these."""

from dataclasses import dataclass, field
from datetime import datetime

from surrogate.core.graph import reachable
from surrogate.core.mandate import Budget, Mandate, TaskSpec
from surrogate.core.night.events import (
    Blocked,
    Cause,
    Combined,
    Corrected,
    FittingOpened,
    HoldKind,
    NightOpened,
    OutputSet,
    Progressed,
    RoundEnded,
    Ruled,
    Session,
    SetupStage,
    State,
    Taken,
    TaskAdded,
)
from surrogate.core.preferences import OverturnScope
from surrogate.core.question import Answer, Question, QuestionKey, Ruling, spoken
from surrogate.core.text import folded
from surrogate.core.work import Cost, DiffSize, FileChange, LeftOut, Outcome, Review, UnaskedDecision, Verdict


@dataclass(slots=True, kw_only=True)
class Decision:
    """One question, asked or not, and what became of it. A hold is a decision whose tier is `hold`."""

    ruled: Ruled
    task: str
    # The conversation and the tree as they were when it was asked.
    session: Session | None = None
    checkpoint: str | None = None
    tries: int = 1
    user_answer: Answer | None = None
    answered_at: datetime | None = None
    confirmed: bool = False
    overturned: bool = False
    # Only an overturn reaches beyond its own case.
    overturn_scope: OverturnScope = "case"
    # Made after a ruling that was overturned, or made afresh since.
    void: bool = False

    @property
    def id(self) -> str:
        return self.ruled.id

    @property
    def kind(self) -> HoldKind:
        return self.ruled.kind

    @property
    def question(self) -> Question:
        return self.ruled.question

    @property
    def ruling(self) -> Ruling:
        return self.ruled.ruling

    @property
    def answer(self) -> Answer | None:
        return self.ruling.answer if self.user_answer is None else self.user_answer

    @property
    def unasked(self) -> UnaskedDecision | None:
        return self.ruled.unasked

    @property
    def is_settled_by_user(self) -> bool:
        return self.confirmed or self.user_answer is not None

    @property
    def keeps_what_was_built(self) -> bool:
        return self.unasked is not None and folded(spoken(self.answer or "")) == folded(self.unasked.chosen)

    @property
    def awaits_review(self) -> bool:
        if self.unasked and self.unasked.standing != "open":
            return False
        return self.ruling.tier == "infer" and not (self.confirmed or self.overturned or self.void)


@dataclass(frozen=True, slots=True, kw_only=True)
class Rewind:
    """Where a task's tree must be put before anything else happens to it."""

    # A commit or checkpoint. None drops the tree, so that the task starts afresh.
    to: str | None
    # Names the side branch that keeps the present work. None when it is on a branch already.
    aside: str | None = None


@dataclass(slots=True, kw_only=True)
class Task:
    id: str
    spec: TaskSpec
    state: State = "waiting"
    reason: str = ""
    cause: Cause | None = None
    not_before: datetime | None = None
    timeline: list[tuple[datetime, State]] = field(default_factory=list)
    attempt: int = 0
    errors: int = 0
    transient_failures: int = 0
    repairs: int = 0
    # Since the user's last word: the turns that it has taken, and where its work last stood unfinished.
    turns: int = 0
    last_round: RoundEnded | None = None
    # Attempts that went wrong, with their reasons.
    setbacks: list[str] = field(default_factory=list)
    cost: Cost = field(default_factory=Cost)
    seconds: float = 0
    # Of the time since it began to run, how much the night did not run.
    seconds_skipped: float = 0
    raised_budget: Budget | None = None
    # When the user's word last sent it on. An `until` that had passed by then does not bind it.
    released_at: datetime | None = None

    worktree: str | None = None
    branch: str | None = None
    # The commit that its own work builds on. None until the tree is ready.
    start: str | None = None
    # Its tree is being made, so whatever is at the path is not its work.
    half_made: bool = False
    setup: SetupStage = "none"
    commit: str | None = None
    changes: tuple[FileChange, ...] = ()
    patch: str = ""
    size: DiffSize = field(default_factory=DiffSize)
    left_out: tuple[LeftOut, ...] = ()
    # The branch or commit that its work is yet to be moved onto, and the branch that the user last named so.
    onto: str | None = None
    base: str | None = None
    # What that move left: files with conflict markers, and a message for the uncommitted work.
    conflicts: tuple[str, ...] = ()
    message: str = ""
    progress: Progressed | None = None
    side_branches: list[str] = field(default_factory=list)
    rewind: Rewind | None = None
    # An upstream task has changed since this one started from it.
    stale: bool = False
    taken: Taken | None = None
    cleaned: bool = False

    session: Session | None = None
    fork_at: str | None = None
    decisions: list[Decision] = field(default_factory=list)
    standing: dict[QuestionKey, Decision] = field(default_factory=dict)
    holds: dict[str, Decision] = field(default_factory=dict)
    # What the worker has yet to hear, and how much of it the running attempt was given.
    news: list[Decision | str] = field(default_factory=list)
    news_told: int = 0
    # Everything that the user has told it beyond the goal.
    revisions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Every value in order, so that an overturn can go back to the earlier ones.
    outputs_set: list[OutputSet] = field(default_factory=list)

    # The worker's claim to have finished. While it stands, an attempt only checks the work.
    claim: Outcome | None = None
    summary: str = ""
    verdict: Verdict | None = None
    drawn_criteria: tuple[str, ...] = ()
    # The review of the standing claim. It is not asked for again when the user only accepts something.
    review: Review | None = None
    # A check has failed or a review was due, so `verify: auto` stays at full.
    escalated: bool = False
    waived: set[str] = field(default_factory=set)
    to_revert: Decision | None = None

    # The hold that this side task explores. It shares the held task's tree and spec.
    explores: Decision | None = None
    # Set on a side task that fits a finished task to the others. It too shares that task's tree and spec.
    fits: FittingOpened | None = None

    @property
    def is_side(self) -> bool:
        return bool(self.explores or self.fits)

    @property
    def budget(self) -> Budget:
        return self.raised_budget or self.spec.budget

    @property
    def criteria(self) -> tuple[str, ...]:
        return self.spec.criteria or self.drawn_criteria or (self.spec.goal,)

    @property
    def outputs(self) -> dict[str, str]:
        return {event.name: event.value for event in self.outputs_set}

    @property
    def since(self) -> datetime:
        return self.timeline[-1][0]


@dataclass(slots=True, kw_only=True)
class Night:
    opened: NightOpened
    until: datetime
    budget: Budget
    last_at: datetime
    # The last event that shows a coordinator at work.
    alive_at: datetime
    last_seq: int = 1
    tasks: dict[str, Task] = field(default_factory=dict)
    # Side tasks, by the id of the hold that each explores. Their rulings count once the user takes them.
    explorations: dict[str, Task] = field(default_factory=dict)
    # Side tasks by their own ids, and each group's latest combination: see `combining`.
    fittings: dict[str, Task] = field(default_factory=dict)
    combinations: dict[str, Combined] = field(default_factory=dict)
    combined_since_resume: set[str] = field(default_factory=set)
    # Every commit that the night has left one of its branches at.
    branch_tips: set[str] = field(default_factory=set)
    decisions: dict[str, Decision] = field(default_factory=dict)
    rulings_made: int = 0
    # Changes to the mandate since bedtime. `opened` has them applied.
    amendments: list[TaskAdded | Corrected] = field(default_factory=list)
    blocked: list[Blocked] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    cost: Cost = field(default_factory=Cost)
    cost_by_role: dict[str, Cost] = field(default_factory=dict)
    # Some of the work was done by an agent that names no price.
    cost_is_partial: bool = False
    quota: dict[str, float] = field(default_factory=dict)
    # By agent, what was paid for beyond its subscription. Then those in that state now, and in which role.
    overage: dict[str, Cost] = field(default_factory=dict)
    in_overage: set[tuple[str, str]] = field(default_factory=set)
    # By the mandate's task.
    refused_hosts: dict[str, list[str]] = field(default_factory=dict)
    # Time for which a coordinator was at work.
    seconds: float = 0
    awake: bool = False
    resumed_at: datetime | None = None
    stopping: bool = False

    @property
    def id(self) -> str:
        return self.opened.night

    @property
    def mandate(self) -> Mandate:
        return self.opened.mandate

    def task(self, task_id: str | None) -> Task:
        """A task of the mandate, or a side task."""
        if task_id in self.tasks:
            return self.tasks[task_id]
        return {side.id: side for side in self.side_tasks()}[task_id or ""]

    def side_tasks(self) -> list[Task]:
        return [*self.explorations.values(), *self.fittings.values()]

    def all_tasks(self) -> list[Task]:
        return [*self.tasks.values(), *self.side_tasks()]

    def all_holds(self) -> list[Decision]:
        holds = (hold for task in self.tasks.values() for hold in task.holds.values())
        return sorted(holds, key=lambda hold: hold.ruled.seq)

    def hold_groups(self) -> list[list[Decision]]:
        """The open holds, oldest first. Those that are one question are together, and one answer serves."""
        groups: dict[str, list[Decision]] = {}
        for hold in self.all_holds():
            groups.setdefault(hold.ruling.same_as or hold.id, []).append(hold)
        return list(groups.values())

    def held_with(self, hold_id: str) -> list[Decision]:
        return next((group for group in self.hold_groups() if any(h.id == hold_id for h in group)), [])

    def dependants(self, task_id: str) -> list[Task]:
        """Every task that builds on this one, directly or not."""
        built_on: dict[str, list[str]] = {}
        for task in self.tasks.values():
            for upstream in task.spec.depends_on:
                built_on.setdefault(upstream, []).append(task.id)
        return [self.tasks[name] for name in reachable(task_id, built_on)]
