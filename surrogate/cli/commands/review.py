"""`surrogate review`"""

import click

from surrogate.cli.common import only_night_option, pass_home, say
from surrogate.cli.prefs.remembering import remember_answers
from surrogate.core.errors import BadInput, Problem
from surrogate.morning import terminal
from surrogate.morning.acts import Morning
from surrogate.morning.nights import every_night
from surrogate.morning.review import KeyboardReview, agenda
from surrogate.store.home import Home


@click.command("review")
@click.option("--no-resume", is_flag=True, help="Log your decisions, and leave the nights at rest.")
@only_night_option
@pass_home
def command(home: Home, no_resume: bool, night_id: str | None) -> None:
    """Go through every open hold and inference of all nights, one key each.

    Each decision is logged as you make it, and the work goes on at the end. Ctrl-C keeps what you
    have decided and starts nothing.

    \b
    Example:
      surrogate review
    """
    if not terminal.is_attended():
        fix = "use `surrogate holds`, and `surrogate answer` or `surrogate answer --batch`"
        raise BadInput(Problem("`review` needs a terminal", fix))
    nights = every_night(
        home, lambda error: say(f"Left out, as it cannot be read: {error}", err=True), night_id
    )
    items = agenda(nights)
    if not items:
        say("Nothing waits for you.")
        return
    morning, finished = Morning(home, say), False
    to_remember: dict[str, bool] = {}
    try:
        try:
            with terminal.Keyboard() as keyboard:
                KeyboardReview(morning, keyboard, to_remember).go_through(items)
            finished = True
        finally:
            # Only now, so that no card waits for a model.
            for decision_id, everywhere in to_remember.items():
                remember_answers(home, [decision_id], everywhere=everywhere)
    finally:
        say()
        morning.finish(resume=finished and not no_resume)
