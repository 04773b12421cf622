"""Everything that the log can say. docs/log.md is generated from these docstrings."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from surrogate.core.mandate import Budget, Mandate, TaskSpec
from surrogate.core.preferences import Library, OverturnScope
from surrogate.core.question import Answer, Question, Ruling
from surrogate.core.work import (
    Cost,
    DiffSize,
    FileChange,
    Finding,
    LeftOut,
    ModelCall,
    Outcome,
    UnaskedDecision,
    Verdict,
)

FORMAT_VERSION = 1
_NOT_YET_WRITTEN = datetime.min.replace(tzinfo=UTC)

State = Literal[
    "waiting", "running", "held", "paused", "done", "unverified", "failed", "skipped", "stopped", "dropped"
]
# Why a task moved, where that decides what happens next. `moves.STEPS` explains each.
Cause = Literal[
    "transient",
    "error",
    "restart",
    "repair",
    "limit",
    "fatal",
    "outside",
    "budget",
    "until",
    "when",
    "expression",
]
Actor = Literal["user", "coordinator", "worker", "judge", "guard"]
HoldKind = Literal["question", "diff", "check", "conflict", "decision"]
SetupStage = Literal["none", "begun", "done"]
Billing = Literal["subscription", "metered", "unknown"]
# An agent's own handle on its conversation. Only its adapter reads it.
Session = dict[str, str]


@dataclass(frozen=True, slots=True, kw_only=True)
class NightCounts:
    """An earlier night in figures, so that the trend renders from one log."""

    night: str
    decisions: int
    holds: int
    overturns: int
    seconds_waited: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Envelope:
    """The log's writer fills in `seq`, `at` and `prev`."""

    v: int = FORMAT_VERSION
    seq: int = 0
    at: datetime = _NOT_YET_WRITTEN
    prev: str = ""
    task: str | None = None
    attempt: int | None = None
    actor: Actor = "coordinator"


