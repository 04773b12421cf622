"""What has been learned, as a journal of steps laid over the user's own files.

The journal is one file that is replaced whole, so a kill leaves all of a step or none of it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Literal, get_args

from pydantic import AwareDatetime, TypeAdapter, ValidationError

from surrogate.core.errors import BadInput, Problem
from surrogate.core.preferences import Library, LocalSuspension, Preference
from surrogate.core.secrets import mask
from surrogate.store.home import Home, write_whole

# An entry's project and id.
Key = tuple[str | None, str]
Change = Literal["add", "narrow", "reword", "confidence", "retire"]
Action = Change | Literal["rebase", "rollback", "promote", "suspend", "restore", "freeze", "thaw"]


def key_of(entry: Preference) -> Key:
    return entry.project, entry.id


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """Something that the user said or chose. `asked` is an agent's words, kept only as context."""

    id: str
    # The night or conversation.
    occasion: str
    said: str
    asked: str = ""


@dataclass(frozen=True, kw_only=True)
class OverlayStep:
    number: int = 0
    at: AwareDatetime = field(default_factory=lambda: datetime.now().astimezone())
    action: Action
    # None for a step about the whole library.
    key: Key | None = None
    unasked: bool = False
    reason: str = ""
    evidence: tuple[Evidence, ...] = ()
    # Snapshots of the entry: in the user's own file, as it counted until now, and as it counts from now on.
    own: Preference | None = None
    before: Preference | None = None
    after: Preference | None = None
    undoes: int | None = None
    # Of a rebase whose collisions the user has yet to settle: the entry with the learned side of each.
    contested: Preference | None = None
    # Set if a suspension holds only in one project, or there only for one question.
    local: LocalSuspension | None = None

    @property
    def is_change(self) -> bool:
        return self.action in (*get_args(Change), "rebase")


@cache
def _codec() -> TypeAdapter[OverlayStep]:
    return TypeAdapter(OverlayStep)


@dataclass(frozen=True)
class Overlay:
    steps: tuple[OverlayStep, ...] = ()

    def plus(self, step: OverlayStep) -> "Overlay":
        number = self.steps[-1].number + 1 if self.steps else 1
        return Overlay((*self.steps, replace(step, number=number)))

    def standing(self) -> list[OverlayStep]:
        """The changes that were neither rolled back nor promoted, oldest first."""
        undone = {step.undoes for step in self.steps}
        promoted = {step.key: step.number for step in self.steps if step.action == "promote"}
        changes = (step for step in self.steps if step.is_change and step.number not in undone)
        return [step for step in changes if step.number > promoted.get(step.key, 0)]

    def in_force(self, own: Library) -> dict[Key, OverlayStep]:
        """Each entry's latest change, unless the user has edited the entry since: their edit wins."""
        written = {key_of(entry): entry for entry in own.entries}
        latest = {step.key: step for step in self.standing() if step.key}
        return {key: step for key, step in latest.items() if step.own == written.get(key)}

    def changed(self, own: Library) -> Library:
        """Only entries ever change. No step can reach the red lines."""
        entries: dict[Key, Preference | None] = {key_of(entry): entry for entry in own.entries}
        entries |= {key: step.after for key, step in self.in_force(own).items()}
        return replace(own, entries=tuple(filter(None, entries.values())))

    def suspensions(self) -> dict[Key, list[OverlayStep]]:
        """Each entry's overturns since it was last restored."""
        found: dict[Key, list[OverlayStep]] = {}
        for step in self.steps:
            if step.key and step.before and step.action == "suspend":
                found.setdefault(step.key, []).append(step)
            elif step.key and step.action == "restore":
                found.pop(step.key, None)
        return found

    def with_suspensions(self, library: Library) -> Library:
        """An overturned entry is suspended for as long as it says what it said then."""
        overturned, entries, local = self.suspensions(), [], []
        for entry in library.entries:
            steps = [
                s for s in overturned.get(key_of(entry), ()) if s.before and _words(s.before) == _words(entry)
            ]
            entries.append(replace(entry, suspended=True) if any(not s.local for s in steps) else entry)
            local += [step.local for step in steps if step.local]
        return replace(library, entries=tuple(entries), suspensions=tuple(dict.fromkeys(local)))

    def over(self, own: Library) -> Library:
        return self.with_suspensions(self.changed(own))

    def is_frozen(self, key: Key | None = None) -> bool:
        latest = {step.key: step.action for step in self.steps if step.action in ("freeze", "thaw")}
        return "freeze" in (latest.get(None), latest.get(key))


def _words(entry: Preference) -> list[str]:
    # Masked, since a project's entry is known only from a night's log.
    parts = (entry.situation, entry.prefer, *entry.over, entry.unless, entry.apply, entry.confidence)
    return [mask(part or "") for part in parts]


def learned_folder(home: Home) -> Path:
    return home.root / "learned"


def _journal(home: Home) -> Path:
    return learned_folder(home) / "journal.jsonl"


def read_overlay(home: Home) -> Overlay:
    path, steps = _journal(home), []
    for number, line in enumerate(path.read_bytes().split(b"\n") if path.exists() else (), 1):
        try:
            steps += [_codec().validate_json(line)] if line.strip() else []
        except ValidationError:
            fix = "remove this line, or the whole file to forget all that was learned"
            raise BadInput(Problem("this step is damaged", fix, str(path), number)) from None
    return Overlay(tuple(steps))


def write_overlay(home: Home, overlay: Overlay) -> None:
    lines = (_codec().dump_json(step, exclude_defaults=True).decode() for step in overlay.steps)
    write_whole(_journal(home), "".join(f"{line}\n" for line in lines))


@contextmanager
def library_lock(home: Home) -> Iterator[None]:
    """Held by whoever writes to the user's files or to what is learned."""
    # Slow to import, and only a writer needs it.
    from filelock import FileLock

    home.create()
    with FileLock(home.preferences / ".lock", is_singleton=True):
        yield
