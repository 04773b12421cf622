"""Asking, once, before the user's own login is lent to a night's agent."""

from collections.abc import Iterable, Sequence
from functools import partial
from textwrap import indent

from surrogate.agents.adapter import LENT
from surrogate.agents.registry import adapter_for
from surrogate.bedtime.prompter import Prompter, launched
from surrogate.bedtime.record import read_record, updating_record
from surrogate.core.errors import SurrogateError
from surrogate.store.home import Home


def needs_leave(home: Home, agent: str, pass_env: Sequence[str]) -> bool:
    adapter = adapter_for(agent)
    lends = bool(adapter.lending_notice()) and adapter.login_source(pass_env) == LENT
    return lends and agent not in read_record(home).lent


def confirm_lending(home: Home, prompter: Prompter, agents: Iterable[str], pass_env: Sequence[str]) -> None:
    """Raises if the user says no. A script is not asked, and has a line in the read-back instead."""
    for agent in agents if prompter.attended else ():
        if agent == "none" or not needs_leave(home, agent, pass_env):
            continue
        adapter = adapter_for(agent)
        # With nothing to lend, whoever needs the login says how to get one.
        if launched(partial(adapter.login_problem, pass_env=pass_env)):
            continue
        prompter.heading("Which login should the agent use?")
        prompter.say(f"{adapter.lending_notice()}\n\nThe way that its maker documents:")
        prompter.say(indent(adapter.login_steps(), "  ") + "\n")
        if not prompter.confirm("Lend your own login instead, now and from now on?", default=False):
            raise SurrogateError("nothing was started. Follow the steps above, then run this again.")
        with updating_record(home) as record:
            record.lent.append(agent)
