import click

from surrogate.cli.common import night_option, pass_home, say
from surrogate.cli.watching import name_other_running_nights
from surrogate.coordinator import control
from surrogate.core.night.events import StopRequested
from surrogate.report.status import status_text
from surrogate.store.home import Home
from surrogate.store.log import read_night


@click.command("stop")
@night_option
@pass_home
def command(home: Home, night_id: str | None) -> None:
    """End a night cleanly. Work is committed and the report written; `resume` goes on.

    \b
    Example:
      surrogate stop
    """
    night_id = home.night(night_id)
    control.submit(home, night_id, [StopRequested()])
    control.wait_for_rest(home, night_id)
    say(status_text(read_night(home, night_id), running=False))
    name_other_running_nights(home, night_id)
