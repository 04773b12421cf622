from dataclasses import replace
from typing import Any

import click

from surrogate.cli.common import night_option, pass_home
from surrogate.cli.foreground import work_in_foreground
from surrogate.coordinator.supervisor import STANDBY, await_night
from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.language.durations import seconds_in
from surrogate.core.language.until import deadline
from surrogate.core.mandate import Budget
from surrogate.core.night.events import Resumed
from surrogate.core.night.state import Night
from surrogate.store.home import Home
from surrogate.store.journal import now
from surrogate.store.log import read_night
from surrogate.tasks.logins import missing_login
from surrogate.tasks.plan import local_time


def _seconds(text: str) -> float:
    if (seconds := seconds_in(text)) is None:
        raise ValueError(f"{text!r} is no length of time; write it like 90m or 3h")
    return seconds


@click.command("resume")
@night_option
@click.option("--until", metavar="WHEN", help="A new end, such as 2h or 07:00.")
@click.option("--usd", type=click.FloatRange(0, 1e6), help="A new total for money.")
@click.option("--tokens", type=click.IntRange(0), help="A new total for tokens.")
@click.option("--quota", type=click.FloatRange(0, 100), help="A new share of the subscription's limit.")
@click.option("--overage", is_flag=True, default=None, help="Go on past a subscription's limit, and pay.")
@click.option("--time", metavar="DURATION", type=_seconds, help="A new total for working time, such as 3h.")
@click.option("--task", metavar="ID", help="Set this task's budget, not the night's.")
@click.option("--after-crash", is_flag=True, hidden=True)
@click.option("--supervised", is_flag=True, hidden=True)
@click.option(STANDBY, is_flag=True, hidden=True)
@pass_home
def command(
    home: Home,
    /,
    night_id: str | None,
    until: str | None,
    task: str | None,
    after_crash: bool,
    supervised: bool,
    standby: bool,
    **totals: Any,
) -> None:
    """Take a night up again in the foreground. It approves nothing, and resets no budget.

    \b
    Example:
      surrogate resume --until 2h --usd 30
    """
    night_id = home.night(await_night(home)[0] if standby else night_id)
    try:
        end = deadline(until, local_time(now())) if until else None
    except ValueError as error:
        raise BadInput(Problem(f"--until: {error}")) from None
    if not after_crash and (problem := missing_login(home, read_night(home, night_id))):
        raise SurrogateError(str(problem))
    raised = {key: total for key, total in totals.items() if total is not None}
    budget = replace(_budget(read_night(home, night_id), task), **raised) if raised else None
    resumed = Resumed(
        actor="coordinator" if after_crash else "user",
        until=end,
        budget=budget,
        task=task if budget else None,
    )
    work_in_foreground(home, night_id, resumed, tested=after_crash, supervised=supervised)


def _budget(night: Night, task: str | None) -> Budget:
    if task is not None and task not in night.tasks:
        raise BadInput(
            Problem(f"night {night.id} has no task {task}", f"use one of {', '.join(night.tasks)}")
        )
    return night.tasks[task].budget if task else night.budget
