"""`surrogate revise`"""

import click

from surrogate.cli.common import night_of_task, night_option, pass_home, recipe_given, recipe_options, say
from surrogate.core.night.events import Corrected
from surrogate.morning import terminal
from surrogate.morning.acts import Morning, must_be_movable, must_be_revisable
from surrogate.morning.replies import checked_text
from surrogate.store.home import Home
from surrogate.store.log import read_night


@click.command("revise")
@click.argument("task")
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--onto", metavar="BRANCH", help="Move its work onto this branch first. TEXT may be left out.")
@recipe_options
@night_option
@click.option("--no-resume", is_flag=True, help="Log it, and leave the night at rest.")
@pass_home
def command(
    home: Home,
    task: str,
    words: tuple[str, ...],
    onto: str | None,
    night_id: str | None,
    no_resume: bool,
    setup: tuple[str, ...],
    check: tuple[str, ...],
) -> None:
    """Send finished work back, or tell a task something while it runs or waits.

    It goes on in the same tree and conversation. --setup and --check correct its commands for this night.
    With a TASK alone it asks what should change, if there is a terminal.

    \b
    Example:
      surrogate revise csv-export "Add a header row"
      surrogate revise csv-export --check "pytest -q tests"
    """
    night = read_night(home, night_of_task(home, [task], night_id))
    must_be_revisable(night, task)
    given, morning = recipe_given(setup, check), Morning(home, say)
    if onto is not None:
        must_be_movable(night, task, onto)
        words = words or (f"Make your work fit on {onto}, as that is now.",)
    if not words and not given and terminal.is_attended():
        words = (terminal.read_line("What should change"),)
    text = checked_text(" ".join(words)) if words or not given else None
    if given:
        morning.correct(night, Corrected(task=task, **given))
    if text:
        morning.revise(night, task, text, onto)
    morning.finish(resume=not no_resume)
