"""A night in the foreground, as `run` and `resume` show it."""

import sys
from contextlib import suppress
from functools import partial

from surrogate.cli.common import agents_environment, say
from surrogate.cli.watching import Show, showing
from surrogate.coordinator.night_runner import run_night
from surrogate.coordinator.supervisor import CRASHED, LOG_FAILED
from surrogate.core.errors import SurrogateError
from surrogate.core.night.events import Event, Resumed
from surrogate.core.night.state import Night
from surrogate.report.summary import summary
from surrogate.store.home import Home, cannot_write
from surrogate.store.journal import LogFailure


def work_in_foreground(
    home: Home, night_id: str, resumed: Resumed, *, tested: bool, supervised: bool = False
) -> None:
    patient = supervised or sys.stdout.isatty()
    try:
        with agents_environment(home), showing(home) as show:
            night = run_night(
                home, night_id, resumed, tested=tested, watcher=partial(_tell, show), patient=patient
            )
    except (SurrogateError, OSError) as error:
        if supervised and (isinstance(error, LogFailure) or cannot_write(home.state)):
            with suppress(OSError):
                say(f"Error: {error}", err=True)
            sys.exit(LOG_FAILED)
        raise
    except Exception as error:
        where = home.diagnostics(night_id)
        say(f"Error: the coordinator crashed: {error!r}. See {where}; `surrogate resume` goes on.", err=True)
        sys.exit(CRASHED)
    say("\n" + "\n".join(summary(night)))
    say(f"Report: {home.report(night_id, 'html')}")


def _tell(show: Show, night: Night, event: Event) -> None:
    # A closed terminal or pipe must not end the night.
    with suppress(OSError):
        show(night, [event], night.awake)
