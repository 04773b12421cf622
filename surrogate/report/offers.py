"""The commands that a report offers. Each works from any folder, and none holds a worker's words."""

import shlex
from collections.abc import Sequence

from surrogate.core.language.options import option_named
from surrogate.core.language.screen import OPEN
from surrogate.core.night import budgets
from surrogate.core.night.commands import command, on_night
from surrogate.core.night.events import Misfit
from surrogate.core.night.state import Decision, Night, Task
from surrogate.core.question import Answer


def _choices_of(answer: Answer | None) -> tuple[str, ...]:
    return (answer,) if isinstance(answer, str) else answer or ()


def option_numbers(options: tuple[str, ...], answer: Answer | None) -> list[int]:
    """The options that an answer names, from 1. Empty unless every part of it is an option."""
    named = [choice if choice in options else option_named(choice, options) for choice in _choices_of(answer)]
    return [] if None in named else [options.index(option) + 1 for option in named]


def struck_line(decision: Decision, answer: Answer | None) -> str | None:
    """The red line for which the ruling struck this answer, if it did."""
    chosen = (*_choices_of(answer), OPEN)
    return next((strike.line for strike in decision.ruling.struck if strike.option in chosen), None)


def held_line(hold: Decision) -> str | None:
    """The red line that caused a hold, if one did."""
    kind, _, line = (hold.ruling.basis or "").partition(":")
    return line if kind == "red-line" else None


def usable_leaning(hold: Decision) -> Answer | None:
    return None if struck_line(hold, hold.ruling.leaning) else hold.ruling.leaning or None


def choose(night: Night, hold_id: str, *numbers: int) -> str:
    return command(night, "answer", hold_id, *(word for n in numbers for word in ("--option", str(n))))


def answer(night: Night, hold: Decision) -> str:
    """Takes the leaning. With none it names no answer, and so asks: pasting it consents to nothing."""
    leaning = usable_leaning(hold)
    numbers = option_numbers(hold.question.options, leaning)
    if leaning and not numbers:
        return command(night, "answer", hold.id, "--leaning")
    return choose(night, hold.id, *numbers)


def overturn(night: Night, decision: Decision) -> str:
    return command(night, "overturn", decision.id)


def on_task(verb: str, night: Night, task: Task) -> str:
    return on_night(night, verb, task.id)


def take_all(night: Night) -> str:
    return on_night(night, "take", "--all")


def send_back(night: Night, misfit: Misfit, onto: str, others: Sequence[str]) -> str | None:
    """Has the worker make its change again on the branch that holds the `others`."""
    task = night.tasks[misfit.task]
    if misfit.kind in ("upstream", "unchecked") or task.cleaned:
        return None
    checks = {check: None for name in others for check in night.tasks[name].spec.done_when}
    theirs = [f"`{check}`" for check in checks if check not in task.spec.done_when]
    words = {
        "checks": f"Fit your work in, so that these pass too: {', '.join(theirs)}" if theirs else "",
        "message": "Commit your work with a message that the commit-msg hook accepts",
    }.get(misfit.kind)
    return on_night(night, "revise", task.id, *([words] if words else ()), "--onto", onto)


def resume(night: Night, task: Task | None = None) -> str:
    """Sends this task on, or else the first that can go on. Where a limit holds it back, that is raised."""
    stopped = [task] if task else [t for t in night.tasks.values() if t.state in ("paused", "stopped")]
    if not stopped:
        stopped = [side for side in night.fittings.values() if side.state == "paused"][-1:]
    bounds = (budgets.exhausted(night, each, night.last_at) for each in stopped)
    return next((bound.command for bound in bounds if bound), None) or on_night(night, "resume")


def whole_diff(task: Task) -> str:
    return shlex.join(["git", "-C", task.spec.project, "diff", task.start or "", task.commit or ""])


def by_hand(night: Night, task: Task, line: str | None) -> str | None:
    """What the user runs to cross a red line themselves.

    It runs in their project, never in the task's tree, whose git hooks are the worker's to write.
    """
    if line is None or task.branch is None:
        return None
    if line == "push":
        return shlex.join(["git", "-C", task.spec.project, "push", "origin", task.branch])
    if line == "land":
        return shlex.join(["git", "-C", task.spec.project, "merge", task.branch])
    return on_task("take", night, task)
