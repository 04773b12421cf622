import click

from surrogate.cli.common import json_option, night_option, pass_home, say, say_json
from surrogate.coordinator.control import is_running
from surrogate.report.status import status, status_text
from surrogate.store.home import Home
from surrogate.store.log import read_night


@click.command("status")
@night_option
@json_option
@pass_home
def command(home: Home, night_id: str | None, as_json: bool) -> None:
    """Look in on a night.

    \b
    Example:
      surrogate status
    """
    night_id = home.night(night_id)
    running = is_running(home, night_id)
    night = read_night(home, night_id)
    if as_json:
        say_json(status(night, running))
    else:
        say(status_text(night, running))
