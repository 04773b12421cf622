"""Claude Code's entry in the table of agents."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from surrogate.agents.adapter import Adapter
from surrogate.agents.claude import binary, login, user
from surrogate.agents.claude.model import ClaudeModel
from surrogate.agents.claude.worker import ClaudeWorker
from surrogate.core.errors import Problem
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.night.events import Billing
from surrogate.workspace.launcher import Launcher


class ClaudeAdapter(Adapter):
    def worker(self, spec: TaskSpec, launcher: Launcher) -> ClaudeWorker:
        return ClaudeWorker(launcher)

    def model(self, mandate: Mandate, launcher: Launcher) -> ClaudeModel:
        return ClaudeModel(launcher, mandate.judge_model, mandate.pass_env)

    def billing(self, pass_env: Sequence[str]) -> Billing:
        return login.billing(pass_env)

    async def login_problem(self, launcher: Launcher, pass_env: Sequence[str]) -> Problem | None:
        return await login.problem(launcher, pass_env)

    def keys_at_hand(self) -> tuple[str, ...]:
        return login.keys_at_hand()

    def addresses(self, pass_env: Sequence[str]) -> Iterable[str]:
        return [value for name, value in user.environment(pass_env).items() if name.endswith("BASE_URL")]

    def self_test_inputs(self, spec: TaskSpec) -> Iterable[Path | str]:
        managed = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))
        return [
            binary.find() or "",
            user.folder() / "settings.json",
            user.folder() / "plugins/installed_plugins.json",
            *(path for folder in managed for path in sorted(folder.glob("managed-settings*"))),
            *(path for folder in managed for path in sorted(folder.glob("managed-settings.d/*"))),
            # The self-test brings its own model.
            *(f"{k}={v}" for k, v in sorted(user.environment(()).items()) if not k.endswith("BASE_URL")),
        ]

    def instruction_files(self) -> Iterable[Path]:
        return [user.folder() / "CLAUDE.md", *sorted(user.folder().glob("rules/*.md"))]


ADAPTER = ClaudeAdapter()
