import sys

import click

from surrogate.cli.common import night_option, pass_home, say
from surrogate.core.errors import BadInput, Problem
from surrogate.store.home import Home


@click.command("clean")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@night_option
@pass_home
def command(home: Home, yes: bool, night_id: str | None) -> None:
    """Remove the trees of finished work that was taken, merged or squashed.

    Branches, logs and reports stay. So does any tree that holds work which is nowhere else.

    \b
    Example:
      surrogate clean --night 2026-03-14
    """
    from surrogate.morning.clean import remove, survey
    from surrogate.store.log import read_night

    night = read_night(home, night_id)
    fates = survey(home, night)
    for fate in fates:
        say(f"{'remove' if fate.removable else 'keep  '} {fate.task}: {fate.why}")
    removable = [fate.task for fate in fates if fate.removable]
    if not removable:
        say("Nothing to remove.")
        return
    if not yes and not sys.stdin.isatty():
        raise BadInput(Problem("nothing was removed, since there is no terminal to ask on", "add --yes"))
    if yes or click.confirm("Remove these trees, with the ignored files in them?"):
        say(f"Removed: {', '.join(remove(home, night.id, removable)) or 'nothing, since they have changed'}.")
