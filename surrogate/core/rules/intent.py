"""What the user has said that bears on one task. Its worker and its reviewer are told the same."""

from dataclasses import dataclass

from surrogate.core.mandate import Grant, TaskSpec
from surrogate.core.preferences import Preference
from surrogate.core.rules.authority import Authority
from surrogate.core.text import folded

MOST_ENTRIES = 100
MOST_CHARACTERS = 30_000


@dataclass(frozen=True)
class Intent:
    # By the basis that cites each.
    grants: dict[str, Grant]
    entries: tuple[Preference, ...]
    # How many more entries the library has for the project, past the bounds.
    left_out: int


def intent_for(authority: Authority, task: TaskSpec) -> Intent:
    """From a large library, the entries nearest to the goal, with the project's own first among equals."""
    grants = {
        basis: grant
        for basis, grant in authority.grants(task).items()
        # A grant at one of team-flow's gates has conditions that code checks. It is no approval to hand out.
        if not ((point := authority.catalog.find(grant.point)) and point.conditions)
    }
    usable = [entry for entry in authority.library.entries if authority.mandate.infer and not entry.suspended]
    goal = _words(task.goal)

    def nearness(entry: Preference) -> tuple[int, bool, bool]:
        shared = goal & _words(f"{entry.situation} {entry.prefer}")
        return len(shared) + bool(entry.project), bool(entry.project), entry.confidence != "low"

    kept, room = set[str](), MOST_CHARACTERS
    for entry in sorted(usable, key=nearness, reverse=True):
        size = sum(
            len(text or "")
            for text in (entry.situation, entry.prefer, *entry.over, entry.unless, entry.apply)
        )
        if size <= room and len(kept) < MOST_ENTRIES:
            kept.add(entry.id)
            room -= size
    return Intent(grants, tuple(entry for entry in usable if entry.id in kept), len(usable) - len(kept))


def _words(text: str) -> set[str]:
    """Words of four letters or more, and single characters of a script that has no spaces."""
    letters = "".join(letter if letter.isalnum() else " " for letter in folded(text))
    return {word for word in letters.split() if len(word) > 3} | {c for c in letters if not c.isascii()}
