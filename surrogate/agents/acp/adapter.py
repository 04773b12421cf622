"""The entry in the table of agents for any that speaks ACP. A known agent's folder brings its profile."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from surrogate.agents.acp.model import AcpModel
from surrogate.agents.acp.profile import AcpError, AcpProfile, UserSetup, from_shell
from surrogate.agents.acp.worker import AcpWorker
from surrogate.agents.adapter import LENT, Adapter
from surrogate.core.agent_table import AGENTS
from surrogate.core.errors import Problem
from surrogate.core.mandate import Mandate, TaskSpec, argv_of
from surrogate.core.night.events import Billing
from surrogate.workspace.launcher import Launcher


class AcpAdapter(Adapter):
    def __init__(self, profile: AcpProfile) -> None:
        self.profile, self._kind = profile, AGENTS[profile.name]

    def worker(self, spec: TaskSpec, launcher: Launcher) -> AcpWorker:
        return AcpWorker(self.profile, argv_of(spec.agent) or [self.profile.name], launcher)

    def model(self, mandate: Mandate, launcher: Launcher) -> AcpModel:
        return AcpModel(self.profile, argv_of(mandate.judge) or [self.profile.name], mandate, launcher)

    def is_in_use(self) -> bool:
        return self._kind.takes_argv or shutil.which(self.profile.name) is not None

    def billing(self, pass_env: Sequence[str]) -> Billing:
        return self._setup(pass_env).billing

    async def login_problem(self, launcher: Launcher, pass_env: Sequence[str]) -> Problem | None:
        if not self.is_in_use():
            return Problem(f"`{self.profile.name}` is not on PATH", self.profile.install)
        try:
            self.profile.user_setup(from_shell(*pass_env), None)
        except AcpError as error:
            return error.problem
        return None

    def login_source(self, pass_env: Sequence[str]) -> str | None:
        if self.billing(pass_env) == "subscription":
            return LENT
        return next((name for name in self.keys_at_hand() if name in pass_env), None)

    def lending_notice(self) -> str:
        return self.profile.lending_notice

    def keys_at_hand(self) -> tuple[str, ...]:
        names: Sequence[str] = ()
        with suppress(AcpError):
            names = self.profile.key_names()
        return tuple(name for name in names or self._kind.keys if os.environ.get(name))[:1]

    def addresses(self, pass_env: Sequence[str]) -> Iterable[str]:
        return self._setup(pass_env).addresses

    def self_test_inputs(self, spec: TaskSpec) -> Iterable[Path | str] | None:
        """None of the user's settings bear on it. Only npm's layout shows that a program is no mere shim."""
        program = Path(shutil.which(self.profile.name) or "").resolve()
        return [program] if "node_modules" in program.parts and not self._kind.takes_argv else None

    def instruction_files(self) -> Iterable[Path]:
        return filter(None, [self.profile.instruction_file()])

    def warnings(self, mandate: Mandate) -> Iterator[str]:
        tasks = ", ".join(task.id for task in mandate.tasks if task.agent_name == self._kind.name)
        if tasks:
            yield from self._setup(mandate.pass_env).warnings
        if tasks and self._kind.takes_argv:
            fence = (
                "only the sandbox confines it" if mandate.sandbox else "with no sandbox, nothing confines it"
            )
            yield f"the ACP agent of {tasks} may act without asking the guard, as a command does: {fence}"

    def _setup(self, pass_env: Sequence[str]) -> UserSetup:
        try:
            return self.profile.user_setup(from_shell(*pass_env), None)
        except AcpError:
            # `login_problem` reports it.
            return UserSetup()


ADAPTER = AcpAdapter(AcpProfile())
