"""`surrogate check`."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import click

from surrogate.agents.registry import login_problem
from surrogate.cli.common import pass_home, say
from surrogate.report.readback import read_back
from surrogate.store.home import Home
from surrogate.tasks.plan import Plan, plan_night
from surrogate.workspace.launcher import Launcher


@click.command("check")
@click.argument("mandate", type=click.Path(path_type=Path))
@pass_home
def command(home: Home, mandate: Path) -> None:
    """Validate a mandate and read it back. Runs nothing.

    \b
    Example:
      surrogate check tonight.yaml
    """
    say(read_back(asyncio.run(_planned(home, mandate))).rstrip())


async def _planned(home: Home, mandate: Path) -> Plan:
    async with Launcher() as launcher:
        plan = await plan_night(home, mandate, launcher, datetime.now(UTC))
        pass_env = plan.opened.mandate.pass_env
        logins = [await login_problem(agent, launcher, pass_env) for agent in plan.opened.billing]
    warnings = (*plan.opened.warnings, *(problem.sentence() for problem in logins if problem))
    return replace(plan, opened=replace(plan.opened, warnings=warnings))
