"""`surrogate answer`"""

from typing import BinaryIO

import click

from surrogate.cli.common import only_night_option, pass_home, say
from surrogate.cli.prefs.remembering import remember_answers, remember_options
from surrogate.morning import repeats, terminal
from surrogate.morning.acts import Choice, Morning, answering, must_be_open
from surrogate.morning.batch import read_batch
from surrogate.morning.cards import hold_card
from surrogate.morning.nights import Finder
from surrogate.morning.replies import UserReply
from surrogate.report.rulings import hold_record
from surrogate.store.home import Home


@click.command("answer")
@click.argument("hold_id", metavar="[ID]", required=False)
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option(
    "--option",
    "numbers",
    type=int,
    multiple=True,
    metavar="N",
    help="Option N, from 1. Repeat it where several are allowed.",
)
@click.option("--leaning", is_flag=True, help="Take the surrogate's leaning.")
@click.option(
    "--batch",
    type=click.File("rb"),
    metavar="FILE",
    help="Many answers, one `ID TEXT` or `ID --option N` a line. `-` is standard input.",
)
@remember_options
@click.option("--no-resume", is_flag=True, help="Log the answer, and leave the night at rest.")
@only_night_option
@pass_home
def command(
    home: Home,
    hold_id: str | None,
    words: tuple[str, ...],
    numbers: tuple[int, ...],
    leaning: bool,
    batch: BinaryIO | None,
    remember: bool,
    everywhere: bool,
    no_resume: bool,
    night_id: str | None,
) -> None:
    """Answer a hold, and send its task on.

    With an ID alone it shows the question and asks, if there is a terminal.

    \b
    Example:
      surrogate answer vk3-2 --option 1 --remember
      surrogate answer vk3-2 "Keep the old column, and add a new one"
    """
    reply = UserReply(" ".join(words) if words else None, numbers, leaning)
    finder = Finder(home, night_id)
    if batch and not hold_id and not reply.forms:
        choices = read_batch(batch, finder)
    elif hold_id and not batch:
        again = repeats.repeated(*finder.find(hold_id), reply)
        cut_short = again and (remember or everywhere or repeats.is_undone(home, again, resume=not no_resume))
        choices = [again] if again and cut_short else _one(finder, hold_id, reply)
    else:
        raise click.UsageError(
            "Give either an ID and its answer, or --batch FILE. `surrogate holds` lists the ids."
        )
    morning = Morning(home, say)
    for choice in choices:
        if choice.decision.user_answer is not None:
            morning.answered_already(choice, send_on=repeats.is_undone(home, choice, resume=not no_resume))
    morning.answer([choice for choice in choices if choice.decision.user_answer is None])
    try:
        if remember or everywhere:
            remember_answers(home, [choice.decision.id for choice in choices], everywhere=everywhere)
    finally:
        morning.finish(resume=not no_resume)


def _one(finder: Finder, hold_id: str, reply: UserReply) -> list[Choice]:
    night, hold = finder.find(hold_id)
    if reply.forms or not terminal.is_attended():
        return [answering(night, hold, reply)]
    must_be_open(night, hold)
    terminal.show(hold_card(hold_record(night, hold)))
    typed = terminal.ask_for_reply(hold)
    if typed is None:
        say(f"{hold.id} stays open.")
    return [answering(night, hold, typed)] if typed else []
