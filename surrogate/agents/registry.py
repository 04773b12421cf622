"""From an agent's name to its adapter, which is imported when it is first asked for."""

from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from urllib.parse import urlsplit

from surrogate.agents.adapter import Adapter
from surrogate.agents.model import Model
from surrogate.agents.worker import Worker
from surrogate.core.agent_table import DEFAULT_AGENT, JUDGE_NAMES, agent_kind
from surrogate.core.errors import Problem, SurrogateError
from surrogate.core.hosts import canonical_host, pattern_for
from surrogate.core.mandate import Mandate, TaskSpec, name_of
from surrogate.core.night.events import Billing
from surrogate.workspace.launcher import Launcher


def adapter_for(agent: str) -> Adapter:
    if not (module := agent_kind(agent).adapter):
        raise SurrogateError(f"this version has no agent named {agent}")
    adapter: Adapter = import_module(f"surrogate.agents.{module}").ADAPTER
    return adapter


def worker_for(spec: TaskSpec, launcher: Launcher) -> Worker:
    return adapter_for(spec.agent_name).worker(spec, launcher)


def judge_agent(mandate: Mandate) -> str:
    """`none`, or the name of the agent that judges."""
    if mandate.judge != "agent":
        return name_of(mandate.judge)
    return next((task.agent_name for task in mandate.tasks if task.agent in JUDGE_NAMES), DEFAULT_AGENT)


def judge_for(mandate: Mandate, launcher: Launcher) -> Model | None:
    return None if mandate.judge == "none" else adapter_for(judge_agent(mandate)).model(mandate, launcher)


def agents_of(mandate: Mandate) -> list[str]:
    """The names of the night's workers and of its judge."""
    names = [*(task.agent_name for task in mandate.tasks), judge_agent(mandate)]
    return [name for name in dict.fromkeys(names) if name != "none"]


def billing(agent: str, pass_env: Sequence[str]) -> Billing:
    """How the agent will be billed. A metered key reaches it only if `pass_env` names it."""
    return adapter_for(agent).billing(pass_env)


async def login_problem(agent: str, launcher: Launcher, pass_env: Sequence[str]) -> Problem | None:
    """Why the agent could not log in tonight. Changes nothing and calls no model."""
    return await adapter_for(agent).login_problem(launcher, pass_env)


def keys_at_hand(agent: str) -> tuple[str, ...]:
    """The variables with which the agent would be billed by use, if they were passed on."""
    return adapter_for(agent).keys_at_hand()


def hosts_of(agent: str, pass_env: Sequence[str]) -> tuple[str, ...]:
    """What the agent must reach for its model, each as `host` or `host:port`."""
    configured = map(_host_in, adapter_for(agent).addresses(pass_env))
    return tuple(dict.fromkeys(filter(None, (*agent_kind(agent).hosts, *configured))))


def _host_in(url: str) -> str | None:
    with suppress(ValueError):
        parts = urlsplit(url)
        if host := canonical_host(parts.hostname or ""):
            return pattern_for(host, parts.port or (80 if parts.scheme == "http" else 443))
    return None