@dataclass(frozen=True, slots=True, kw_only=True)
class NightOpened(Envelope):
    """The mandate and library as they stood, each task's base commit, and earlier nights' counts."""

    type: Literal["night_opened"] = "night_opened"
    night: str
    mandate: Mandate
    library: Library
    bases: dict[str, str]
    until: datetime
    billing: dict[str, Billing] = field(default_factory=dict)
    # By agent: the variable that holds its login, or `lent` for the access token of the user's own.
    logins: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    history: tuple[NightCounts, ...] = ()
    # How often the user has confirmed an inference from each entry.
    confirmations: dict[str, int] = field(default_factory=dict)
    mandate_sha256: str = ""
    # By project: the branch that was checked out, which is the base of each task that names none.
    branches: dict[str, str] = field(default_factory=dict)
    # The home, unless it is `~/.surrogate`, so that the commands in the report can name it.
    home: str = ""
    # By task: the state file of its team-flow change, before any worker could write to it.
    changes: dict[str, dict[str, str]] = field(default_factory=dict)
    # By task: the questions foreseen at bedtime that the user left open.
    left_open: dict[str, tuple[Question, ...]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Resumed(Envelope):
    """A coordinator took the night up. When the user asked for it, paused and stopped tasks go on.

    `budget` is the night's from now on, or that of the task that the event names.
    """

    type: Literal["resumed"] = "resumed"
    until: datetime | None = None
    budget: Budget | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class StopRequested(Envelope):
    """The user asked the night to stop."""

    type: Literal["stop_requested"] = "stop_requested"


@dataclass(frozen=True, slots=True, kw_only=True)
class Rested(Envelope):
    """No task can go on, and the coordinator has left."""

    type: Literal["rested"] = "rested"


@dataclass(frozen=True, slots=True, kw_only=True)
class Warned(Envelope):
    """Something about the night's health."""

    type: Literal["warned"] = "warned"
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class LineTorn(Envelope):
    """The bytes before this line are a write that a crash cut short."""

    type: Literal["line_torn"] = "line_torn"
    size: int
    sha256: str


@dataclass(frozen=True, slots=True, kw_only=True)
class TimeSkipped(Envelope):
    """The machine slept, the night was suspended, or the clock was changed. No limit counts these seconds."""

    type: Literal["time_skipped"] = "time_skipped"
    seconds: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Recovered(Envelope):
    """The log was written anew from the damaged file `kept`, whose `lines` could not be trusted."""

    type: Literal["recovered"] = "recovered"
    damage: str
    kept: str
    lines: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Moved(Envelope):
    """A task changed state. A move to `running` opens an attempt."""

    type: Literal["moved"] = "moved"
    to: State
    reason: str = ""
    cause: Cause | None = None
    not_before: datetime | None = None
    instruction: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class TreeRequested(Envelope):
    """The coordinator is about to make a task's tree."""

    type: Literal["tree_requested"] = "tree_requested"
    worktree: str
    branch: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class TreeReady(Envelope):
    """The tree is set up. `start` is the base with the upstream tasks' commits merged in."""

    type: Literal["tree_ready"] = "tree_ready"
    start: str


@dataclass(frozen=True, slots=True, kw_only=True)
class SetupChanged(Envelope):
    """A task's `setup` is about to run or has run, or its `teardown` has undone it."""

    type: Literal["setup_changed"] = "setup_changed"
    stage: SetupStage


@dataclass(frozen=True, slots=True, kw_only=True)
class SessionSeen(Envelope):
    """What the agent needs to take its conversation up again."""

    type: Literal["session_seen"] = "session_seen"
    session: Session


@dataclass(frozen=True, slots=True, kw_only=True)
class Ruled(Envelope):
    """A ruling, on disk before the worker hears it. An id comes again only when a hold is tried again."""

    type: Literal["ruled"] = "ruled"
    id: str
    question: Question
    ruling: Ruling
    kind: HoldKind = "question"
    findings: tuple[Finding, ...] = ()
    # Where the question stands in the agent's conversation, and its id on the agent's side.
    cursor: str | None = None
    message: str | None = None
    # With the kind `decision`: what the review found in the work, which nobody had asked about.
    unasked: UnaskedDecision | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Checkpointed(Envelope):
    """The tree as it was before the reply to a ruling."""

    type: Literal["checkpointed"] = "checkpointed"
    id: str
    commit: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelCalled(Envelope):
    """A call to the judge or the reviewer, with its reply and cost."""

    type: Literal["model_called"] = "model_called"
    call: ModelCall


@dataclass(frozen=True, slots=True, kw_only=True)
class Noted(Envelope):
    """An assumption that a worker made."""

    type: Literal["noted"] = "noted"
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class OutputSet(Envelope):
    """A worker set one of its task's `outputs`. The latest value counts."""

    type: Literal["output_set"] = "output_set"
    name: str
    value: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Blocked(Envelope):
    """The guard refused a tool call."""

    type: Literal["blocked"] = "blocked"
    line: str | None
    command: str
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Spent(Envelope):
    """What a worker spent since the last such event, and the share of its quota now in use."""

    type: Literal["spent"] = "spent"
    cost: Cost
    quota: float | None = None
    # The subscription's limit is used up, and this was paid for.
    overage: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class HostRefused(Envelope):
    """The task's `network` kept it from a host. `host` is the pattern that would allow it."""

    type: Literal["host_refused"] = "host_refused"
    host: str


@dataclass(frozen=True, slots=True, kw_only=True)
class TurnEnded(Envelope):
    """The worker ended its turn: with an outcome, or with none because it waits for an answer."""

    type: Literal["turn_ended"] = "turn_ended"
    outcome: Outcome | None
    summary: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class CriteriaDrawn(Envelope):
    """What must be true of a task's finished work, drawn from its goal since the mandate names nothing."""

    type: Literal["criteria_drawn"] = "criteria_drawn"
    criteria: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class RoundEnded(Envelope):
    """Where unfinished work stood: its git tree, the criteria met and the tests failing, if known."""

    type: Literal["round_ended"] = "round_ended"
    tree: str
    met: int = 0
    failing: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ConversationDropped(Envelope):
    """The agent's conversation kept failing. The task goes on from its brief and its files."""

    type: Literal["conversation_dropped"] = "conversation_dropped"


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkSaved(Envelope):
    """The task's work is this commit in the project: on its branch, unless the user is on that."""

    type: Literal["work_saved"] = "work_saved"
    commit: str
    changes: tuple[FileChange, ...] = ()
    patch: str = ""
    # Of the whole diff, since `changes` and `patch` are cut when they are long.
    size: DiffSize | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class LitterLeft(Envelope):
    """The files in the task's tree that are kept out of its commits."""

    type: Literal["litter_left"] = "litter_left"
    files: tuple[LeftOut, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Rebased(Envelope):
    """The task's work now builds on `start`. Its worker is told the `instruction`."""

    type: Literal["rebased"] = "rebased"
    start: str
    conflicts: tuple[str, ...] = ()
    instruction: str = ""
    # For the work that was brought along, which is uncommitted again.
    commit_message: str = ""
    side_branch: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Member:
    """A task in a combination: its own `commit`, and the combination's commit once it was added."""

    task: str
    commit: str
    head: str
    # The side task whose version of the work went in.
    fitting: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Misfit:
    """A task that a combination had to leave out."""

    task: str
    kind: Literal["conflict", "checks", "upstream", "message", "unchecked"]
    why: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Combined(Envelope):
    """A project's finished tasks were tried together on `tip`. `commit` has those that passed the checks."""

    type: Literal["combined"] = "combined"
    key: str
    project: str
    # Each task with the commits of its that were tried.
    tried: tuple[str, ...]
    base: str = ""
    tip: str = ""
    commit: str = ""
    branch: str | None = None
    members: tuple[Member, ...] = ()
    misfits: tuple[Misfit, ...] = ()
    checks: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class FittingOpened(Envelope):
    """The side task that `task` names makes a finished task's change again, on top of `others`."""

    type: Literal["fitting_opened"] = "fitting_opened"
    # The finished task, and its commit.
    of: str
    commit: str
    start: str
    # From one commit to the other.
    change: tuple[str, str]
    others: tuple[str, ...]
    why: str
    # How many of `limits.repairs` are used, with this one.
    repairs: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Progressed(Envelope):
    """How far a task got that has no branch of ours, such as a team-flow change."""

    type: Literal["progressed"] = "progressed"
    position: str
    steps: int = 0
    diff: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Verified(Envelope):
    """What the checks and the review showed of one commit."""

    type: Literal["verified"] = "verified"
    verdict: Verdict


@dataclass(frozen=True, slots=True, kw_only=True)
class Answered(Envelope):
    """The user answered a hold. `channel` and `sender` say from where, unless it was the command line."""

    type: Literal["answered"] = "answered"
    id: str
    answer: Answer
    channel: str = ""
    sender: str = ""
    # By each hold that is merged with this one and words the chosen option differently: its own wording.
    reworded: dict[str, Answer] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Confirmed(Envelope):
    """The user agreed with an inference."""

    type: Literal["confirmed"] = "confirmed"
    id: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Overturned(Envelope):
    """The user reversed a ruling. The task is to be rewound to it."""

    type: Literal["overturned"] = "overturned"
    id: str
    answer: Answer
    # Where the entry that the ruling rested on is suspended.
    scope: OverturnScope = "always"


@dataclass(frozen=True, slots=True, kw_only=True)
class Rewound(Envelope):
    """The tree is at `commit`. Work that was set aside is on `side_branch`."""

    type: Literal["rewound"] = "rewound"
    commit: str | None
    side_branch: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Revised(Envelope):
    """The user sent finished work back, or gave an unfinished task an instruction."""

    type: Literal["revised"] = "revised"
    text: str
    # A branch that the work is first moved onto, and that is its base from then on.
    onto: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ExplorationOpened(Envelope):
    """A held task goes on along the leaning, as the side task that `task` names. It approves nothing."""

    type: Literal["exploration_opened"] = "exploration_opened"
    hold: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Taken(Envelope):
    """The user put the task's commit on a branch of their own."""

    type: Literal["taken"] = "taken"
    branch: str
    commit: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Cleaned(Envelope):
    """The user removed the task's tree."""

    type: Literal["cleaned"] = "cleaned"


@dataclass(frozen=True, slots=True, kw_only=True)
class Dropped(Envelope):
    """The user stopped one task. Its holds are closed, and its work stays on its branch."""

    type: Literal["dropped"] = "dropped"


@dataclass(frozen=True, slots=True, kw_only=True)
class TaskAdded(Envelope):
    """The user added a task, which starts from the commit `base`. It inherits from the task `like`."""

    type: Literal["task_added"] = "task_added"
    spec: TaskSpec
    base: str
    like: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Corrected(Envelope):
    """The user replaced a task's `setup` or `done_when`. One that is null stays as it was."""

    type: Literal["corrected"] = "corrected"
    setup: tuple[str, ...] | None = None
    done_when: tuple[str, ...] | None = None


UserAct = (
    Answered
    | Confirmed
    | Overturned
    | Revised
    | Taken
    | Cleaned
    | StopRequested
    | Dropped
    | TaskAdded
    | Corrected
)
Event = (
    NightOpened
    | Resumed
    | Rested
    | Warned
    | LineTorn
    | TimeSkipped
    | Recovered
    | Moved
    | TreeRequested
    | TreeReady
    | SetupChanged
    | SessionSeen
    | Ruled
    | Checkpointed
    | ModelCalled
    | Noted
    | OutputSet
    | Blocked
    | Spent
    | HostRefused
    | TurnEnded
    | CriteriaDrawn
    | RoundEnded
    | ConversationDropped
    | WorkSaved
    | LitterLeft
    | Rebased
    | Combined
    | FittingOpened
    | Progressed
    | Verified
    | Rewound
    | ExplorationOpened
    | UserAct
)
