"""`surrogate audit`"""

import asyncio
import sys
from pathlib import Path
from typing import Any, BinaryIO

import click

from surrogate.cli.common import json_option, pass_home, say, say_json
from surrogate.cli.judging import judging_options, mandate_with
from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.morning import audit
from surrogate.review.reviewer import LONGEST_PATCH
from surrogate.store.home import Home
from surrogate.store.library import load_library, read_library

LONGEST_GOAL = 100_000


@click.command("audit")
@click.argument("commits", metavar="[RANGE]", required=False)
@click.option(
    "--patch", type=click.File("rb"), metavar="FILE", help="A unified diff, or - for standard input."
)
@click.option("--goal", metavar="TEXT", help="What the change was meant to do.")
@click.option("--goal-file", type=click.File("rb"), metavar="FILE", help="The same, from a file.")
@judging_options
@json_option
@pass_home
def command(
    home: Home,
    /,
    commits: str | None,
    patch: BinaryIO | None,
    goal: str | None,
    goal_file: BinaryIO | None,
    preferences: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """List the decisions that a branch or patch made without asking.

    This is the night's review, for work from any agent. RANGE is a branch, or BASE..BRANCH. With
    none it reads all that has changed here since the main branch, committed or not. With a goal it
    also gives evidence for each part of that. It changes nothing, and logs nothing.

    \b
    Example:
      surrogate audit --goal "Show file sizes in the listing"
      surrogate audit main..feature --goal-file issue.md
      git diff | surrogate audit --patch - --json
    """
    if commits and patch:
        raise click.UsageError("Give a RANGE or --patch, not both.")
    if goal is not None and goal_file:
        raise click.UsageError("Give --goal or --goal-file, not both.")
    goal = _text(goal_file, LONGEST_GOAL) if goal_file else goal
    if goal is not None and not 0 < len(goal.strip()) <= LONGEST_GOAL:
        what = f"longer than {LONGEST_GOAL:,} characters" if goal.strip() else "empty"
        raise BadInput(Problem(f"the goal is {what}", "say what the change was meant to do, or leave it out"))
    source = (
        audit.AuditedChange("the patch", click.unstyle(_text(patch, LONGEST_PATCH))) if patch else commits
    )
    library = read_library(preferences) if preferences else load_library(home)
    change, review = asyncio.run(audit.audit(source, (goal or "").strip(), mandate_with(**choices), library))
    if as_json:
        say_json(audit.as_json(change, review))
    else:
        say("\n".join(audit.as_text(change, review)))
    if review.doubts:
        say("Error: the judge failed on some decisions, so their standing is not known.", err=True)
        sys.exit(SurrogateError.exit_code)


def _text(file: BinaryIO, most: int) -> str:
    """Enough of the file to tell whether it is longer than `most` characters."""
    data = file.read(4 * most + 8)
    if b"\0" in data[:1000]:
        raise BadInput(Problem("it is binary or UTF-16, not UTF-8 text", "save it as UTF-8", str(file.name)))
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
