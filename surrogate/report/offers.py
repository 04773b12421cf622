"""The commands that a report offers. None holds a worker's words, so each is safe to paste."""

import shlex

from surrogate.core.language.options import option_named
from surrogate.core.language.screen import OPEN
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


def choose(hold_id: str, *numbers: int) -> str:
    return f"surrogate answer {shlex.quote(hold_id)}" + "".join(f" --option {n}" for n in numbers)


def answer(hold: Decision) -> str:
    """Takes the leaning. With none it names no answer, and so asks: pasting it consents to nothing."""
    leaning = usable_leaning(hold)
    numbers = option_numbers(hold.question.options, leaning)
    return choose(hold.id, *numbers) + (" --leaning" if leaning and not numbers else "")


def overturn(decision: Decision) -> str:
    return f"surrogate overturn {shlex.quote(decision.id)}"


def on_task(verb: str, night: Night, task: Task) -> str:
    return shlex.join(["surrogate", verb, task.id, "--night", night.id])


def resume(night: Night) -> str:
    return shlex.join(["surrogate", "resume", "--night", night.id])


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
