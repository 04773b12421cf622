"""Probing for one night: a miss in a part that it needs refuses it, and any other only warns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from surrogate.agents.registry import judge_agent, login_problem
from surrogate.bedtime.doctor.logins import keys_at_hand, only_keys
from surrogate.bedtime.doctor.probes import PROBES, examine
from surrogate.coordinator.control import is_running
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


def agents_of(mandate: Mandate) -> list[str]:
    return list(dict.fromkeys([*(task.agent_name for task in mandate.tasks), judge_agent(mandate)]))


async def only_codex_works(mandate: Mandate, launcher: Launcher, agreed_keys: Sequence[str]) -> bool:
    """The tasks are left to Claude Code by default, and it is Codex that the user has logged in."""
    by_default = all(task.agent == "claude" and not task.model for task in mandate.tasks)
    if not by_default or not await login_problem("claude", launcher, agreed_keys):
        return False
    return not await login_problem("codex", launcher, ()) or (
        not keys_at_hand("claude") and bool(await only_keys("codex", launcher))
    )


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
            ready.refusals.append(problem)
        else:
            ready.has_judge = False
            ready.warnings.append(f"there is no judge, so most questions will be held: {problem.sentence()}")
    if judge_agent(mandate) == "none" and any(grant.about for grant in mandate.grants):
        ready.warnings.append("with `judge: none`, nothing can match a question to an `about` grant")
    for night in home.nights()[-1:]:
        if is_running(home, night):
            ready.warnings.append(f"night {night} is still running, with a budget of its own")
    return ready
