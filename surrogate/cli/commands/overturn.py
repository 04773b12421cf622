"""`surrogate overturn`"""

from typing import get_args

import click

from surrogate.cli.common import only_night_option, pass_home, say
from surrogate.cli.prefs.remembering import remember_answers, remember_options
from surrogate.core.night.state import Decision, Night
from surrogate.core.preferences import OverturnScope
from surrogate.morning import repeats, terminal
from surrogate.morning.acts import Choice, Morning, must_be_reversible
from surrogate.morning.cards import ruling_card
from surrogate.morning.nights import Finder
from surrogate.morning.overturn_scope import ask_scope
from surrogate.morning.replies import UserReply
from surrogate.store.home import Home


@click.command("overturn")
@click.argument("ruling_id", metavar="ID")
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--option", "numbers", type=int, multiple=True, metavar="N", help="Option N, from 1.")
@click.option(
    "--scope",
    type=click.Choice(get_args(OverturnScope), case_sensitive=False),
    help="Where the preference behind it is suspended. Default: it asks, or with no terminal, always.",
)
@remember_options
@click.option("--no-resume", is_flag=True, help="Rewind, and leave the night at rest.")
@only_night_option
@pass_home
def command(
    home: Home,
    ruling_id: str,
    words: tuple[str, ...],
    numbers: tuple[int, ...],
    scope: OverturnScope | None,
    remember: bool,
    everywhere: bool,
    no_resume: bool,
    night_id: str | None,
) -> None:
    """Reverse a ruling: rewind its task to the question, and go on with your answer.

    The work built on the old answer is kept on a side branch. With an ID alone it shows the ruling
    and asks, if there is a terminal.

    \b
    Example:
      surrogate overturn vk3-1 "Use the standard library"
    """
    night, ruling = Finder(home, night_id).find(ruling_id)
    given = UserReply(" ".join(words) if words else None, numbers)
    morning = Morning(home, say)
    again = repeats.repeated(night, ruling, given) if ruling.overturned else None
    if again and repeats.is_undone(home, again, resume=not no_resume):
        morning.answered_already(again, send_on=True)
    elif choice := _choose(night, ruling, given):
        if not (scope or everywhere) and terminal.is_attended():
            with terminal.Keyboard() as keyboard:
                scope = ask_scope(night, ruling, keyboard)
        morning.overturn(choice, scope or "always")
    else:
        say(f"{ruling.id} stands.")
        return
    try:
        if remember or everywhere:
            remember_answers(home, [ruling.id], everywhere=everywhere)
    finally:
        morning.finish(resume=not no_resume)


def _choose(night: Night, ruling: Decision, given: UserReply) -> Choice | None:
    must_be_reversible(night, ruling)
    reply: UserReply | None = given
    if not given.forms and terminal.is_attended():
        terminal.show(ruling_card(night, ruling))
        reply = terminal.ask_for_reply(ruling)
    return None if reply is None else Choice(night, ruling, reply.answer_to(ruling))
