"""The starter entries. People differ on each, so each is offered with its other side."""

from dataclasses import replace

from surrogate.bedtime.prompter import Prompter, numbers_in
from surrogate.core.preferences import Library, Preference
from surrogate.report.templating import shipped
from surrogate.store.home import Home
from surrogate.store.library import add_entries, load_library, read_library


def open_starters(library: Library) -> list[tuple[Preference, Preference]]:
    """Both sides of each starter entry that the library lacks."""
    had = {entry.id for entry in library.entries}
    usual, other = (
        {
            e.id: replace(e, source="a starter entry")
            for e in read_library(shipped("preferences") / name).entries
        }
        for name in ("starter.yaml", "starter-other-side.yaml")
    )
    return [(usual[name], other[name]) for name in usual if name not in had]


def what_it_prefers(entry: Preference) -> str:
    return entry.prefer + (f" (unless: {entry.unless})" if entry.unless else "")


def choose_starters(home: Home, prompter: Prompter) -> None:
    """Each choice is saved as it is made. Neither side is a default."""
    pairs = open_starters(load_library(home))
    if pairs:
        prompter.heading("Starter entries. Pick a side only where you would nearly always take it.")
    for number, sides in enumerate(pairs, 1):
        prompter.heading(f"{number}/{len(pairs)} {sides[0].situation}")
        for key, side in enumerate(sides, 1):
            leans = " [only leans: the question still waits for you]" * (side.confidence == "low")
            prompter.say(f"  {key}. {what_it_prefers(side)}{leans}")
        while said := prompter.ask("  1 or 2, q to skip the rest, or Enter for neither:"):
            if said.lower() == "q":
                return
            if len(picked := numbers_in(said, 2) or []) == 1:
                add_entries(home, [sides[picked[0] - 1]])
                break
