import asyncio
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from surrogate.agents.registry import judge_for
from surrogate.cli.common import json_option, pass_home, say, say_json
from surrogate.cli.judging import judging_options, mandate_with
from surrogate.core.errors import BadInput, Problem
from surrogate.core.mandate import Mandate
from surrogate.core.preferences import Library
from surrogate.core.question import spoken
from surrogate.core.text import head, one_line
from surrogate.ruling.cases import KnownCase, library_beside, past_answers, read_cases
from surrogate.ruling.rehearsal import CaseResult, Score, rehearse
from surrogate.ruling.ruler import Ruler
from surrogate.store.home import Home
from surrogate.store.library import load_library, read_library
from surrogate.workspace.launcher import Launcher


@click.command()
@click.argument("cases", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@judging_options
@json_option
@pass_home
def command(
    home: Home, /, cases: Path | None, preferences: Path | None, as_json: bool, **choices: Any
) -> None:
    """See how often a judge rules as you would, before you trust it with a night.

    CASES is a file of JSON lines: {id, question, options, expect, library?, task?}, where `expect`
    is an option or "HOLD", `library` names a YAML file beside it, and `task` is one of the
    --mandate. With no CASES, your own answers from earlier nights are the cases.

    \b
    Example:
      surrogate rehearse
      surrogate rehearse cases.jsonl --judge 'command:ollama run NAME'
    """
    mandate = mandate_with(**choices)
    known = read_cases(cases, mandate.tasks) if cases else past_answers(home)
    if not known:
        fix = "answer or review some questions first, or give a file of cases"
        raise BadInput(Problem("there are no past answers to rehearse", fix))
    if any(case.task_id and not case.task for case in known):
        say("Cases that name a task are ruled without its goal or grants: add --mandate FILE.", err=True)

    def library(stem: str | None) -> Library:
        path = preferences or (library_beside(cases, stem) if cases and stem else None)
        return read_library(path) if path else load_library(home)

    libraries = {stem: library(stem) for stem in dict.fromkeys(case.library for case in known)}
    score = asyncio.run(_rehearse(known, mandate, libraries))
    if as_json:
        say_json(_figures(score))
    else:
        _tell(score)


async def _rehearse(cases: list[KnownCase], mandate: Mandate, libraries: dict[str | None, Library]) -> Score:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    async with Launcher() as launcher:
        judge = judge_for(mandate, launcher)
        rulers = {stem: Ruler(mandate, library, judge) for stem, library in libraries.items()}
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            bar = progress.add_task("Ruling", total=len(cases))
            return await rehearse(cases, lambda case: rulers[case.library], lambda _: progress.advance(bar))


def _misses(score: Score) -> list[CaseResult]:
    return [*score.marked("wrong"), *score.marked("missed")]


def _figures(score: Score) -> dict[str, object]:
    return {
        "cases": len(score.results),
        "answerable": score.answerable,
        "covered": score.covered,
        "wrong": len(score.marked("wrong")),
        "coverage": score.coverage,
        "wrong_rate": score.wrong_rate,
        "judge_failures": score.outages,
        "cost": asdict(score.cost),
        "misses": [
            {
                "id": miss.case.id,
                "mark": miss.mark,
                "kind": miss.case.kind,
                "question": miss.case.question.text,
                "expect": miss.case.expect or "HOLD",
                "answer": miss.ruling.answer,
                "basis": miss.ruling.basis,
                "reason": miss.ruling.reason,
            }
            for miss in _misses(score)
        ],
    }


def _tell(score: Score) -> None:
    for miss in _misses(score):
        case, ruling = miss.case, miss.ruling
        ruled = f"{spoken(ruling.answer)} ({ruling.basis})" if ruling.answer else "HOLD"
        say(one_line(f"{miss.mark.upper()} {case.id}" + (f" ({case.kind})" if case.kind else "")))
        rows = {"asked": case.question.text, "right": spoken(case.expect or "HOLD"), "ruled": ruled}
        for label, text in (rows | {"why": ruling.reason}).items():
            say(f"  {label:<6} {head(one_line(text), 400)}")
        say()
    share = "" if score.coverage is None else f" ({score.coverage:.1%})"
    say(f"Coverage: {score.covered} of {score.answerable} answerable cases{share}")
    say(f"Wrong:    {len(score.marked('wrong'))} of {len(score.results)} cases ({score.wrong_rate:.1%})")
    if score.cost.usd is not None:
        say(f"Cost:     ${score.cost.usd:.2f}")
    if score.outages:
        say(f"The judge failed on {score.outages} cases. They were held, so these figures do not measure it.")
