"""The options with which `decide` and `rehearse` choose a mandate, a library and a judge."""

import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from surrogate.agents.registry import judge_agent
from surrogate.core.agent_table import JUDGE_NAMES
from surrogate.core.mandate import AcpCommand, Agent, Command, Mandate
from surrogate.core.rules.authority import DEFAULTS
from surrogate.store.home import Home
from surrogate.store.mandate_file import load_mandate

Judge = Agent
NAMED = ("agent", *JUDGE_NAMES, "none")


def parse_judge(given: str) -> Judge:
    kind, _, argv = given.partition(":")
    if named := next((name for name in NAMED if name == given.strip().lower()), None):
        return named
    try:
        if (kind := kind.strip().lower()) in ("command", "acp") and (words := shlex.split(argv)):
            return Command(command=tuple(words)) if kind == "command" else AcpCommand(acp=tuple(words))
    except ValueError as error:
        raise click.BadParameter(f"the command cannot be split as a shell would: {error}") from None
    raise click.BadParameter(
        f"write {', '.join(NAMED)}, acp:ARGV, or command:ARGV as in 'command:llm -m NAME'"
    )


def judging_options(command: Callable[..., Any]) -> Callable[..., Any]:
    words = "A library in place of the home's."
    library = click.option("--preferences", type=click.Path(path_type=Path), metavar="FILE", help=words)
    return library(judge_options(command))


def judge_options(command: Callable[..., Any]) -> Callable[..., Any]:
    file = click.Path(path_type=Path)
    for option in (
        click.option(
            "--pass-env", multiple=True, metavar="NAME", help="Let an agent judge use this variable."
        ),
        click.option("--judge-model", metavar="NAME", help="The model of an agent judge."),
        click.option(
            "--judge",
            callback=lambda ctx, param, given: None if given is None else parse_judge(given),
            metavar="JUDGE",
            help=f"{', '.join(NAMED)}, acp:ARGV or command:ARGV. Default: the mandate's, else agent.",
        ),
        click.option("--mandate", type=file, metavar="FILE", help="Its grants, red lines and `infer` apply."),
    ):
        command = option(command)
    return command


def mandate_with(
    mandate: Path | None, judge: Judge | None, judge_model: str | None, pass_env: tuple[str, ...]
) -> Mandate:
    written = load_mandate(mandate, need_tasks=False) if mandate else DEFAULTS
    chosen = replace(
        written,
        judge=judge or written.judge,
        judge_model=judge_model or written.judge_model,
        pass_env=(*written.pass_env, *pass_env),
    )
    confirm_on_terminal([judge_agent(chosen)], chosen.pass_env)
    return chosen


def confirm_on_terminal(agents: Iterable[str], pass_env: Sequence[str]) -> None:
    """Ask before an agent's login is lent, if there is someone to ask."""
    if sys.stdin.isatty() and sys.stdout.isatty():
        # Slow to import, and scripts never need it.
        from surrogate.bedtime.lending import confirm_lending
        from surrogate.bedtime.prompter import Prompter

        home = click.get_current_context().find_object(Home) or Home.locate()
        confirm_lending(home, Prompter(attended=True), agents, pass_env)
