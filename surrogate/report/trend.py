"""Nights in figures: how often the user was needed, and for what."""

from collections import defaultdict
from dataclasses import asdict

from surrogate.core.night.events import NightCounts
from surrogate.core.night.state import Night
from surrogate.report.rulings import Record, point_of

NIGHTS_SHOWN = 14
KINDS_SHOWN = 5


def counts(night: Night) -> NightCounts:
    """A hold waits until it is answered. One still open has waited at least until the log's last event."""
    holds = overturns = 0
    waited: defaultdict[str, float] = defaultdict(float)
    # A choice that a worker made by itself was not decided for the user, and counts only if it was held.
    ruled = [d for d in night.decisions.values() if not d.unasked or d.ruling.tier == "hold"]
    for decision in ruled:
        overturns += decision.overturned and decision.ruling.tier != "hold"
        if decision.ruling.tier == "hold":
            holds += 1
            if not decision.void:
                kind = point_of(decision) if decision.kind == "question" else decision.kind
                seconds = ((decision.answered_at or night.last_at) - decision.ruled.at).total_seconds()
                waited[kind or "other"] += max(0, seconds)
    return NightCounts(
        night=night.id,
        decisions=len(ruled) - holds,
        holds=holds,
        overturns=overturns,
        seconds_waited=dict(waited),
    )


def trend(night: Night) -> Record:
    nights = [*night.opened.history, counts(night)][-NIGHTS_SHOWN:]
    waited: defaultdict[str, float] = defaultdict(float)
    for counted in nights:
        for kind, seconds in counted.seconds_waited.items():
            waited[kind] += seconds
    costliest = sorted(waited.items(), key=lambda pair: -pair[1])[:KINDS_SHOWN]
    return {
        "nights": [asdict(counted) for counted in nights],
        "waiting": [{"point": kind, "seconds": round(seconds)} for kind, seconds in costliest],
    }
