"""The whole `surrogate report` process on nights of 10,000 and 100,000 events.

Run: python benchmarks/report.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path

from surrogate.core.ids import decision_id
from surrogate.core.mandate import Grant, Mandate, TaskSpec
from surrogate.core.night import events as ev
from surrogate.core.preferences import Library
from surrogate.core.question import Question, Ruling
from surrogate.core.work import Cost
from surrogate.store import log
from surrogate.store.home import Home

NIGHT = "2026-01-01"
START = datetime(2026, 1, 1, 22, tzinfo=UTC)
TASKS = [f"task-{number}" for number in range(100)]
SIZES = (10_000, 100_000)
RUNS = 5


def night_events(rulings_only: bool) -> Iterator[ev.Event]:
    """Rulings are the costliest events to read and render, so a night of nothing else is the worst case."""
    tasks = tuple(TaskSpec(id=task, project="/code/shop", goal="Add a feature") for task in TASKS)
    mandate = Mandate(tasks=tasks, grants=(Grant(point="naming", answer="snake_case"),))
    yield ev.NightOpened(night=NIGHT, mandate=mandate, library=Library(), bases={}, until=START)
    yield ev.Resumed()
    yield from (ev.Moved(task=task, to="running") for task in TASKS)
    ruling = Ruling(
        tier="answer", answer="snake_case", basis="grant:1", reason="A grant covers it.", point="naming"
    )
    for number in count(1):
        task, name = TASKS[number % len(TASKS)], decision_id(NIGHT, number)
        text = f"How should column {number} of the export be named?"
        question = Question(text=text, options=("snake_case", "camelCase"), point="naming")
        yield ev.Ruled(task=task, attempt=1, id=name, question=question, ruling=ruling)
        if not rulings_only:
            yield ev.Checkpointed(task=task, attempt=1, id=name, commit="c" * 40)
            yield ev.Noted(task=task, attempt=1, text=f"Column {number} keeps its place in the order.")
            yield ev.Spent(task=task, attempt=1, cost=Cost(0.01, 4000))


def write_night(home: Home, size: int, rulings_only: bool) -> None:
    home.create()
    previous = log.NO_LINE_BEFORE
    with home.log(NIGHT).open("wb") as file:
        for seq, event in enumerate(islice(night_events(rulings_only), size), 1):
            line = log.codec(event.type).dump_json(
                replace(event, seq=seq, at=START + timedelta(seconds=seq / 4), prev=previous)
            )
            previous = log.digest(line)
            file.write(line + b"\n")


def measure(home: Home, form: str) -> tuple[float, float]:
    """Median seconds by the clock, and on the CPU."""
    walls, cpus = [], []
    for _ in range(RUNS):
        before, started = os.times(), time.perf_counter()
        command = [sys.executable, "-m", "surrogate", "--home", str(home.root), "report", "--format", form]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        walls.append(time.perf_counter() - started)
        cpus.append(sum(os.times()[2:4]) - sum(before[2:4]))
    return statistics.median(walls), statistics.median(cpus)


def main() -> None:
    print("| night | format | 10,000 events | 100,000 | its CPU | ratio |\n|---|---|--:|--:|--:|--:|")
    for label, rulings_only in (("mixed events", False), ("rulings only", True)):
        with tempfile.TemporaryDirectory() as folder:
            homes = [Home(Path(folder, str(size))) for size in SIZES]
            for home, size in zip(homes, SIZES, strict=True):
                write_night(home, size, rulings_only)
            for form in ("md", "html", "json"):
                (small, _), (large, cpu) = (measure(home, form) for home in homes)
                times = " | ".join(f"{seconds:.2f} s" for seconds in (small, large, cpu))
                print(f"| {label} | {form} | {times} | {large / small:.1f} |")


if __name__ == "__main__":
    main()
