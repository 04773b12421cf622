"""`surrogate holds`"""

import shlex

import click

from surrogate.cli.common import json_option, only_night_option, pass_home, say
from surrogate.core.errors import SurrogateError
from surrogate.morning.cards import hold_card
from surrogate.morning.nights import every_night
from surrogate.report.escaping import json_line
from surrogate.report.rulings import open_holds
from surrogate.store.home import Home


@click.command("holds")
@json_option
@only_night_option
@pass_home
def command(home: Home, as_json: bool, night_id: str | None) -> None:
    """List the open holds of all nights, each with the command that answers it.

    A log that cannot be read is named after the others' holds, and the exit code is 1.

    \b
    Example:
      surrogate holds
    """
    damage: list[Exception] = []
    holds = [hold for night in every_night(home, damage.append, night_id) for hold in open_holds(night)]
    if as_json:
        click.echo(json_line(holds), nl=False)
    elif holds:
        say(
            "\n\n".join("\n".join([*hold_card(hold), _offer(home, hold["answer_command"])]) for hold in holds)
        )
    elif not damage:
        say("Nothing waits for you.")
    if damage:
        raise SurrogateError(
            "\n".join(["some logs cannot be read, so their holds are missing:", *map(str, damage)])
        )


def _offer(home: Home, offered: str) -> str:
    """Pasted without its `--home`, a command could answer another home's hold of the same id."""
    if home != Home.locate():
        offered = shlex.join(["surrogate", "--home", str(home.root)]) + offered.removeprefix("surrogate")
    return f"  $ {offered}"
