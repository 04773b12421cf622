"""`surrogate revise`"""

import click

from surrogate.cli.common import night_option, pass_home, say
from surrogate.morning import terminal
from surrogate.morning.acts import Morning, must_be_revisable
from surrogate.store.home import Home
from surrogate.store.log import read_night


@click.command("revise")
@click.argument("task")
@click.argument("words", metavar="[TEXT]", nargs=-1)
@night_option
@click.option("--no-resume", is_flag=True, help="Log it, and leave the night at rest.")
@pass_home
def command(home: Home, task: str, words: tuple[str, ...], night_id: str | None, no_resume: bool) -> None:
    """Send finished work back to its worker, in the same tree and conversation.

    With a TASK alone it asks what should change, if there is a terminal.

    \b
    Example:
      surrogate revise csv-export "Add a header row"
    """
    night = read_night(home, night_id)
    must_be_revisable(night, task)
    text = (
        terminal.read_line("What should change") if not words and terminal.is_attended() else " ".join(words)
    )
    morning = Morning(home, say)
    morning.revise(night, task, text)
    morning.finish(resume=not no_resume)
