"""Which adapter serves which agent. Each is imported when it is asked for, as some are heavy."""

from collections.abc import Sequence

from surrogate.agents.model import Model
from surrogate.agents.worker import Worker
from surrogate.core.errors import Problem, SurrogateError
from surrogate.core.mandate import Command, Mandate, TaskSpec
from surrogate.core.night.events import Billing
from surrogate.workspace.launcher import Launcher


def worker_for(spec: TaskSpec, launcher: Launcher) -> Worker:
    if isinstance(spec.agent, Command):
        from surrogate.agents.command.worker import CommandWorker

        return CommandWorker(spec.agent.command, launcher)
    if spec.agent == "claude":
        from surrogate.agents.claude.worker import ClaudeWorker

        return ClaudeWorker(launcher)
    if spec.agent == "codex":
        from surrogate.agents.codex.worker import CodexWorker

        return CodexWorker(launcher)
    if spec.agent == "orca":
        from surrogate.agents.orca.worker import OrcaWorker

        return OrcaWorker(launcher, is_remote=spec.on is not None)
    raise SurrogateError(f"there is no worker for the agent {spec.agent}")


def judge_agent(mandate: Mandate) -> str:
    """`none`, `command`, or the agent that judges."""
    if isinstance(mandate.judge, Command):
        return "command"
    if mandate.judge != "agent":
        return mandate.judge
    return next((task.agent_name for task in mandate.tasks if task.agent in ("claude", "codex")), "claude")


def judge_for(mandate: Mandate, launcher: Launcher) -> Model | None:
    if isinstance(mandate.judge, Command):
        from surrogate.agents.command.model import CommandModel

        return CommandModel(mandate.judge.command, launcher)
    agent = judge_agent(mandate)
    if agent == "none":
        return None
    if agent == "claude":
        from surrogate.agents.claude.model import ClaudeModel

        return ClaudeModel(launcher, mandate.judge_model, mandate.pass_env)
    if agent == "codex":
        from surrogate.agents.codex.model import CodexModel

        return CodexModel(launcher, mandate.judge_model, mandate.pass_env)
    raise SurrogateError(f"there is no judge for the agent {agent}")


def billing(agent: str, pass_env: Sequence[str]) -> Billing:
    """How the agent will be billed. A metered key reaches it only if `pass_env` names it."""
    if agent == "claude":
        from surrogate.agents.claude import login

        return login.billing(pass_env)
    if agent == "codex":
        from surrogate.agents.codex import account

        return account.billing(pass_env)
    return "unknown"


async def login_problem(agent: str, launcher: Launcher, pass_env: Sequence[str]) -> Problem | None:
    """Why the agent could not log in tonight. Changes nothing and calls no model."""
    if agent == "claude":
        from surrogate.agents.claude import login

        return await login.problem(launcher, pass_env)
    if agent == "codex":
        from surrogate.agents.codex import account

        return await account.login_problem(launcher, pass_env)
    return None
