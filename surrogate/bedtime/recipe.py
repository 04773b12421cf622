"""How a project is set up and checked, and the committed files from which that is guessed."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The task keys that make a fresh tree work."""

    setup: tuple[str, ...] = ()
    done_when: tuple[str, ...] = ()
    copy: tuple[str, ...] = ()

    def __add__(self, other: "Recipe") -> "Recipe":
        return Recipe(setup=self.setup + other.setup, done_when=self.done_when + other.done_when)

    def inside(self, folder: str) -> "Recipe":
        enter = f"cd {shlex.quote(folder)} && "
        return Recipe(
            setup=tuple(enter + it for it in self.setup), done_when=tuple(enter + it for it in self.done_when)
        )


@dataclass(frozen=True)
class Folder:
    """Committed files, named from this folder, and the texts of those that say how it is tested."""

    names: frozenset[str]
    texts: dict[str, str]

    def parsed(self, name: str, loads: Callable[[str], Any], *keys: str) -> Any:
        """What the keys lead to, or an empty mapping. A broken file is the rehearsal's to show."""
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            value = loads(self.texts[name])
            for key in keys:
                value = value[key]
            return value if isinstance(value, dict | list | str) else {}
        return {}

    def part(self, folder: str) -> "Folder":
        prefix = f"{folder}/"
        return Folder(
            frozenset(name.removeprefix(prefix) for name in self.names if name.startswith(prefix)),
            {name.removeprefix(prefix): text for name, text in self.texts.items() if name.startswith(prefix)},
        )

    def without(self, folders: list[str]) -> "Folder":
        prefixes = tuple(f"{folder}/" for folder in folders)
        return Folder(
            frozenset(name for name in self.names if not name.startswith(prefixes)),
            {name: text for name, text in self.texts.items() if not name.startswith(prefixes)},
        )


def excluding(command: str, *made: str) -> str:
    """Unless it is ignored, what a set-up leaves in the tree is committed with the task's work."""
    exclude = '"$(git rev-parse --git-path info/exclude)"'
    return f"{command} && printf '%s\\n' {shlex.join(made)} >> {exclude}"
