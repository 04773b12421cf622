"""Finding what the user means among all the nights."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.ids import belongs_to
from surrogate.core.night.state import Decision, Night
from surrogate.core.text import folded, head
from surrogate.store.home import Home
from surrogate.store.log import chain_fault, read_log


def _names(home: Home, only: str | None) -> list[str]:
    return home.nights() if only is None else [home.night(only)]


def every_night(
    home: Home, on_damage: Callable[[Exception], None], only: str | None = None
) -> Iterator[Night]:
    """Oldest first. A log that cannot be read hides none of the others."""
    for night_id in _names(home, only):
        try:
            night = read_log(home.log(night_id))
        except (SurrogateError, OSError) as error:
            on_damage(error)
        else:
            yield night


def latest_night_in(home: Home, folder: Path) -> str | None:
    """The latest night of the project that holds this folder. Only each log's first line is read."""
    for night_id in reversed(home.nights()):
        with suppress(OSError, ValueError, LookupError, TypeError), home.log(night_id).open("rb") as file:
            tasks = json.loads(file.readline())["mandate"]["tasks"]
            if any(folder.resolve().is_relative_to(task["project"]) for task in tasks):
                return night_id
    return None


def night_with(home: Home, tasks: Sequence[str], preferred: str) -> str:
    """`preferred` if it has all of these tasks, or if no night has. Otherwise the latest that does."""
    for night_id in dict.fromkeys((preferred, *reversed(home.nights()))) if tasks else ():
        with suppress(SurrogateError, OSError):
            if set(tasks) <= read_log(home.log(night_id)).tasks.keys():
                return night_id
    return preferred


class Finder:
    """Finds holds and rulings by id, reading each night once."""

    def __init__(self, home: Home, only: str | None = None) -> None:
        self._home = home
        self._names = _names(home, only)
        self._read: dict[str, Night] = {}

    def find(self, given: str) -> tuple[Night, Decision]:
        wanted = folded(given)
        for name in self._names:
            if belongs_to(wanted, name):
                if name not in self._read:
                    self._read[name] = read_log(self._home.log(name))
                if decision := self._read[name].decisions.get(wanted):
                    return self._read[name], decision
        fix = "`surrogate holds` lists the open holds, and `surrogate report` the rulings"
        if any(chain_fault(self._home.log(name)) for name in self._names if belongs_to(wanted, name)):
            fix = f"its night's log is damaged, so run `surrogate recover`. Then {fix}"
        raise BadInput(Problem(f"there is no hold or ruling {head(given, 40)!r}", fix))
