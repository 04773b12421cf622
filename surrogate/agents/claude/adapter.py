"""Claude Code's entry in the table of agents."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from surrogate.agents.adapter import Adapter, RepositorySettings
from surrogate.agents.claude import binary, login, user
from surrogate.agents.claude.model import ClaudeModel
from surrogate.agents.claude.repository import read_repository
from surrogate.agents.claude.worker import ClaudeWorker
from surrogate.core.errors import Problem
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.night.events import Billing
from surrogate.store.accepted import Accepted
from surrogate.store.home import Home
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project


class ClaudeAdapter(Adapter):
    def worker(self, spec: TaskSpec, launcher: Launcher) -> ClaudeWorker:
        return ClaudeWorker(launcher)

    def model(self, mandate: Mandate, launcher: Launcher) -> ClaudeModel:
        return ClaudeModel(launcher, mandate.judge_model, mandate.pass_env)

    def billing(self, pass_env: Sequence[str]) -> Billing:
        return login.billing(pass_env)

    async def login_problem(self, launcher: Launcher, pass_env: Sequence[str]) -> Problem | None:
        return await login.problem(launcher, pass_env)

    def login_source(self, pass_env: Sequence[str]) -> str | None:
        return login.source(pass_env)

    def lending_notice(self) -> str:
        return login.LENDING

    def login_steps(self) -> str:
        return login.steps()

    def keys_at_hand(self) -> tuple[str, ...]:
        return login.keys_at_hand()

    def addresses(self, pass_env: Sequence[str]) -> Iterable[str]:
        env = user.environment(pass_env)
        aws, google = env.get("AWS_REGION", "us-east-1"), env.get("CLOUD_ML_REGION", "global")
        clouds = {
            "BEDROCK": [
                f"{service}.{aws}.amazonaws.com" for service in ("bedrock-runtime", "bedrock", "sts")
            ],
            "VERTEX": [
                f"{google}-aiplatform.googleapis.com".removeprefix("global-"),
                "oauth2.googleapis.com",
            ],
            "FOUNDRY": [f"{env.get('ANTHROPIC_FOUNDRY_RESOURCE')}.services.ai.azure.com"],
        }
        return [
            *(value for name, value in env.items() if name.endswith("BASE_URL")),
            *(
                f"https://{host}"
                for name, hosts in clouds.items()
                if f"CLAUDE_CODE_USE_{name}" in env
                for host in hosts
            ),
        ]

    def self_test_inputs(self, spec: TaskSpec) -> Iterable[Path | str]:
        managed = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))
        return [
            binary.find() or "",
            binary.users_own() or "",
            user.folder() / "settings.json",
            user.folder() / "plugins/installed_plugins.json",
            *(path for folder in managed for path in sorted(folder.glob("managed-settings*"))),
            *(path for folder in managed for path in sorted(folder.glob("managed-settings.d/*"))),
            # The self-test brings its own model.
            *(f"{k}={v}" for k, v in sorted(user.environment(()).items()) if not k.endswith("BASE_URL")),
        ]

    def instruction_files(self) -> Iterable[Path]:
        return [user.folder() / "CLAUDE.md", *sorted(user.folder().glob("rules/*.md"))]

    async def repository_settings(
        self, project: Project, commit: str, home: Home | None
    ) -> RepositorySettings:
        found = await read_repository(project, commit, Accepted(home, project.path) if home else None)
        return RepositorySettings(found.to_accept(), tuple(found.left_out()))


ADAPTER = ClaudeAdapter()
