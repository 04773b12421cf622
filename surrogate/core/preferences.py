"""The preference library: how the user decides."""

from dataclasses import dataclass, replace
from typing import Literal

Confidence = Literal["high", "medium", "low"]
# How far the overturn of a ruling suspends the entry that it rested on.
OverturnScope = Literal["case", "project", "always"]


@dataclass(frozen=True, kw_only=True)
class Remembered:
    """The very question that an entry was remembered from. It needs no judge when it comes again."""

    question: str
    options: tuple[str, ...] = ()
    answer: str | tuple[str, ...]
    point: str | None = None
    # The entry is in a worker's words, so it is no rule for any other question.
    only: bool = False


@dataclass(frozen=True, kw_only=True)
class Preference:
    id: str
    situation: str
    prefer: str
    over: tuple[str, ...] = ()
    unless: str | None = None
    why: str | None = None
    apply: str | None = None
    confidence: Confidence = "medium"
    source: str | None = None
    guess: bool = False
    project: str | None = None
    remembered: Remembered | None = None
    # Overturned, and not looked at since: it gives a leaning at most.
    suspended: bool = False

    @property
    def is_rule(self) -> bool:
        return not (self.remembered and self.remembered.only)


@dataclass(frozen=True, kw_only=True)
class LocalSuspension:
    """An overturn that suspends an entry in one project, or there for one question."""

    # The entry's own project and id.
    key: tuple[str | None, str]
    project: str
    question: str | None = None


@dataclass(frozen=True, kw_only=True)
class Library:
    entries: tuple[Preference, ...] = ()
    red_lines: tuple[str, ...] = ()
    suspensions: tuple[LocalSuspension, ...] = ()

    def for_project(self, project: str | None) -> "Library":
        """The general entries and the project's own, which replace general ones of the same id."""
        general = {entry.id: entry for entry in self.entries if entry.project is None}
        own = {entry.id: entry for entry in self.entries if project and entry.project == project}
        local = tuple(suspension for suspension in self.suspensions if suspension.project == project)
        whole = {suspension.key for suspension in local if suspension.question is None}
        entries = (
            replace(entry, suspended=True) if (entry.project, entry.id) in whole else entry
            for entry in (general | own).values()
        )
        return replace(self, entries=tuple(entries), suspensions=local)
