"""Options and output that commands share."""

import json
from collections.abc import Callable
from typing import Any

import click

from surrogate.core.text import printable
from surrogate.store.home import Home

pass_home = click.make_pass_decorator(Home)
night_option = click.option("--night", "night_id", metavar="ID", help="Which night. Default: the latest.")
only_night_option = click.option("--night", "night_id", metavar="ID", help="Only this night. Default: all.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")


def recipe_options(command: Callable[..., Any]) -> Callable[..., Any]:
    setup = click.option("--setup", multiple=True, metavar="CMD", help="The task's set-up. '' is none.")
    check = click.option(
        "--check", multiple=True, metavar="CMD", help="A command that must pass. '' is none."
    )
    return setup(check(command))


def recipe_given(setup: tuple[str, ...], check: tuple[str, ...]) -> dict[str, Any]:
    """The mandate keys that those two options set."""
    given = {"setup": setup, "done_when": check}
    return {key: tuple(filter(str.strip, commands)) for key, commands in given.items() if commands}


def say(text: str = "", *, err: bool = False) -> None:
    """Print a line that may hold a worker's or user's words."""
    click.echo(printable(text), err=err)


def say_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False))


def summary(command: click.Command) -> str:
    """The first sentence of its help, whole. Click would cut it off at the end of the line."""
    return command.get_short_help_str(limit=1000)


class WholeSummaries(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary(self.commands[name])) for name in self.list_commands(ctx)])
