"""The limits on changing the library without asking."""

from datetime import datetime, timedelta

from surrogate.learning.library_editor import LibraryEditor
from surrogate.learning.notebook import Proposal

SIGNALS, OCCASIONS = 3, 2
CHANGES_A_DAY = 3
DAY, PAUSE = timedelta(hours=24), timedelta(hours=48)


def why_it_must_ask(proposal: Proposal, editor: LibraryEditor, now: datetime) -> str | None:
    steps = editor.overlay.steps
    today = [step for step in steps if step.is_change and now - step.at < DAY]
    entry = editor.entries.get(proposal.key)
    bars = {
        f"it rests on fewer than {SIGNALS} signals": len(proposal.evidence) < SIGNALS,
        "its signals come from one night or conversation": len({e.occasion for e in proposal.evidence})
        < OCCASIONS,
        "its confidence is not high": proposal.confidence != "high",
        "you overturned the entry, and have not looked at it since": bool(entry and entry.suspended),
        "you rolled a change back within 48 hours": any(s.undoes and now - s.at < PAUSE for s in steps),
        "the entry has changed within a day": any(step.key == proposal.key for step in today),
        f"{CHANGES_A_DAY} changes were made without asking within a day": sum(s.unasked for s in today)
        >= CHANGES_A_DAY,
    }
    return next((why for why, holds in bars.items() if holds), None)
