"""Options and output that commands share."""

import json
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from surrogate.core.text import printable
from surrogate.core.typed_commands import odd_marks
from surrogate.store.home import Home


def _use_home(ctx: click.Context, param: click.Parameter, given: Path | None) -> None:
    if given:
        ctx.obj = Home.locate(given)


def pass_home(command: Callable[..., Any]) -> Callable[..., Any]:
    """`--home` may also follow the command, as it does in those that a report offers."""
    folder = click.Path(file_okay=False, path_type=Path)
    option = click.option(
        "--home", type=folder, hidden=True, is_eager=True, expose_value=False, callback=_use_home
    )
    return option(click.make_pass_decorator(Home)(command))


def _default_night(ctx: click.Context, param: click.Parameter, given: str | None) -> str | None:
    if given is None and ctx.obj and sys.stdin.isatty() and sys.stdout.isatty():
        from surrogate.morning.nights import latest_night_in

        return latest_night_in(ctx.obj, Path.cwd())
    return given


def night_was_named() -> bool:
    return click.get_current_context().get_parameter_source("night_id") == ParameterSource.COMMANDLINE


def night_of_task(home: Home, names: Sequence[str], night_id: str | None) -> str:
    """The night that the user named, or the default one, or else the latest that has these tasks."""
    from surrogate.morning.nights import night_with

    return home.night(night_id) if night_was_named() else night_with(home, names, home.night(night_id))


night_option = click.option(
    "--night",
    "night_id",
    metavar="ID",
    callback=_default_night,
    help="Which night. Default: the latest, and on a terminal the latest of the project that you are in.",
)
only_night_option = click.option("--night", "night_id", metavar="ID", help="Only this night. Default: all.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")


def recipe_options(command: Callable[..., Any]) -> Callable[..., Any]:
    setup = click.option("--setup", multiple=True, metavar="CMD", help="The task's set-up. '' is none.")
    check = click.option(
        "--check", multiple=True, metavar="CMD", help="A command that must pass. '' is none."
    )
    return setup(check(command))


def recipe_given(setup: tuple[str, ...], check: tuple[str, ...]) -> dict[str, Any]:
    """The mandate keys that those two options set. It warns of a command that looks mistyped."""
    for found in filter(None, map(odd_marks, (*setup, *check))):
        say(f"Warning: a command has {found}", err=True)
    given = {"setup": setup, "done_when": check}
    return {key: tuple(filter(str.strip, commands)) for key, commands in given.items() if commands}


def agents_environment(home: Home) -> AbstractContextManager[None]:
    """The user's own, except in the demo's home, where no agent may use their login."""
    if not home.demo_user.is_dir():
        return nullcontext()
    from surrogate.demo.stage import scripted_environment

    return scripted_environment(home)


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
