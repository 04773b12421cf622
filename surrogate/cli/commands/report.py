"""`surrogate report`"""

import gc

import click

from surrogate.cli.common import night_option, pass_home
from surrogate.report.render import Format, render_report
from surrogate.report.words import Lang
from surrogate.store.home import Home
from surrogate.store.log import read_night


@click.command("report")
@night_option
@click.option(
    "--format", "form", type=click.Choice(["md", "html", "json"], case_sensitive=False), default="md"
)
@click.option("--lang", type=click.Choice(["en", "zh"], case_sensitive=False), default="en")
@pass_home
def command(home: Home, night_id: str | None, form: Format, lang: Lang) -> None:
    """Print the morning report, rendered from the night's log alone.

    \b
    Example:
      surrogate report --format html > morning.html
    """
    gc.disable()
    click.echo(render_report(read_night(home, night_id), form, lang).encode(), nl=False)
