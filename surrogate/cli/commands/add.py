"""`surrogate add`."""

from pathlib import Path

import click

from surrogate.bedtime.goals import goals_in
from surrogate.bedtime.record import Queued, read_record, updating_record
from surrogate.cli.common import pass_home, say
from surrogate.core.errors import BadInput, Problem
from surrogate.core.text import head, one_line
from surrogate.store.home import Home


@click.command("add")
@click.argument("goal", nargs=-1, type=click.Path(readable=False))
@click.option("--project", type=click.Path(path_type=Path), metavar="DIR", help="Default: where you are.")
@click.option("--remove", multiple=True, type=int, metavar="N", help="Take task N off the queue.")
@pass_home
def command(home: Home, goal: tuple[str, ...], project: Path | None, remove: tuple[int, ...]) -> None:
    """Queue a goal, or a to-do list, for the next `start`. With no GOAL, show the queue.

    \b
    Example:
      surrogate add "Fix the rounding of late fees"
    """
    goals = goals_in(goal, project) if goal else None
    if goals or remove:
        with updating_record(home) as record:
            if unknown := [number for number in remove if not 1 <= number <= len(record.queue)]:
                raise BadInput(Problem(f"the queue has no task {unknown[0]}", "`surrogate add` shows it"))
            kept = [task for number, task in enumerate(record.queue, 1) if number not in remove]
            # The queue has no notes of its own, so each task carries its list's.
            notes = f"\n\nNotes:\n{goals.notes}" if goals and goals.notes else ""
            new = [Queued(task.project, task.goal + notes) for task in (goals.tasks if goals else ())]
            record.queue = list(dict.fromkeys(kept + new))
    for item in goals.left_out if goals else ():
        say(f"Left out, {one_line(item)}")
    queue = read_record(home).queue
    say("Queued for the next `surrogate start`:" if queue else "The queue is empty.")
    for number, task in enumerate(queue, 1):
        say(f"  {number}. {head(one_line(task.goal), 200)}  ({task.project})")
