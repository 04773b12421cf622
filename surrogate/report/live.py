"""The live view of a night. Every cell is `Text`, so nothing that a worker wrote is read as markup."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice

from rich.console import Group
from rich.table import Table
from rich.text import Text

from surrogate.core.night.state import Decision, Night
from surrogate.core.question import spoken
from surrogate.core.text import head, one_line
from surrogate.report.status import LONGEST_LINE, detail, headline

LATEST_RULINGS = 5
# The headline, the rulings and the lines between them.
_OTHER_ROWS = 2 * LATEST_RULINGS + 8
_STYLES = {"running": "cyan", "held": "yellow", "paused": "yellow", "done": "green", "failed": "red"}
_STYLES |= {"answer": "green", "infer": "cyan", "hold": "yellow"}


@dataclass
class _Fresh:
    """A cell that is looked up at each redraw, since activity moves between the log's events."""

    look_up: Callable[[], str]

    def __rich__(self) -> Text:
        return _line(self.look_up(), "dim")


def night_view(night: Night, running: bool, height: int, at_work: Callable[[str], str]) -> Group:
    """`at_work` says what the task of that id is doing."""
    room, tasks = max(3, height - _OTHER_ROWS), list(night.tasks.values())
    if len(tasks) > room:
        tasks.sort(key=lambda task: task.state not in ("running", "held"))
    table = _table()
    for task in tasks[:room]:
        is_live = running and task.state == "running"
        said = _Fresh(partial(at_work, task.id)) if is_live else _line(detail(task), "dim")
        table.add_row(_line(task.id), _line(task.state, _STYLES.get(task.state, "")), said)
    parts: list[Text | Table] = [Text(headline(night, running), "bold"), table]
    if len(tasks) > room:
        parts.append(_line(f"and {len(tasks) - room} more tasks", "dim"))
    if latest := list(islice(reversed(night.decisions.values()), LATEST_RULINGS)):
        parts += [Text("\nLatest rulings", "bold"), _rulings(latest[::-1])]
    if night.blocked:
        last = night.blocked[-1]
        parts.append(_line(f"Blocked: {len(night.blocked)}, the last ({last.line}): {last.command}", "red"))
    if len(night.warnings) > len(night.opened.warnings):
        parts.append(_line(f"Warning: {night.warnings[-1]}", "yellow"))
    return Group(*parts)


def _rulings(decisions: list[Decision]) -> Table:
    table = _table()
    for decision in decisions:
        tier, basis = decision.ruling.tier, "you" if decision.user_answer else decision.ruling.basis
        basis = basis or "the worker's own choice"
        outcome = (
            f"{spoken(decision.answer)} ({basis})" if decision.answer else f"waits for you as {decision.id}"
        )
        question = _line(f"{decision.task}: {decision.question.text}")
        table.add_row(Text(f"{decision.ruled.at:%H:%M}"), _line(tier, _STYLES[tier]), question)
        table.add_row(None, None, _line(f"-> {outcome}", "dim"))
    return table


def _table() -> Table:
    table = Table.grid(padding=(0, 2), expand=True)
    for ratio in (None, None, 1):
        table.add_column(no_wrap=True, ratio=ratio)
    return table


def _line(text: str, style: str = "") -> Text:
    return Text(one_line(head(text, 2 * LONGEST_LINE)), style, no_wrap=True, overflow="ellipsis")
