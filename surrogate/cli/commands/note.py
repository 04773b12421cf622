import sys

import click

from surrogate.worker_call import call


@click.command("note")
@click.argument("text")
def command(text: str) -> None:
    """For workers: record an assumption for the morning report.

    \b
    Example:
      surrogate note "Amounts are rounded half up, as elsewhere in billing."
    """
    sys.exit(call(["note", text]))
