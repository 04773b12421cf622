"""Offering the live page at the end of `start` and of the demo."""

import select
import sys

import click

from surrogate.core.errors import SurrogateError
from surrogate.serve.background import invitation, running_server, start_in_background
from surrogate.store.home import Home
from surrogate.store.settings import load_settings

# The user may have gone to bed already. No answer is a no.
SECONDS_TO_ANSWER = 15


def wants_page() -> bool:
    click.echo("Serve the live page now? [Y/n] ", nl=False)
    if not select.select([sys.stdin], [], [], SECONDS_TO_ANSWER)[0]:
        click.echo()
        return False
    return sys.stdin.readline().lower().replace(" ", "") in ("\n", "y\n", "yes\n")


def offer_page(home: Home, *, attended: bool) -> list[str]:
    """Gives the lines to show. With a two-way channel it does not ask, since replies need a listener."""
    try:
        settings = load_settings(home)
        if not (settings.ntfy or settings.telegram or running_server(home) or (attended and wants_page())):
            return []
        address = start_in_background(home)
    except (SurrogateError, OSError) as error:
        return [f"Warning: the live page could not be served: {error}"]
    # A token does not belong in a script's output.
    shown = invitation(home, address, with_code=True) if sys.stdout.isatty() else []
    return ["\nThe live page is being served, until `surrogate serve --stop`.", *shown]
