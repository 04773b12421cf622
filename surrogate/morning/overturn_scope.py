"""Asking how far an overturn is meant to reach."""

import click

from surrogate.core.night.state import Decision, Night
from surrogate.core.preferences import OverturnScope
from surrogate.core.text import one_line
from surrogate.morning.terminal import Keyboard
from surrogate.store.suspension import cited_entry

_KEYS: dict[str, OverturnScope] = {"c": "case", "p": "project", "a": "always"}


def ask_scope(night: Night, ruling: Decision, keyboard: Keyboard) -> OverturnScope:
    """It asks only if the ruling rests on an entry that other projects use too."""
    entry = cited_entry(night, ruling)
    if entry is None or entry.project:
        return "always"
    click.echo(one_line(f"It followed your preference {entry.id}: {entry.prefer}"))
    click.echo("Where is that wrong?  [c] in this case  [p] in this project  [a] always")
    while (key := keyboard.key()) not in _KEYS:
        pass
    return _KEYS[key]
