import asyncio
from dataclasses import replace
from pathlib import Path

import click

from surrogate.cli.common import pass_home, say
from surrogate.cli.foreground import work_in_foreground
from surrogate.cli.judging import confirm_on_terminal
from surrogate.core.night.events import NightOpened, Resumed
from surrogate.store.home import Home
from surrogate.store.journal import now
from surrogate.tasks.confirmed import open_night, same_night_cut_short
from surrogate.tasks.plan import plan_night
from surrogate.tasks.preflight import preflight
from surrogate.workspace.launcher import Launcher


@click.command("run")
@click.argument("mandate", type=click.Path(path_type=Path))
@pass_home
def command(home: Home, mandate: Path) -> None:
    """Run a mandate's night in the foreground, until no task can go on. Ctrl-C stops it cleanly.

    \b
    Example:
      surrogate run mandate.yaml
    """
    opened = asyncio.run(_prepared(home, mandate))
    confirm_on_terminal(opened.billing, opened.mandate.pass_env)
    if earlier := same_night_cut_short(home, opened):
        say(f"Night {earlier.night} was cut short with this mandate, and goes on in place of a new one.")
        opened = earlier
    night_id = earlier.night if earlier else open_night(home, opened)
    say(f"Night {night_id}, until {opened.until:%a %H:%M}.")
    for warning in opened.warnings:
        say(f"Warning: {warning}", err=True)
    work_in_foreground(home, night_id, Resumed(actor="user"), tested=True)


async def _prepared(home: Home, mandate: Path) -> NightOpened:
    async with Launcher() as launcher:
        opened = (await plan_night(home, mandate, launcher, now())).opened
        notes = await preflight(home, opened.mandate, opened.mandate.tasks, launcher)
    return replace(opened, warnings=(*opened.warnings, *notes))
