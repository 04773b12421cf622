"""Codex's entry in the table of agents."""

import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from surrogate.agents.adapter import LENT, Adapter
from surrogate.agents.codex import account
from surrogate.agents.codex.failures import CodexError
from surrogate.agents.codex.login import KEY, SPARE_KEY
from surrogate.agents.codex.model import CodexModel
from surrogate.agents.codex.settings import CodexSettings, user_folder
from surrogate.agents.codex.worker import CodexWorker
from surrogate.core.errors import Problem
from surrogate.core.mandate import Mandate, Price, TaskSpec
from surrogate.core.night.events import Billing
from surrogate.workspace.launcher import Launcher


class CodexAdapter(Adapter):
    def worker(self, spec: TaskSpec, launcher: Launcher) -> CodexWorker:
        return CodexWorker(launcher)

    def model(self, mandate: Mandate, launcher: Launcher) -> CodexModel:
        return CodexModel(launcher, mandate.judge_model, mandate.pass_env, mandate.prices.get("codex"))

    def billing(self, pass_env: Sequence[str]) -> Billing:
        return account.billing(pass_env)

    async def login_problem(self, launcher: Launcher, pass_env: Sequence[str]) -> Problem | None:
        return await account.login_problem(launcher, pass_env)

    def login_source(self, pass_env: Sequence[str]) -> str | None:
        login = account.login_in_files(pass_env)
        return None if login is None else LENT if login.token else next(iter(login.variables), None)

    def assumed_price(self) -> Price:
        """On the high side, since a cap that is reached early costs less than one that is passed."""
        return Price(input=5, cached=0.5, output=30)

    def keys_at_hand(self) -> tuple[str, ...]:
        return tuple(name for name in (KEY, SPARE_KEY) if os.environ.get(name))[:1]

    def addresses(self, pass_env: Sequence[str]) -> Iterable[str]:
        try:
            settings = CodexSettings.of_user()
        except CodexError:
            # `login_problem` reports settings that cannot be read.
            return ()
        named = {**settings.config, **settings.provider}
        return [str(value) for key, value in named.items() if key.endswith("base_url")]

    def self_test_inputs(self, spec: TaskSpec) -> Iterable[Path | str] | None:
        program = Path(shutil.which("codex") or "").resolve()
        # Anything else may be a version manager's shim, which stays the same when Codex changes.
        if not program.name.startswith("codex") or "shims" in program.parts:
            return None
        return [
            program,
            account.billing(()),
            user_folder() / "config.toml",
            *sorted(Path("/etc/codex").glob("*")),
        ]

    def instruction_files(self) -> Iterable[Path]:
        return [user_folder() / "AGENTS.md"]


ADAPTER = CodexAdapter()
