"""Probes of an agent: its login, and whether the guard stops it."""

from collections.abc import Sequence
from dataclasses import replace

from surrogate.agents.adapter import LENT
from surrogate.agents.registry import adapter_for, billing, keys_at_hand, login_problem
from surrogate.bedtime.doctor.finding import ProbeResult
from surrogate.bedtime.lending import needs_leave
from surrogate.core.errors import Problem
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.store.home import Home
from surrogate.tasks import passed_self_tests
from surrogate.tasks.preflight import self_test
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.sandbox_check import sandbox_problem

_BILLED = {"subscription": "logged in to a subscription", "metered": "logged in with a metered key"}


async def only_keys(agent: str, launcher: Launcher, pass_env: tuple[str, ...] = ()) -> tuple[str, ...]:
    """For an agent that cannot log in: the keys at hand, if they would let it."""
    keys = keys_at_hand(agent)
    return keys if keys and not await login_problem(agent, launcher, (*pass_env, *keys)) else ()


def with_steps(agent: str, problem: Problem, pass_env: Sequence[str]) -> Problem:
    """For a user who has neither a key nor a token: the way to one, step by step."""
    adapter = adapter_for(agent)
    if adapter.login_source(pass_env) != LENT or keys_at_hand(agent) or not adapter.login_steps():
        return problem
    return replace(problem, fix=f"{adapter.login_steps()}\nOr run `{agent} auth login`, and lend that login.")


async def agent_ready(agent: str, home: Home, launcher: Launcher) -> ProbeResult | None:
    if not adapter_for(agent).is_in_use():
        return None
    problem = await login_problem(agent, launcher, ())
    keys = await only_keys(agent, launcher) if problem else ()
    if problem and not keys:
        return ProbeResult.failed(with_steps(agent, problem, ()))
    spec = TaskSpec(id="doctor", project="", goal="", agent=agent)
    # A broken sandbox is another probe's to report.
    mandate = Mandate(tasks=(spec,), sandbox=await sandbox_problem(launcher) is None)
    notes: list[str] = []
    if fault := await self_test(mandate, spec, launcher, notes):
        passed_self_tests.forget(home, agent)
        return ProbeResult("fail", fault.what, f"see that `{agent}` runs, then reinstall decision-surrogate")
    if keys:
        detail = f"the guard stops it, but its only login is {keys[0]}, which is billed by use"
        return ProbeResult("warn", detail, "run `surrogate start --metered`, or say yes when `start` asks")
    if needs_leave(home, agent, ()):
        detail = "the guard stops it, but it has only your own login, which `start` would ask to lend"
        return ProbeResult("warn", ". ".join([detail, *notes]), adapter_for(agent).login_steps())
    passed = f"{_BILLED.get(billing(agent, ()), 'logged in')}, and the guard stops it"
    return ProbeResult("ok", ". ".join([passed, *notes]))
