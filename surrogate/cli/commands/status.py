import click

from surrogate.cli.common import json_option, night_option, pass_home, say, say_json
from surrogate.cli.watching import name_other_running_nights, status_now, watch
from surrogate.coordinator.control import is_running
from surrogate.morning.overview import needs_line, others_needing_user
from surrogate.morning.story import running_now
from surrogate.report.status import status
from surrogate.store.home import Home
from surrogate.store.log import read_night
from surrogate.store.presence import suspension


@click.command("status")
@night_option
@json_option
@click.option("--watch", "-w", "live", is_flag=True, help="Keep looking, until the night comes to rest.")
@pass_home
def command(home: Home, night_id: str | None, as_json: bool, live: bool) -> None:
    """Look in on a night.

    \b
    Example:
      surrogate status --watch
    """
    if live and as_json:
        raise click.UsageError(
            "Give --watch or --json, not both. `surrogate log --follow` prints JSON lines."
        )
    night_id = home.night(night_id)
    if live:
        watch(home, night_id)
        return
    running = is_running(home, night_id)
    night = read_night(home, night_id)
    if problem := suspension(home, night_id):
        say(f"Warning: {problem}", err=True)
    others = others_needing_user(home, night_id)
    if as_json:
        say_json(
            status(night, running, running_now(home, night) if running else {}) | {"other_nights": others}
        )
    else:
        say(status_now(home, night, running))
        name_other_running_nights(home, night_id)
        for other in others:
            say(f"Night {other['night']} needs you too: {needs_line(other)}. See: {other['report_command']}")
