"""`surrogate recover`"""

import click

from surrogate.cli.common import only_night_option, pass_home, say
from surrogate.core.errors import SurrogateError
from surrogate.store.home import Home


@click.command("recover")
@only_night_option
@pass_home
def command(home: Home, night_id: str | None) -> None:
    """Make a damaged log whole again, from the lines that can be trusted.

    The damaged file is kept, and the report says what was left out. A question whose ruling is in doubt is
    held for you, and work whose checks are in doubt is checked again.

    \b
    Example:
      surrogate recover --night 2026-03-14
    """
    from surrogate.coordinator.saved_reports import write_reports
    from surrogate.morning.recovery import is_whole, recover
    from surrogate.store.log import read_night

    names = [home.night(night_id)] if night_id else home.nights()
    damaged, failures = [name for name in names if not is_whole(home, name)], []
    for name in damaged:
        try:
            recover(home, name)
        except SurrogateError as error:
            failures.append(str(error))
            continue
        night = read_night(home, name)
        write_reports(home, night)
        say(f"Night {name}: {night.warnings[-1]}")
        if any(task.state == "waiting" for task in night.tasks.values()):
            say(f"To send the work on: surrogate resume --night {name}")
    if failures:
        raise SurrogateError("\n".join(failures))
    if not damaged:
        say("No log is damaged.")
