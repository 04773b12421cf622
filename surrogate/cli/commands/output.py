"""`surrogate output`."""

import sys

import click

from surrogate.worker_call import call


@click.command("output", context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("value")
def command(name: str, value: str) -> None:
    """For workers: set one of the task's outputs.

    \b
    Example:
      surrogate output kind bug
    """
    sys.exit(call(["output", name, value]))
