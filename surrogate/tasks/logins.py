"""Which login each agent of a night has, and whether this shell still has it."""

import os

from surrogate.agents.adapter import LENT
from surrogate.agents.registry import adapter_for, agents_of, judge_agent
from surrogate.core.agent_table import agent_kind
from surrogate.core.errors import Problem
from surrogate.core.mandate import Mandate
from surrogate.core.night.moves import FINISHED
from surrogate.core.night.state import Night
from surrogate.store.home import Home


def login_sources(mandate: Mandate) -> dict[str, str]:
    sources = {agent: adapter_for(agent).login_source(mandate.pass_env) for agent in agents_of(mandate)}
    return {agent: source for agent, source in sources.items() if source}


def missing_login(home: Home, night: Night) -> Problem | None:
    """Without the night's key, work would fail out of sight, or go on under a login that nobody chose."""
    if home.demo_user.is_dir():
        # The demo brings its own model and key.
        return None
    unfinished = [task.spec.agent_name for task in night.all_tasks() if task.state not in FINISHED]
    for agent in dict.fromkeys([*unfinished, judge_agent(night.mandate)] if unfinished else ()):
        kind = agent_kind(agent)
        name = night.opened.logins.get(agent) or _key_in_older_log(night, agent)
        if name and name != LENT and not os.environ.get(name):
            what = f"night {night.id} cannot go on from this shell, which lacks {name} for {kind.title}"
            return Problem(what, f"export {name} here, or use the shell that started the night")
    return None


def _key_in_older_log(night: Night, agent: str) -> str | None:
    """Such a log says only how the agent was billed."""
    pass_env = night.mandate.pass_env
    if night.opened.billing.get(agent) != "metered" or adapter_for(agent).billing(pass_env) == "metered":
        return None
    return next((key for key in agent_kind(agent).keys if key in pass_env), None)
