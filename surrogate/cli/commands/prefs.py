"""`surrogate prefs`, whose subcommands are in `cli/prefs`."""

from surrogate.cli.prefs.command import command

__all__ = ["command"]
