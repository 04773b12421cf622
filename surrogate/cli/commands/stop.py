import click

from surrogate.cli.common import night_of_task, night_option, pass_home, say
from surrogate.cli.watching import name_other_running_nights
from surrogate.coordinator import control
from surrogate.core.night.events import Dropped, StopRequested
from surrogate.report import offers
from surrogate.report.status import status_text
from surrogate.store.home import Home
from surrogate.store.log import read_night


@click.command("stop")
@click.argument("task", required=False)
@night_option
@pass_home
def command(home: Home, task: str | None, night_id: str | None) -> None:
    """End a night cleanly. Work is committed and the report written; `resume` goes on.

    With a TASK, drop only that one. Its work stays on its branch, and `revise` brings it back.

    \b
    Example:
      surrogate stop
      surrogate stop csv-export
    """
    if task is not None:
        _drop(home, night_of_task(home, [task], night_id), task)
        return
    night_id = home.night(night_id)
    control.submit(home, night_id, [StopRequested()])
    control.wait_for_rest(home, night_id)
    say(status_text(read_night(home, night_id), running=False))
    name_other_running_nights(home, night_id)


def _drop(home: Home, night_id: str, name: str) -> None:
    control.submit(home, night_id, [Dropped(task=name)])
    night = read_night(home, night_id)
    task = night.tasks[name]
    say(f"Dropped {name}." + (f" Its work stays on {task.branch}." if task.changes else ""))
    if skipped := [other.id for other in night.dependants(name) if other.state == "skipped"]:
        say(f"Skipped, since they build on it: {', '.join(skipped)}.")
    say(f"To bring it back: {offers.on_task('revise', night, task)}")
