"""`surrogate check`."""

import asyncio
from datetime import UTC, datetime
from pathlib import Path

import click

from surrogate.cli.common import pass_home, say
from surrogate.coordinator.plan import Plan, plan_night
from surrogate.report.readback import read_back
from surrogate.store.home import Home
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

    async def plan() -> Plan:
        async with Launcher() as launcher:
            return await plan_night(home, mandate, launcher, datetime.now(UTC))

    say(read_back(asyncio.run(plan())).rstrip())
