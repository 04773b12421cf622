"""Logs as the user asks to see them: followed as they grow, in the skill's rows, or from any file."""

import time
from collections.abc import Iterator
from pathlib import Path

from surrogate.core.errors import BadInput, Problem
from surrogate.core.night.events import Event, Rested, Resumed
from surrogate.core.text import printable
from surrogate.report.document import describe
from surrogate.report.rulings import Record
from surrogate.store import log
from surrogate.teamflow.log.reader import describe_pipe_log
from surrogate.teamflow.log.writer import pipe_rows

LARGEST_SKILL_LOG = 50_000_000


def lines(path: Path, follow: bool) -> Iterator[tuple[int, bytes]]:
    """The lines that count, with their numbers. To follow is to wait for more until the night rests."""
    follower, at_rest = log.Follower(path), False
    while True:
        for line in follower.lines():
            yield follower.line_number, line
            if follow and isinstance(event := log.parse(path, follower.line_number, line), Rested | Resumed):
                at_rest = isinstance(event, Rested)
        if at_rest or not follow:
            return
        time.sleep(log.POLL_SECONDS)


def skill_rows(path: Path, follow: bool) -> Iterator[str]:
    number = 1

    def events() -> Iterator[Event]:
        nonlocal number
        for number, line in lines(path, follow):
            yield log.parse(path, number, line)

    try:
        yield from pipe_rows(events())
    except (ValueError, LookupError, RuntimeError) as error:
        raise log.DamagedLog(path, number, f"this event does not fit the ones before it: {error}") from None


def describe_file(path: Path, most: int | None) -> tuple[Record, list[Problem]]:
    """The report of a log of ours or of the skill's, and the rows that could not be read."""
    with path.open("rb") as file:
        start = file.read(1)
        if start == b"{":
            return describe(log.read_log(path), most), []
        data = start + file.read(LARGEST_SKILL_LOG)
    name = printable(str(path))
    if len(data) > LARGEST_SKILL_LOG:
        raise BadInput(Problem(f"the log is larger than {LARGEST_SKILL_LOG:,} bytes", "split it", name))
    return describe_pipe_log(data.decode("utf-8-sig", "replace"), name, most)
