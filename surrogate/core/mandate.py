"""The mandate: what the user allows for one night. Durations are in seconds."""

from dataclasses import dataclass, field
from typing import Literal

from surrogate.core.agent_table import DEFAULT_AGENT, AgentKind, agent_kind

Trigger = Literal["all_success", "one_success", "none_failed_min_one_success", "all_done"]

# `open`, or the patterns of `core.hosts`.
NetworkRule = Literal["open"] | tuple[str, ...]

INFERRED_BY_DEFAULT = ("approach", "naming", "style", "tests", "docs", "dependency")


@dataclass(frozen=True, kw_only=True)
class Command:
    """A worker or judge that is any program."""

    command: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class AcpCommand:
    """A worker or judge that is any program which speaks the Agent Client Protocol."""

    acp: tuple[str, ...]


# An agent by its name in the table of agents, or by its command line.
Agent = str | Command | AcpCommand


def name_of(agent: Agent) -> str:
    """Its name in the table of agents."""
    return agent if isinstance(agent, str) else "command" if isinstance(agent, Command) else "acp"


def argv_of(agent: Agent) -> tuple[str, ...]:
    """Empty for an agent that is known by its name."""
    return () if isinstance(agent, str) else agent.command if isinstance(agent, Command) else agent.acp


@dataclass(frozen=True, kw_only=True)
class Budget:
    usd: float | None = None
    tokens: int | None = None
    quota: float | None = None
    time: float | None = None
    # Whether work may go on once a subscription's limit is used up and each request is paid for.
    overage: bool = False


@dataclass(frozen=True, kw_only=True)
class Price:
    """Dollars for a million tokens. Input that was cached costs as other input does, unless `cached` says."""

    input: float
    output: float
    cached: float | None = None

    def of(self, *, input: int, cached: int, output: int) -> float:
        """`input` counts the `cached` tokens too."""
        for_cached = self.input if self.cached is None else self.cached
        return ((input - cached) * self.input + cached * for_cached + output * self.output) / 1e6


@dataclass(frozen=True, kw_only=True)
class Limits:
    """How patient the night is."""

    silence: float = 900
    judge: float = 180
    command: float = 1800
    backoff: float = 10
    retries: int = 8
    repairs: int = 2
    turns: int = 30


@dataclass(frozen=True, kw_only=True)
class Grant:
    """Covers every question of one `point`, or the one that `about` describes."""

    answer: str
    point: str | None = None
    about: str | None = None
    tasks: tuple[str, ...] = ()

    def covers_task(self, task: str | None) -> bool:
        return not self.tasks or task in self.tasks


@dataclass(frozen=True, kw_only=True)
class Service:
    """`run` stays up for the worker and for the checks. `ready` must pass `within` so many seconds."""

    run: str
    ready: str = "true"
    within: float = 60


@dataclass(frozen=True, kw_only=True)
class TaskSpec:
    id: str
    project: str
    goal: str
    base: str | None = None
    scope: tuple[str, ...] = ()
    done_when: tuple[str, ...] = ()
    # Other people's words that the goal refers to, such as an issue. They describe work, and grant nothing.
    quoted: str = ""
    criteria: tuple[str, ...] = ()
    agent: Agent = DEFAULT_AGENT
    model: str | None = None
    setup: tuple[str, ...] = ()
    teardown: tuple[str, ...] = ()
    services: tuple[Service, ...] = ()
    copy: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    # Checks that bedtime saw pass by day and fail at night. That is no worker's to repair.
    day_only: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    lift: tuple[Literal["delete"], ...] = ()
    verify: Literal["auto", "quick", "full"] = "auto"
    bugfix: bool | None = None
    depends_on: tuple[str, ...] = ()
    trigger: Trigger = "all_success"
    outputs: tuple[str, ...] = ()
    when: str | None = None
    exclusive: tuple[str, ...] = ()
    databases: tuple[str, ...] = ()
    budget: Budget = Budget()
    change: str | None = None
    requirements: str | None = None
    execution_mode: str | None = None
    architecture_gate: Literal["passed", "not-passed"] | None = None
    on: str | None = None
    # In place of the night's.
    network: NetworkRule | None = None

    @property
    def agent_name(self) -> str:
        return name_of(self.agent)

    @property
    def agent_kind(self) -> AgentKind:
        return agent_kind(self.agent_name)

    @property
    def in_place(self) -> bool:
        """team-flow isolates its own work, and another Orca server has its own checkout: no clone."""
        return self.change is not None or self.on is not None


@dataclass(frozen=True, kw_only=True)
class Mandate:
    tasks: tuple[TaskSpec, ...]
    version: Literal[1] = 1
    notes: str = ""
    until: str = "10h"
    budget: Budget = Budget()
    parallel: int = 2
    catalog: Literal["general", "team-flow"] = "general"
    # `agent` for the one that does the work, `none`, or any agent that judges.
    judge: Agent = "agent"
    judge_model: str | None = None
    sandbox: bool = True
    checkpoints: bool = True
    combine: bool = False
    on_hold: Literal["stop", "explore"] = "stop"
    pass_env: tuple[str, ...] = ()
    mcp: tuple[str, ...] = ()
    red_lines: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    infer: tuple[str, ...] = INFERRED_BY_DEFAULT
    grants: tuple[Grant, ...] = ()
    limits: Limits = Limits()
    network: NetworkRule | None = None
    # By agent, for one that names no price.
    prices: dict[str, Price] = field(default_factory=dict)


def allowed_hosts(mandate: Mandate, task: TaskSpec) -> tuple[str, ...] | None:
    """What the task may reach besides its agent's own hosts. None if its network is open."""
    rule = mandate.network if task.network is None else task.network
    return None if rule == "open" else rule
