"""The preference library on disk."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from surrogate.core.errors import BadInput, Problem
from surrogate.core.naming import unused_id
from surrogate.core.preferences import Library, Preference
from surrogate.store.document import read_text
from surrogate.store.home import Home
from surrogate.store.library_reader import MAX_ENTRIES, parse_library
from surrogate.store.library_writer import append
from surrogate.store.overlay import library_lock, read_overlay


def read_library(path: Path | str) -> Library:
    """Read one library file, in YAML or the team-flow skill's Markdown."""
    return parse_library({str(path): read_text(Path(path))})


def load_library(home: Home) -> Library:
    """The user's library, with what has been learned laid over it."""
    return read_overlay(home).over(own_library(home))


def every_entry(home: Home) -> list[Preference]:
    """The entries as written and as learned. A new entry may take the id of none of them."""
    own = own_library(home)
    return [*read_overlay(home).changed(own).entries, *own.entries]


def own_library(home: Home) -> Library:
    """What the user wrote: every YAML file in the home's `preferences`, in the order of their names."""
    return parse_library({str(path): read_text(path) for path in library_files(home)})


def library_files(home: Home) -> list[Path]:
    # Editors keep their locks and drafts in hidden files.
    return sorted(path for path in home.preferences.glob("[!.]*") if path.suffix.lower() in (".yaml", ".yml"))


def add_entries(home: Home, entries: Iterable[Preference], red_lines: Iterable[str] = ()) -> Path:
    """Add to the user's library, all or nothing, and return the file. What is already there is skipped."""
    with library_lock(home):
        library = own_library(home)
        known = {(entry.project, entry.id): entry for entry in every_entry(home)}
        new = []
        for entry in entries:
            if (entry.project, entry.id) not in known:
                known[entry.project, entry.id] = entry
                new.append(entry)
            elif known[entry.project, entry.id] != entry:
                raise BadInput(Problem(f"the library already has an entry `{entry.id}`", "choose another id"))
        if len(known) > MAX_ENTRIES:
            raise BadInput(Problem(f"a library holds at most {MAX_ENTRIES} entries", "remove some first"))
        lines = [line for line in dict.fromkeys(red_lines) if line not in library.red_lines]
        return append(home.preferences, Library(entries=tuple(new), red_lines=tuple(lines)))


def import_library(home: Home, offered: Library) -> tuple[Library, dict[str, str]]:
    """Add what the user's library lacks. Gives that, and the new id of each entry whose own was taken."""
    library, present = own_library(home), every_entry(home)
    contents = {replace(entry, id="") for entry in present}
    used = {entry.id for entry in present}
    taken = used | {entry.id for entry in offered.entries}
    entries, renamed = [], {}
    for entry in offered.entries:
        if replace(entry, id="") not in contents:
            if entry.id in used:
                renamed[entry.id] = unused_id(entry.id, taken)
                taken.add(renamed[entry.id])
            entries.append(replace(entry, id=renamed.get(entry.id, entry.id)))
    red_lines = tuple(line for line in offered.red_lines if line not in library.red_lines)
    add_entries(home, entries, red_lines)
    return Library(entries=tuple(entries), red_lines=red_lines), renamed
