"""What an agent's folder offers the rest of the program. `core.agent_table` says which module has it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from surrogate.agents.model import Model
from surrogate.agents.worker import Worker
from surrogate.core.errors import Problem, SurrogateError
from surrogate.core.mandate import Mandate, Price, TaskSpec
from surrogate.core.night.events import Billing
from surrogate.store.home import Home
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project

# In place of a variable's name: the agent works under the access token of the user's own login.
LENT = "lent"


class AgentProbe(NamedTuple):
    """One line of `doctor`. `passed` is what it says when there is no problem."""

    name: str
    passed: str
    problem: Problem | None


class RepositorySettings(NamedTuple):
    """What a repository sets for an agent, and a night does not simply take over."""

    # The texts of the files that would run code, by their names.
    to_accept: dict[str, str]
    # Each as `file (keys)`.
    left_out: tuple[str, ...] = ()


class Adapter:
    """The defaults suit an agent with no login or settings of its own.

    An adapter's module is imported whenever a night is planned, so it loads heavy code only on use.
    """

    def worker(self, spec: TaskSpec, launcher: Launcher) -> Worker:
        raise NotImplementedError

    def model(self, mandate: Mandate, launcher: Launcher) -> Model:
        """The agent as the mandate's judge."""
        raise SurrogateError(f"there is no judge for the agent {mandate.judge}")

    def is_in_use(self) -> bool:
        """Whether `doctor` should speak of it to this user."""
        return True

    def billing(self, pass_env: Sequence[str]) -> Billing:
        return "unknown"

    async def login_problem(self, launcher: Launcher, pass_env: Sequence[str]) -> Problem | None:
        """Why it could not log in tonight. Changes nothing and calls no model."""
        return None

    def login_source(self, pass_env: Sequence[str]) -> str | None:
        """The variable of this shell that holds its login, or LENT. None for any other login."""
        return None

    def lending_notice(self) -> str:
        """What the user must know, and agree to, before their login is lent. Empty if nothing."""
        return ""

    def login_steps(self) -> str:
        """How to give it a login in a way that its maker documents, a step on each line."""
        return ""

    def assumed_price(self) -> Price | None:
        """What its tokens are taken to cost, if it names no price and the mandate gives none."""
        return None

    def keys_at_hand(self) -> tuple[str, ...]:
        """The variables with which it would be billed by use, if they were passed on."""
        return ()

    def addresses(self, pass_env: Sequence[str]) -> Iterable[str]:
        """The URLs of the model services that the user's own settings point it at."""
        return ()

    def self_test_inputs(self, spec: TaskSpec) -> Iterable[Path | str] | None:
        """The files and values that its self-test depends on. With None, it is tested before every night."""
        return None

    def instruction_files(self) -> Iterable[Path]:
        """Where the user keeps their standing instructions for it."""
        return ()

    async def repository_settings(
        self, project: Project, commit: str, home: Home | None
    ) -> RepositorySettings:
        """`home` has the record of what the user accepted."""
        return RepositorySettings({})

    def warnings(self, mandate: Mandate) -> Iterable[str]:
        """What the night gives up by using it, for the read-back and the report."""
        return ()

    async def probes(self, launcher: Launcher, project: Path | None) -> list[AgentProbe]:
        """What `doctor` checks besides a login. `project` is a team-flow project that it is to run."""
        return []
