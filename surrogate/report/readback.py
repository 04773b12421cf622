"""The read-back: what the user agrees to at bedtime, in plain words."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from itertools import groupby
from typing import Protocol

from surrogate.core.ids import task_branch
from surrogate.core.language.durations import spelled
from surrogate.core.mandate import Agent, Budget, NetworkRule, Price, TaskSpec, argv_of, name_of
from surrogate.core.night.events import NightOpened
from surrogate.core.secrets import mask
from surrogate.report.templating import render


class Planned(Protocol):
    @property
    def opened(self) -> NightOpened: ...
    @property
    def dirty(self) -> Set[str]: ...
    @property
    def databases(self) -> Mapping[str, tuple[str, ...]]: ...
    @property
    def outlooks(self) -> Mapping[str, list[str]]: ...


def read_back(plan: Planned) -> str:
    opened = plan.opened
    return mask(
        render(
            "readback.txt.j2",
            opened=opened,
            mandate=opened.mandate,
            dirty=plan.dirty,
            databases=plan.databases,
            outlooks=plan.outlooks,
            branch=task_branch,
            program=_program,
            budget=_budget,
            network=_network,
            price=_price,
            grouped=_grouped,
        )
    )


def _grouped(
    tasks: Sequence[TaskSpec], details: Callable[[TaskSpec, str], str]
) -> Iterator[tuple[list[tuple[TaskSpec, str]], str]]:
    """For each run of tasks in one project: each task with the rows that are its own, and the shared rows."""
    for _, run in groupby(tasks, key=lambda task: task.project):
        group = list(run)
        rows = [_rows(details(task, "TASK" if group[1:] else task.id)) for task in group]
        shared = [row for row in rows[0] if group[1:] and all(row in other for other in rows)]
        own = [
            (task, "".join(row for row in its if row not in shared))
            for task, its in zip(group, rows, strict=True)
        ]
        yield own, "".join(shared)


def _rows(text: str) -> list[str]:
    """A line with no label belongs to the row above it."""
    rows: list[str] = []
    for line in text.splitlines(keepends=True):
        rows.append(rows.pop() + line if rows and line.startswith(" " * 5) else line)
    return rows


def _program(given: Agent) -> str:
    return shlex.join(argv_of(given)) or name_of(given)


def _network(rule: NetworkRule) -> str:
    if rule == "open":
        return "open: any host, and the ports of this machine"
    return f"only {', '.join(rule)}, and the agent's own hosts" if rule else "only the agent's own hosts"


def _price(price: Price) -> str:
    cached = "" if price.cached is None else f", ${price.cached:g} cached"
    return f"a million tokens count as ${price.input:g} in{cached} and ${price.output:g} out"


def _budget(budget: Budget) -> str:
    parts = (
        budget.usd is not None and f"${budget.usd:,.2f}",
        budget.tokens is not None and f"{budget.tokens:,} tokens",
        budget.quota is not None and f"{budget.quota:g}% of the subscription's limit",
        budget.time is not None and f"{spelled(budget.time)} of work",
        budget.overage and "paid overage is allowed",
    )
    return ", ".join(part for part in parts if part)
