"""Changing what has been learned. Every change to the overlay goes through a `LibraryEditor`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.naming import suggestion
from surrogate.core.preferences import Library, Preference
from surrogate.store.home import Home
from surrogate.store.library import library_files, own_library
from surrogate.store.library_reader import MAX_ENTRIES
from surrogate.store.library_writer import append, rewrite
from surrogate.store.overlay import (
    Change,
    Evidence,
    Key,
    OverlayStep,
    key_of,
    library_lock,
    read_overlay,
    write_overlay,
)


class Frozen(SurrogateError):
    pass


class LibraryEditor:
    """The user's files and the overlay, as read at one moment. To write, get one from `open_shelf`."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.own, self.overlay = own_library(home), read_overlay(home)

    @property
    def library(self) -> Library:
        return self.overlay.over(self.own)

    @property
    def entries(self) -> dict[Key, Preference]:
        return {key_of(entry): entry for entry in self.library.entries}

    def written(self, key: Key | None) -> Preference | None:
        return next((entry for entry in self.own.entries if key_of(entry) == key), None)

    def taken_ids(self) -> set[str]:
        """Ids are never used twice, so that an old ruling's citation keeps its meaning."""
        return {e.id for e in self.own.entries} | {step.key[1] for step in self.overlay.steps if step.key}

    def find(self, given: str) -> list[Key]:
        """The entries with this id: one, unless projects have their own."""
        known = dict.fromkeys([*self.entries, *self.overlay.in_force(self.own), *self.overlay.suspensions()])
        if found := [key for key in known if key[1] == given.removeprefix("preference:")]:
            return found
        fix = suggestion(given, [name for _, name in known]) if known else "see `surrogate prefs list`"
        raise BadInput(Problem(f"the library has no entry `{given}`", fix))

    def states(self) -> dict[int, str]:
        """What has become of each change."""
        states = {step.number: "promoted" for step in self.overlay.steps if step.is_change}
        states |= {step.undoes: "rolled back" for step in self.overlay.steps if step.undoes}
        in_force = self.overlay.in_force(self.own)
        for step in self.overlay.standing():
            states[step.number] = "superseded" if step.key in in_force else "parked"
        return states | {step.number: "in force" for step in in_force.values()}

    def record(self, *steps: OverlayStep) -> OverlayStep:
        for step in steps:
            self.overlay = self.overlay.plus(step)
        write_overlay(self._home, self.overlay)
        return self.overlay.steps[-1]

    def change(
        self,
        action: Change,
        key: Key,
        after: Preference | None,
        reason: str,
        evidence: Sequence[Evidence] = (),
        *,
        unasked: bool = False,
    ) -> OverlayStep:
        """The step that would make this change. Nothing is written until it is recorded."""
        if self.overlay.is_frozen(key):
            what, name = ("the library", "") if self.overlay.is_frozen() else (key[1], f" {key[1]}")
            raise Frozen(f"{what} is frozen; `surrogate prefs freeze{name} --off` lets it change again")
        entries = self.entries
        if key not in entries and len(entries) >= MAX_ENTRIES:
            raise BadInput(Problem(f"a library holds at most {MAX_ENTRIES} entries", "remove some first"))
        return OverlayStep(
            action=action,
            key=key,
            own=self.written(key),
            before=entries.get(key),
            after=after and replace(after, suspended=False),
            reason=reason,
            evidence=tuple(evidence),
            unasked=unasked,
        )

    def roll_back(self, number: int | None, *, since: bool = False) -> list[OverlayStep]:
        """Undo one change, the last by default, or all since one. Later changes to its entry go with it."""
        standing = self.overlay.standing()
        if number is None or since:
            undone = standing[-1:] if number is None else [s for s in standing if s.number > number]
        elif first := next((step for step in standing if step.number == number), None):
            undone = [step for step in standing if step.key == first.key and step.number >= number]
        else:
            state = self.states().get(number)
            what = f"change {number} was {state}" if state else f"there is no change {number}"
            raise BadInput(Problem(what, "`surrogate prefs history` lists the changes"))
        if undone:
            self.record(
                *(OverlayStep(action="rollback", key=s.key, undoes=s.number) for s in reversed(undone))
            )
        return undone[::-1]

    def restore(self, key: Key) -> bool:
        """Let a suspended entry answer again. False if no overturn had suspended it."""
        suspended = key in self.overlay.suspensions()
        if suspended:
            self.record(OverlayStep(action="restore", key=key))
        return suspended

    def promote(self, key: Key) -> str:
        """Move a learned change into the user's own file, and name the file.

        The file is written first. From then on it reads as the user's own edit, so a kill loses nothing.
        """
        step = self.overlay.in_force(self.own).get(key)
        if step is None or step.own == step.after:
            raise BadInput(Problem(f"nothing learned is in force on {key[1]}", "see `surrogate prefs diff`"))
        if step.own:
            path = rewrite(library_files(self._home), step.own, step.after)
        else:
            path = append(self._home.preferences, Library(entries=tuple(filter(None, [step.after]))))
        self.own = own_library(self._home)
        self.record(OverlayStep(action="promote", key=key, reason=f"Written to {path}."))
        return str(path)


@contextmanager
def edit_library(home: Home) -> Iterator[LibraryEditor]:
    with library_lock(home):
        yield LibraryEditor(home)
