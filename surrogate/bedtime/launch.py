"""After the yes: open the night, detach it, and see that it really begins."""

import asyncio
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import click

from surrogate.bedtime.first_worker import FirstSigns, watch_start
from surrogate.bedtime.prompter import Prompter
from surrogate.coordinator.control import resume_detached
from surrogate.coordinator.supervisor import Supervisor
from surrogate.core.errors import SurrogateError
from surrogate.core.night.events import ModelCalled, NightOpened
from surrogate.core.text import one_line, printable, tail
from surrogate.core.work import ModelCall
from surrogate.serve.offer import offer_page
from surrogate.store.home import Home, write_whole
from surrogate.store.journal import now, open_journal
from surrogate.store.presence import starting_file
from surrogate.tasks.confirmed import open_night, same_night_begun, same_night_cut_short
from surrogate.tasks.night_secrets import known_secrets


def launch(
    home: Home,
    opened: NightOpened,
    calls: Sequence[ModelCall],
    keep: Callable[[], None],
    prompter: Prompter,
    standby: Supervisor | None,
) -> None:
    """`calls` were made at bedtime, and count as the night's spending. `keep` saves the evening's choices."""
    if opened.until <= now():
        raise SurrogateError(f"it is past {opened.until:%H:%M} by now, so nothing was started")
    prompter.say("\nStarting...")
    with _undisturbed():
        opened = _begin(home, opened, calls, prompter, standby)
        keep()
    night_id, start = opened.night, FirstSigns()
    with suppress(KeyboardInterrupt):
        prompter.wait_for({"Waiting for the first worker": lambda _: watch_start(home, night_id, start)})
    starting_file(home, night_id).unlink(missing_ok=True)
    troubles = [f"{task}: {tail(one_line(why), 600)}" for task, why in start.troubles.items()]
    if start.gave_up:
        advice = "`surrogate status` shows what the night does about it, and `surrogate stop` ends it."
        raise SurrogateError(
            "\n  ".join([f"night {night_id} began, but no worker got going.", *troubles, advice])
        )
    for trouble in troubles:
        prompter.say(f"Warning: {trouble}", "yellow")
    if start.working:
        prompter.say(f"Night {night_id} has begun. {start.working} got going: {start.sign}.", "bold green")
    else:
        prompter.say(f"Night {night_id} has begun, but no worker has been seen at work yet.", "bold yellow")
    prompter.say(
        f"You can close this terminal. It ends by {opened.until:%a %H:%M}.\n"
        "  surrogate status --watch   look in\n"
        "  surrogate serve            the live page, for a phone too\n"
        "  surrogate stop             end it\n"
        "  surrogate review           in the morning"
    )
    with suppress(KeyboardInterrupt):
        for line in offer_page(home, attended=prompter.attended):
            # Not through the prompter, which would wrap the address and the code.
            click.echo(printable(line))


def _begin(
    home: Home,
    opened: NightOpened,
    calls: Sequence[ModelCall],
    prompter: Prompter,
    standby: Supervisor | None,
) -> NightOpened:
    """Gives the opening of the night that goes on, which is an earlier one if this command was killed."""
    if earlier := same_night_cut_short(home, opened):
        prompter.say(f"Night {earlier.night} was cut short with this mandate, and goes on.")
    elif begun := same_night_begun(home, opened):
        prompter.say(f"Night {begun.night} was started with this mandate already, so no second one is.")
        return begun
    opened = earlier or replace(opened, night=open_night(home, opened))
    if calls:
        asyncio.run(_log_calls(home, opened, calls))
    write_whole(starting_file(home, opened.night), "")
    resume_detached(home, opened.night, standby)
    return opened


async def _log_calls(home: Home, opened: NightOpened, calls: Sequence[ModelCall]) -> None:
    with open_journal(home, opened.night, patience=10) as journal:
        journal.secrets = known_secrets(opened.mandate)
        for call in calls:
            journal.write(ModelCalled(call=call))
        await journal.sync()


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Once the user has said yes, neither Ctrl-C nor a closed terminal leaves a night half begun."""
    # Not SIG_IGN, which the night's processes would inherit.
    before = {number: signal.signal(number, lambda *_: None) for number in (signal.SIGINT, signal.SIGHUP)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
