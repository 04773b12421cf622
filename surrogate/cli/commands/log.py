"""`surrogate log`"""

import sys

import click

from surrogate.cli.common import night_option, pass_home, say
from surrogate.morning.logs import lines, skill_rows
from surrogate.store import log
from surrogate.store.home import Home


@click.command("log")
@night_option
@click.option("--verify", is_flag=True, help="Only check the chain. Exit 1 names the line that breaks it.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "pipe"], case_sensitive=False),
    default="jsonl",
    help="`pipe` is the team-flow skill's.",
)
@click.option("--follow", "-f", is_flag=True, help="Print new events too, until the night comes to rest.")
@pass_home
def command(home: Home, night_id: str | None, verify: bool, form: str, follow: bool) -> None:
    """Show a night's log, or check that no line of it was changed or lost.

    \b
    Example:
      surrogate log --verify
    """
    if verify and follow:
        raise click.UsageError("Give --verify or --follow, not both.")
    path = home.log(home.night(night_id))
    if verify:
        say(f"{path}: {log.verify(path):,} events, and the chain is whole.")
        if not log.head_file(path).exists():
            say(f"{log.head_file(path).name} is not beside it, so a lost tail would not show.")
    elif form == "pipe":
        for row in skill_rows(path, follow):
            say(row)
    else:
        on_terminal = sys.stdout.isatty()
        for _, line in lines(path, follow):
            # A file or a pipe gets the very bytes, so that the copy verifies.
            if on_terminal:
                say(line.decode(errors="replace").rstrip("\n"))
            else:
                click.echo(line, nl=False)
