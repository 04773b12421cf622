"""`surrogate doctor`."""

import asyncio
import sys
from dataclasses import asdict
from pathlib import Path

import click
from rich.console import Console

from surrogate.bedtime.doctor.probes import diagnose
from surrogate.cli.common import json_option, pass_home, say, say_json
from surrogate.core.secrets import mask
from surrogate.core.text import one_line
from surrogate.store.home import Home

COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


@click.command("doctor")
@click.option(
    "--team-flow",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Require Orca, and check that it can run this team-flow project.",
)
@click.option("--network", is_flag=True, help="Also try TLS to each agent's service. No login is sent.")
@json_option
@pass_home
def command(home: Home, team_flow: Path | None, network: bool, as_json: bool) -> None:
    """Probe this machine, and give the fix for each miss. Changes nothing. Exit 0 if a night could run.

    The output leaves out secrets and the path of your home folder, so it can go into a bug report.

    \b
    Example:
      surrogate doctor
    """
    with Console(stderr=True, quiet=not sys.stderr.isatty()).status("Probing"):
        findings = asyncio.run(diagnose(home, team_flow, tls=network))
    failed = [name for name, found in findings.items() if found.state == "fail"]
    if as_json:
        say_json({"ready": not failed, "probes": [{"name": n, **asdict(f)} for n, f in findings.items()]})
    else:
        for name, found in findings.items():
            state = click.style(f"{found.state:<4}", fg=COLOURS[found.state])
            click.echo(f"{state}  {name:<8} {one_line(_shareable(found.detail))}")
            for number, line in enumerate(_shareable(found.fix).splitlines()):
                say(f"{'':<15}{'    ' if number else 'Fix:'} {one_line(line)}")
        say("\nA night cannot run yet." if failed else "\nA night can run.")
    sys.exit(1 if failed else 0)


def _shareable(text: str) -> str:
    return mask(text).replace(f"{Path.home()}/", "~/")
