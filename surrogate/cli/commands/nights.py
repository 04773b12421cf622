"""`surrogate nights`"""

from pathlib import Path

import click

from surrogate.cli.common import json_option, pass_home, say, say_json
from surrogate.store.home import Home


@click.command("nights")
@json_option
@pass_home
def command(home: Home, as_json: bool) -> None:
    """List the nights, and what each still needs of you.

    \b
    Example:
      surrogate nights
    """
    from surrogate.morning.overview import needs_line, overview

    records = overview(home, home.nights())
    if as_json:
        say_json(records)
        return
    if not records:
        say("There is no night yet. `surrogate start GOAL` begins one.")
    for each in records:
        states = list(each["tasks"].values())
        tally = f"{states.count('done')} of {len(states)} done"
        projects = ", ".join(Path(project).name for project in each["projects"])
        say(f"{each['night']:<13}  {each['state']:<8}  {tally}  {projects}")
        if each["needs_you"]:
            say(f"    Needs you: {needs_line(each)}")
