"""The root command: finds subcommands lazily and turns errors into messages."""

import errno
import importlib
import os
import pkgutil
import shlex
from pathlib import Path

import click

from surrogate.cli import commands
from surrogate.cli.common import summary
from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.text import printable
from surrogate.store.home import Home, cannot_write
from surrogate.store.presence import cut_short

# The sections of `--help`. A command is a module in `commands/`, and one word here.
SECTIONS = {
    "At bedtime": "demo doctor init connect prefs rehearse add check start",
    "During the night": "run status serve show stop resume autostart",
    "In the morning": "review report nights holds answer overturn revise take audit clean recover",
    "For scripts and workers": "decide guard log completion ask note output",
}
OPEN_TO_WORKERS = {"ask", "note", "guard"}


def _with_fix(error: Exception, home: Home | None) -> str:
    """Any file may be locked, and any write may meet a full disk. The system does not always say which."""
    message = str(error)
    if isinstance(error, OSError) and error.filename and error.errno in (errno.EACCES, errno.EROFS):
        fix = "allow yourself to read and write it, and run this command again"
        return str(Problem(f"cannot use {error.filename}: {error.strerror}", fix))
    if os.strerror(errno.ENOSPC) not in message or "make room" in message.lower() or home is None:
        return message
    disk = f"the disk of {home.root}" if cannot_write(home.root) else "the disk of the project, or of TMPDIR"
    return str(Problem(message, f"make room on {disk}, and run this command again"))


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        known = {name: found for name in self.list_commands(ctx) if (found := self.get_command(ctx, name))}
        width = max(map(len, known))
        for title, names in SECTIONS.items():
            with formatter.section(title):
                listed = [name for name in names.split() if name in known]
                formatter.write_dl([(name.ljust(width), summary(known[name])) for name in listed])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (SurrogateError, OSError) as error:
            click.echo(f"Error: {printable(_with_fix(error, ctx.obj))}", err=True)
            ctx.exit(error.exit_code if isinstance(error, SurrogateError) else 1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where preferences, logs and working trees live. Default: $SURROGATE_HOME, else ~/.surrogate.",
)
@click.version_option(package_name="decision-surrogate")
@click.pass_context
def cli(ctx: click.Context, home: Path | None) -> None:
    """Sleep while coding agents work. Their questions are answered as you would, or held for you.

    \b
    Example:
      surrogate demo
    """
    if "SURROGATE_TASK" in os.environ and ctx.invoked_subcommand not in OPEN_TO_WORKERS:
        raise SurrogateError(f"`{ctx.invoked_subcommand}` is the user's command. A worker has ask and note.")
    ctx.obj = Home.locate(home)
    if ctx.invoked_subcommand != "doctor" and os.path.isfile(root := ctx.obj.root):
        raise BadInput(Problem(f"the home {root} is a file", "point SURROGATE_HOME or --home at a folder"))
    if ctx.invoked_subcommand not in {*OPEN_TO_WORKERS, "resume", "stop", "completion"}:
        for night in cut_short(ctx.obj):
            where = f" --home {shlex.quote(str(ctx.obj.root))}" if home else ""
            ways = f"`surrogate{where} resume --night {night}` goes on; `stop` likewise ends it"
            click.echo(printable(f"Night {night} was cut short, and waits: {ways}."), err=True)
