"""What a probe is given, and what it finds."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from surrogate.core.errors import Problem
from surrogate.store.home import Home
from surrogate.workspace.launcher import Launcher

# After a `warn` a night can still run. After a `fail`, no night that needs this part can.
State = Literal["ok", "warn", "fail"]


@dataclass(frozen=True)
class ProbeResult:
    state: State
    detail: str
    fix: str = ""

    @classmethod
    def failed(cls, problem: Problem) -> "ProbeResult":
        return cls("fail", str(Problem(problem.what, "", problem.file, problem.line)), problem.fix)


@dataclass(frozen=True)
class Probe:
    """`look` changes nothing of the user's, and gives None where there is nothing to look at."""

    name: str
    look: Callable[[Home, Launcher], Awaitable[ProbeResult | None]]
    # A night needs only one of the agents.
    agent: bool = False
