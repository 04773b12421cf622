"""Proposals that a model makes from a batch of signals. Code builds each entry, field by field."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel

from surrogate.core.naming import unused_id
from surrogate.core.preferences import Confidence, Library, Preference
from surrogate.core.text import head
from surrogate.learning.asking import Adviser, as_json, filled, lowered, shown_entry, shown_signal
from surrogate.learning.notebook import Proposal
from surrogate.learning.remember import exact_entry
from surrogate.learning.signals import Signal
from surrogate.learning.wording import fault_in, tidy, words
from surrogate.store.overlay import Change, key_of

MOST_PER_BATCH = 12
MOST_EARLIER_SHOWN = 40


class Suggestion(BaseModel):
    reason: str
    evidence: list[int]
    action: Annotated[Change, lowered]
    entry: str | None = None
    situation: str | None = None
    prefer: str | None = None
    unless: str | None = None
    everywhere: bool = False
    entry_confidence: Annotated[Confidence | None, lowered] = None
    confidence: Annotated[Confidence, lowered]


class Suggestions(BaseModel):
    proposals: list[Suggestion]


async def propose(
    adviser: Adviser, library: Library, signals: Sequence[Signal], earlier: Sequence[Proposal]
) -> list[Proposal]:
    entries: dict[str, Preference] = {}
    for entry in filter(lambda entry: entry.is_rule, library.entries):
        entries[unused_id(entry.id, entries)] = entry
    names = {key_of(entry): name for name, entry in entries.items()}
    occasions = list(dict.fromkeys(signal.occasion for signal in signals))
    case = filled(
        signals=[
            filled(
                number=number,
                kind=signal.kind,
                occasion=occasions.index(signal.occasion) + 1,
                project=signal.project,
                entry=signal.entry and names.get(signal.entry),
                **shown_signal(signal),
            )
            for number, signal in enumerate(signals, 1)
        ],
        declined=_shown([old for old in earlier if old.state == "rejected"]),
        open=_shown([old for old in earlier if old.state in ("new", "waiting", "parked")]),
    )
    listed = [
        as_json(filled(id=name, project=entry.project, suspended=entry.suspended, **shown_entry(entry)))
        for name, entry in entries.items()
    ]
    reply = await adviser.ask("learn-propose.md.j2", case, Suggestions, entries=listed, most=MOST_PER_BATCH)
    made = (_proposal(each, entries, signals) for each in reply.proposals[:MOST_PER_BATCH])
    return [proposal for proposal in made if proposal]


def _shown(earlier: Sequence[Proposal]) -> list[dict[str, object]]:
    subjects = ((old.action, old.after or old.before) for old in earlier[-MOST_EARLIER_SHOWN:])
    return [{"action": action, **shown_entry(entry)} for action, entry in subjects if entry and entry.is_rule]


def _proposal(given: Suggestion, entries: dict[str, Preference], shown: Sequence[Signal]) -> Proposal | None:
    """None if it names no entry or evidence that exists, or changes nothing."""
    signals = [signal for number, signal in enumerate(shown, 1) if number in given.evidence]
    before = None if given.action == "add" else entries.get((given.entry or "").removeprefix("preference:"))
    if before:
        after = _changed(given, replace(before, suspended=False))
    else:
        after = _added(given, signals) if given.action == "add" and signals else None
    subject = before or after
    if subject is None or not (signals or given.action == "retire"):
        return None
    proposal = Proposal(
        action=given.action,
        key=key_of(subject),
        before=before,
        after=after,
        reason=head(tidy(given.reason), 300),
        evidence=tuple(signal.evidence for signal in signals),
        confidence=given.confidence,
        by_model=True,
    )
    if after and (
        fault := fault_in(tidy(given.situation), [tidy(given.prefer), tidy(given.unless)], signals)
    ):
        proposal.settle("refused", f"The wording was refused: {fault}.")
    return None if proposal.starts_from(after) else proposal


def _added(given: Suggestion, signals: Sequence[Signal]) -> Preference | None:
    if not (tidy(given.situation) and tidy(given.prefer)):
        return None
    projects = {signal.project for signal in signals}
    # Only the user's own words can widen one project's answers to all.
    said_so = given.everywhere and any(signal.kind == "typed" for signal in signals)
    origins = [exact_entry(s, s.question).remembered for s in signals if s.question and s.kind != "typed"]
    return Preference(
        id="",
        situation=tidy(given.situation),
        prefer=tidy(given.prefer),
        unless=tidy(given.unless) or None,
        source=f"learned from {len(signals)} of your answers",
        project=None if said_so or len(projects) > 1 else signals[0].project,
        remembered=replace(origins[-1], only=False) if origins and origins[-1] else None,
    )


def _changed(given: Suggestion, entry: Preference) -> Preference | None:
    match given.action:
        case "narrow":
            return replace(entry, unless=_with_exception(entry.unless or "", tidy(given.unless)) or None)
        case "reword":
            prefer = tidy(given.prefer) or entry.prefer
            entry = replace(entry, situation=tidy(given.situation) or entry.situation)
            return (
                entry if prefer == entry.prefer else replace(entry, prefer=prefer, over=(), remembered=None)
            )
        case "confidence":
            return replace(entry, confidence=given.entry_confidence or entry.confidence)
    return None


def _with_exception(old: str, given: str) -> str:
    """The old exception stays, so that narrowing never widens. It is said once, if the reply restates it."""
    kept = _clauses(old)
    for clause in kept:
        if (at := given.lower().find(clause.lower())) >= 0:
            given = f"{given[:at]};{given[at + len(clause) :]}"
    added = (
        clause.removeprefix("or ").removesuffix(", or").removeprefix("或者") for clause in _clauses(given)
    )
    new = [clause for clause in added if all(set(words(clause)) - set(words(it)) for it in (*kept, "or"))]
    return "; ".join([*kept, *new]) if new else old


def _clauses(text: str) -> list[str]:
    return list(filter(None, (clause.strip(" .,。，") for clause in text.replace("；", ";").split(";"))))
