"""`surrogate add`."""

from pathlib import Path
from typing import Any

import click

from surrogate.bedtime.goals import NOTES, Goals, goals_in
from surrogate.bedtime.record import Queued, read_record, updating_record
from surrogate.cli.common import pass_home, recipe_given, recipe_options, say
from surrogate.core.errors import BadInput, Problem
from surrogate.core.text import head, one_line
from surrogate.store.home import Home


@click.command("add")
@click.argument("goal", nargs=-1, type=click.Path(readable=False))
@click.option("--project", type=click.Path(path_type=Path), metavar="DIR", help="Default: where you are.")
@click.option("--remove", multiple=True, type=int, metavar="N", help="Take task N off the queue.")
@click.option("--tonight", is_flag=True, help="Join the running night, in place of the queue.")
@click.option("--night", "night_id", metavar="ID", help="Join this night, even if it is at rest.")
@recipe_options
@pass_home
def command(
    home: Home,
    goal: tuple[str, ...],
    project: Path | None,
    remove: tuple[int, ...],
    tonight: bool,
    night_id: str | None,
    setup: tuple[str, ...],
    check: tuple[str, ...],
) -> None:
    """Queue a goal, or a to-do list, for the next `start`. With no GOAL, show the queue.

    \b
    Example:
      surrogate add "Fix the rounding of late fees"
      surrogate add "Document the export" --tonight
    """
    goals = goals_in(goal, project) if goal else None
    if goals:
        goals = goals.only_new(home, read_record(home).queue)
        for item in goals.left_out:
            say(f"Left out, {one_line(item)}")
    if tonight or night_id:
        if not goals or remove:
            raise click.UsageError("To join a night, give a GOAL and no --remove.")
        if goals.tasks:
            _join(home, night_id, goals, recipe_given(setup, check))
        return
    if setup or check:
        raise click.UsageError("--setup and --check go with --tonight. For the queue, give them to `start`.")
    if goals or remove:
        with updating_record(home) as record:
            if unknown := [number for number in remove if not 1 <= number <= len(record.queue)]:
                raise BadInput(Problem(f"the queue has no task {unknown[0]}", "`surrogate add` shows it"))
            kept = [task for number, task in enumerate(record.queue, 1) if number not in remove]
            # The queue has no notes of its own, so each task carries its list's.
            notes = NOTES + goals.notes if goals and goals.notes else ""
            new = [Queued(task.project, task.goal + notes) for task in (goals.tasks if goals else ())]
            record.queue = list(dict.fromkeys(kept + new))
    queue = read_record(home).queue
    say("Queued for the next `surrogate start`:" if queue else "The queue is empty.")
    for number, task in enumerate(queue, 1):
        say(f"  {number}. {head(one_line(task.goal), 200)}  ({task.project})")


def _join(home: Home, night_id: str | None, goals: Goals, given: dict[str, Any]) -> None:
    # Slow to import, and the queue needs none of it.
    from surrogate.bedtime.joining import join_night

    warnings: list[str] = []
    night, added = join_night(home, night_id, goals, given, warnings)
    for warning in warnings:
        say(f"Warning: {warning}")
    for spec in added:
        say(f"{spec.id} has joined night {night}. Its checks: {'; '.join(spec.done_when) or 'none'}")
