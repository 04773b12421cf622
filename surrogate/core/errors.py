"""Errors that reach the user as a message, never as a traceback."""

from dataclasses import dataclass


class SurrogateError(Exception):
    """Something could not be done. The message says why and what to do. Exit 1."""

    exit_code = 1


@dataclass(frozen=True, slots=True)
class Problem:
    """One mistake in the user's input, with its place and its cure."""

    what: str
    fix: str = ""
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        text = f"{place}: {self.what}" if place else self.what
        return f"{text}\n  Fix: {self.fix}" if self.fix else text

    def sentence(self) -> str:
        """For a reason or a warning, which is shown on one line."""
        return f"{self.what}. Fix: {self.fix}" if self.fix else self.what


class BadInput(SurrogateError):
    """The user's input is wrong and nothing was started. Exit 2."""

    exit_code = 2

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


class ActRefused(BadInput):
    """The night no longer allows what the user asked for, as when a hold has just been answered."""
