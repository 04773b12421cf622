"""Library entries, and changes to them, as a terminal shows them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from surrogate.cli.common import say
from surrogate.core.preferences import Preference
from surrogate.core.text import head, one_line
from surrogate.store.overlay import Evidence

if TYPE_CHECKING:
    from surrogate.learning.notebook import Proposal

EVIDENCE_SHOWN = 5


def _rows(entry: Preference | None) -> dict[str, str]:
    if entry is None:
        return {}
    rows = {"when": entry.situation, "prefer": entry.prefer, "over": "; ".join(entry.over)}
    more = {"unless": entry.unless, "apply": entry.apply, "why": entry.why}
    return {label: one_line(text) for label, text in (rows | more).items() if text}


def show_entry(entry: Preference, *more: str | bool) -> None:
    marks = (
        entry.confidence,
        entry.guess and "a guess",
        *more,
        entry.suspended and "suspended",
        entry.project,
    )
    say(one_line(f"{entry.id} ({', '.join(str(mark) for mark in marks if mark)})"))
    for label, text in _rows(entry).items():
        say(f"  {label:8}{text}")


def show_difference(before: Preference | None, after: Preference | None) -> None:
    old, new = (_rows(entry) | {"confidence": entry.confidence} if entry else {} for entry in (before, after))
    for label in old | new:
        signed = {" ": old} if old.get(label) == new.get(label) else {"-": old, "+": new}
        for sign, rows in signed.items():
            if label in rows:
                say(f"  {sign} {label:11}{rows[label]}")


def show_grounds(reason: str, evidence: Sequence[Evidence]) -> None:
    if reason:
        say(f"  {one_line(reason)}")
    for item in evidence[-EVIDENCE_SHOWN:]:
        asked = f" (asked: {head(item.asked, 120)})" if item.asked else ""
        say("  " + one_line(f"You, {item.occasion}: {head(item.said, 200)}{asked}"))
    if len(evidence) > EVIDENCE_SHOWN:
        say(f"  and {len(evidence) - EVIDENCE_SHOWN} more")


def show_proposal(proposal: "Proposal") -> None:
    say(f"\nProposal {proposal.number}: {proposal.action} {named(proposal.key)} · {proposal.state}")
    show_difference(proposal.before, proposal.after)
    show_grounds(proposal.reason, proposal.evidence)
    if proposal.remark:
        say(f"  {one_line(proposal.remark)}")


def named(key: tuple[str | None, str] | None) -> str:
    return "the library" if key is None else one_line(key[1] + (f" ({key[0]})" if key[0] else ""))
