"""The read-back: what the user agrees to at bedtime, in plain words."""

import shlex
from collections.abc import Mapping, Set
from typing import Protocol

from surrogate.core.ids import task_branch
from surrogate.core.language.durations import spelled
from surrogate.core.mandate import Budget, Command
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
        )
    )


def _program(given: str | Command) -> str:
    return shlex.join(given.command) if isinstance(given, Command) else given


def _budget(budget: Budget) -> str:
    parts = (
        budget.usd is not None and f"${budget.usd:,.2f}",
        budget.tokens is not None and f"{budget.tokens:,} tokens",
        budget.quota is not None and f"{budget.quota:g}% of the subscription's limit",
        budget.time is not None and f"{spelled(budget.time)} of work",
    )
    return ", ".join(part for part in parts if part)
