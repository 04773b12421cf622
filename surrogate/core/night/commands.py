"""Commands that the user is offered for a night. Each works as printed, from any folder."""

import shlex

from surrogate.core.night.state import Night


def command(night: Night, *words: str) -> str:
    """For a command that finds its night by itself, as from the id of a hold."""
    home = ("--home", night.opened.home) if night.opened.home else ()
    return shlex.join(["surrogate", *words, *home])


def on_night(night: Night, *words: str) -> str:
    return command(night, *words, "--night", night.id)
