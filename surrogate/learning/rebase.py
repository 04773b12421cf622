"""Carrying a learned change over to an entry that the user has edited since.

It is a three-way merge, field by field. Where both changed a field, the user's words stay, and the learned
ones are kept beside them in the journal until the user has chosen.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from surrogate.core.preferences import Preference
from surrogate.learning.gate import Gate
from surrogate.learning.library_editor import LibraryEditor, edit_library
from surrogate.learning.notebook import Proposal, State
from surrogate.store.home import Home
from surrogate.store.overlay import Key, OverlayStep

FIELDS = ("situation", "prefer", "over", "unless", "apply", "why", "confidence")
# Stands for the whole entry, where the learned change retired it.
RETIRED = "retired"


@dataclass(frozen=True)
class Rebase:
    key: Key
    # The latest change to the entry, and the entry as the user has it now.
    step: OverlayStep
    mine: Preference

    @property
    def is_parked(self) -> bool:
        return self.step.own != self.mine

    @property
    def learned(self) -> Preference | None:
        return self.step.contested or self.step.after

    @property
    def carried(self) -> list[str]:
        return [name for name in self._differing() if name not in self.collisions]

    @property
    def collisions(self) -> list[str]:
        if self.learned is None:
            return [RETIRED]
        edited, unsettled = (
            _unlike(self.mine, self._base),
            _unlike(self.learned, self.step.after or self.mine),
        )
        return [name for name in self._differing() if name in edited or name in unsettled]

    def merged(self, taken: Collection[str] = ()) -> Preference | None:
        """`taken` are the collisions in which the user wants what was learned."""
        if (learned := self.learned) is None:
            return None if RETIRED in taken else self.mine
        fields: dict[str, Any] = {name: getattr(learned, name) for name in (*self.carried, *taken)}
        fields |= {
            name: getattr(learned, name)
            for name in ("source", "guess")
            if getattr(self.mine, name) == getattr(self._base, name)
        }
        merged = replace(self.mine, **fields)
        # A remembered answer is given with no judge, so it stays only with the words that it was kept with.
        is_same_rule = (merged.situation, merged.prefer) == (learned.situation, learned.prefer)
        if is_same_rule and self.mine.remembered == self._base.remembered:
            return replace(merged, remembered=learned.remembered)
        return merged

    @property
    def _base(self) -> Preference:
        return self.step.own or Preference(id=self.mine.id, situation="", prefer="")

    def _differing(self) -> list[str]:
        """The fields that learning changed, and in which the user's entry says something else."""
        changed = _unlike(self.learned, self._base) if self.learned else []
        return [name for name in changed if getattr(self.learned, name) != getattr(self.mine, name)]


def pending(editor: LibraryEditor) -> list[Rebase]:
    """Parked changes and open collisions. An entry that the user has deleted stays deleted."""
    latest = {step.key: step for step in editor.overlay.standing() if step.key}
    found = (Rebase(key, step, mine) for key, step in latest.items() if (mine := editor.written(key)))
    return [
        each
        for each in found
        if (each.is_parked or each.step.contested) and (each.collisions or each.merged() != each.mine)
    ]


def may_go_unasked(rebase: Rebase, editor: LibraryEditor) -> bool:
    """Not what the user has rolled back, nor an entry that they overturned and have yet to look at."""
    undone = {step.undoes for step in editor.overlay.steps}
    rolled_back = any(
        step.number in undone and step.key == rebase.key and step.number > rebase.step.number
        for step in editor.overlay.steps
    )
    suspended = editor.entries[rebase.key].suspended
    return rebase.is_parked and bool(rebase.carried) and not (rolled_back or suspended)


async def apply_rebase(
    home: Home, gate: Gate, rebase: Rebase, taken: Collection[str] | None
) -> tuple[State, str]:
    """Gate it and record it. With `taken` None the user has not chosen, and the collisions stay open."""
    editor, after = LibraryEditor(home), rebase.merged(taken or ())
    library, before, old = editor.library, editor.entries.get(rebase.key), rebase.step
    remark = "Your words stay as they are."
    if after != rebase.mine:
        trial = Proposal(
            action="reword", key=rebase.key, before=before, after=after, reason="", evidence=old.evidence
        )
        state, remark = await gate.verdict(library, trial)
        if state != "waiting":
            return state, remark
    with edit_library(home) as editor:
        if editor.library != library or editor.written(rebase.key) != rebase.mine:
            return "parked", "The library was changed while this was checked."
        step = editor.change(
            "reword", rebase.key, after, f"Change {old.number}, over your edit.", old.evidence
        )
        contested = rebase.merged(rebase.collisions) if taken is None and rebase.collisions else None
        # Its `after` is set again, as a `suspended` of the user's own must stay.
        step = editor.record(replace(step, action="rebase", after=after, contested=contested))
    return "applied", f"It is change {step.number}. {remark}"


def _unlike(one: Preference, other: Preference) -> list[str]:
    return [name for name in FIELDS if getattr(one, name) != getattr(other, name)]
