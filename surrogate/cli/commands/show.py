"""`surrogate show`"""

import asyncio
import time
from collections import Counter
from contextlib import suppress

import click

from surrogate.cli.common import json_option, night_of_task, night_option, pass_home, say
from surrogate.coordinator.control import is_running
from surrogate.core.errors import BadInput, Problem
from surrogate.core.night.state import Night, Task
from surrogate.morning.story import show_diff, story, whole_diff
from surrogate.report.escaping import json_line
from surrogate.report.rulings import Record
from surrogate.store.home import Home
from surrogate.store.log import POLL_SECONDS, Follower


@click.command("show")
@click.argument("name", metavar="TASK")
@click.option("--follow", "-f", is_flag=True, help="Go on printing for as long as the task runs or waits.")
@click.option("--diff", is_flag=True, help="Print its change, with what it has not committed yet.")
@night_option
@json_option
@pass_home
def command(home: Home, name: str, follow: bool, diff: bool, night_id: str | None, as_json: bool) -> None:
    """Show what a task's agent said and did, live or afterwards.

    \b
    Example:
      surrogate show csv-export --follow
    """
    if follow and (diff or as_json):
        raise click.UsageError("--follow goes with neither --diff nor --json.")
    follower = Follower(home.log(night_of_task(home, [name], night_id)))
    night = follower.catch_up()
    if (task := night.tasks.get(name)) is None:
        raise BadInput(
            Problem(f"night {night.id} has no task {name}", f"use one of {', '.join(night.tasks)}")
        )
    patch = asyncio.run(whole_diff(home, night, task, unsaved=True)) if diff else None
    if as_json:
        shown = {"night": night.id, "task": name, "state": task.state, "activity": story(home, night, task)}
        click.echo(json_line(shown | ({"diff": patch} if diff else {})), nl=False)
    elif patch:
        show_diff(patch)
    elif diff:
        say(f"{name} has changed nothing.", err=True)
    else:
        with suppress(KeyboardInterrupt):
            _tell(home, follower, task, follow)


def _tell(home: Home, follower: Follower, task: Task, follow: bool) -> None:
    night, told = follower.night, Counter[tuple[str, ...]]()
    say(f"{task.id}, in night {night.id}")
    while True:
        goes_on = follow and _at_work(home, follower.catch_up(), task)
        seen = Counter[tuple[str, ...]]()
        for entry in story(home, night, task):
            seen[key := tuple(entry.values())] += 1
            if seen[key] > told[key]:
                say(_line(entry))
        told = seen
        if not goes_on:
            break
        time.sleep(2 * POLL_SECONDS)
    say(f"It is {task.state}" + (f": {task.reason}" if task.reason else "."))


def _at_work(home: Home, night: Night, task: Task) -> bool:
    return task.state in ("waiting", "running") and is_running(home, night.id)


def _line(entry: Record) -> str:
    """Further lines are indented, so that a worker's words cannot pass for an entry."""
    return f"{entry['at'][11:19]} {entry['kind']:<8} " + str(entry["text"]).replace("\n", "\n" + " " * 18)
