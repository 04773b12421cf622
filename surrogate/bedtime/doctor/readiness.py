"""Probing for one night: a miss in a part that it needs refuses it, and any other only warns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from surrogate.agents.registry import agents_of, judge_agent, keys_at_hand, login_problem
from surrogate.bedtime.doctor.logins import only_keys, with_steps
from surrogate.bedtime.doctor.probes import PROBES, examine
from surrogate.coordinator.control import is_running
from surrogate.core.agent_table import DEFAULT_AGENT, JUDGE_NAMES
from surrogate.core.errors import Problem
from surrogate.core.mandate import Mandate
from surrogate.store.home import Home
from surrogate.workspace.launcher import Launcher

NEEDED = ("git", "home", "disk", "sandbox")
# The read-back itself tells of an empty library.
ADVISORY = ("sleep", "lid", "battery")


@dataclass
class Readiness:
    refusals: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    has_judge: bool = False


async def other_agent(mandate: Mandate, launcher: Launcher, agreed_keys: Sequence[str]) -> str | None:
    """The agent that the user has logged in, if the tasks are left to the default one and it is not."""
    by_default = all(task.agent == DEFAULT_AGENT and not task.model for task in mandate.tasks)
    if not by_default or not await login_problem(DEFAULT_AGENT, launcher, agreed_keys):
        return None
    others = [name for name in JUDGE_NAMES if name != DEFAULT_AGENT]
    for name in others:
        if not await login_problem(name, launcher, ()):
            return name
    for name in () if keys_at_hand(DEFAULT_AGENT) else others:
        if await only_keys(name, launcher):
            return name
    return None


async def keys_needed(mandate: Mandate, launcher: Launcher) -> dict[str, tuple[str, ...]]:
    """By agent: the keys that are its only login, and that `pass_env` does not name."""
    return {
        agent: keys
        for agent in agents_of(mandate)
        if await login_problem(agent, launcher, mandate.pass_env)
        if (keys := await only_keys(agent, launcher, mandate.pass_env))
    }


async def readiness(home: Home, mandate: Mandate, launcher: Launcher) -> Readiness:
    ready = Readiness(has_judge=judge_agent(mandate) != "none")
    names = {*NEEDED, *ADVISORY} - (set() if mandate.sandbox else {"sandbox"})
    for name, found in (await examine(home, launcher, (p for p in PROBES if p.name in names))).items():
        if found.state == "fail" and name in NEEDED:
            ready.refusals.append(
                Problem(found.detail, found.fix + " (`--no-sandbox`)" * (name == "sandbox"))
            )
        elif found.state != "ok":
            ready.warnings.append(f"{found.detail}: {found.fix}")
    workers = {task.agent_name for task in mandate.tasks}
    for agent in agents_of(mandate):
        if not (problem := await login_problem(agent, launcher, mandate.pass_env)):
            continue
        if keys := await only_keys(agent, launcher, mandate.pass_env):
            what = f"the only login of {agent} is {keys[0]}, which is billed by use"
            problem = Problem(what, "add --metered to use it, or log in to a subscription")
        if agent in workers:
            problem = with_steps(agent, problem, mandate.pass_env)
            ready.refusals.append(replace(problem, fix=problem.fix.replace("\n", "\n       ")))
        else:
            ready.has_judge = False
            ready.warnings.append(f"there is no judge, so most questions will be held: {problem.sentence()}")
    if judge_agent(mandate) == "none" and any(grant.about for grant in mandate.grants):
        ready.warnings.append("with `judge: none`, nothing can match a question to an `about` grant")
    for night in home.nights()[-1:]:
        if is_running(home, night):
            ready.warnings.append(f"night {night} is still running, with a budget of its own")
    return ready
