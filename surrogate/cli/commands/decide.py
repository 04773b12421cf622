import asyncio
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from surrogate.agents.registry import judge_for
from surrogate.cli.common import pass_home, say, say_json
from surrogate.cli.judging import judging_options, mandate_with
from surrogate.core.errors import BadInput
from surrogate.core.mandate import Mandate
from surrogate.core.preferences import Library
from surrogate.core.question import Ruling
from surrogate.ruling.rows import InputLine, lines
from surrogate.ruling.ruler import Ruler
from surrogate.ruling.stream import in_order
from surrogate.store.home import Home
from surrogate.store.library import load_library, read_library
from surrogate.workspace.launcher import Launcher

SHOWN = (
    "tier",
    "answer",
    "basis",
    "reason",
    "confidence",
    "leaning",
    "point",
    "quote",
    "struck",
    "cleared",
    "outage",
)


@click.command()
@judging_options
@pass_home
def command(home: Home, /, preferences: Path | None, **choices: Any) -> None:
    """Rule on questions without a night. Nothing is logged.

    Reads JSON lines of {id, question, options, point?, multiple?, task?} and prints, in the same
    order, {id, tier, answer, basis, reason, confidence, leaning}. A line that cannot be read is
    held and named on standard error, and the exit code is then 2.

    \b
    Example:
      echo '{"id": 1, "question": "Tabs?", "options": ["yes", "no"]}' | surrogate decide
      surrogate decide --preferences me.yaml --judge 'command:llm -m NAME' < questions.jsonl
    """
    if sys.stdin.isatty():
        raise click.UsageError("Give the questions on standard input, as JSON lines.")
    mandate = mandate_with(**choices)
    library = read_library(preferences) if preferences else load_library(home)
    if not asyncio.run(_decide(mandate, library)):
        sys.exit(BadInput.exit_code)


async def _decide(mandate: Mandate, library: Library) -> bool:
    """Whether every line could be read."""

    async def rule(line: InputLine) -> dict[str, object]:
        try:
            row, task = line.row(), line.task_among(mandate.tasks)
        except BadInput as error:
            unread = Ruling(tier="hold", reason=f"Line {line.number} could not be read.")
            return _shown(line.id(), unread) | {"error": str(error)}
        ruling, _ = await ruler.rule(row.asked(), task)
        return _shown(row.id, ruling)

    all_read = True
    # Its own reader: Python aborts at exit if a thread still waits on `sys.stdin`.
    stream = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
    async with Launcher() as launcher:
        ruler = Ruler(mandate, library, judge_for(mandate, launcher))
        async for shown in in_order(lines(stream, "<stdin>"), rule):
            say_json(shown)
            if "error" in shown:
                say(f"Error: {shown['error']}", err=True)
                all_read = False
    return all_read


def _shown(row_id: object, ruling: Ruling) -> dict[str, object]:
    fields = asdict(ruling)
    return {"id": row_id} | {name: fields[name] for name in SHOWN}
