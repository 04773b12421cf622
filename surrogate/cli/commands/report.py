"""`surrogate report`"""

import gc
from pathlib import Path

import click

from surrogate.cli.common import json_option, night_option, night_was_named, pass_home, say
from surrogate.report.document import describe
from surrogate.report.render import Format, render_document, rulings_shown
from surrogate.report.words import Lang
from surrogate.store.home import Home
from surrogate.store.log import chain_fault, read_night
from surrogate.store.settings import language


@click.command("report")
@night_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["md", "html", "json"], case_sensitive=False),
    default="md",
    help="Default: md.",
)
@click.option(
    "--lang",
    type=click.Choice(["en", "zh"], case_sensitive=False),
    help="Default: `lang` in config.yaml, or en.",
)
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Render this log: the team-flow skill's, or one of ours.",
)
@json_option
@pass_home
def command(
    home: Home, night_id: str | None, form: Format, lang: Lang | None, source: Path | None, as_json: bool
) -> None:
    """Print the morning report, rendered from the night's log alone.

    \b
    Example:
      surrogate report --format html > morning.html
    """
    if source and night_was_named():
        raise click.UsageError("Give --night or --from, not both.")
    form = "json" if as_json else form
    # Nothing read here becomes garbage, so the collector's scans, now and at exit, would only cost time.
    gc.disable()
    broken = None
    if source:
        from surrogate.morning.logs import describe_file

        report, left_out = describe_file(source, rulings_shown(form))
        for problem in left_out:
            say(f"Warning: {problem}", err=True)
    else:
        report = describe(read_night(home, night_id), rulings_shown(form))
        if broken := chain_fault(home.log(night_id := home.night(night_id))):
            say(f"Warning: the log was changed. See: surrogate log --verify --night {night_id}", err=True)
        if len(home.nights()) > 1:
            from surrogate.morning.overview import others_needing_user

            report["other_nights"] = others_needing_user(home, night_id)
    gc.freeze()
    click.echo(render_document(report, form, lang or language(home), broken), nl=False)
