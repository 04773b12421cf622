"""Proposals that take no model: counts of the user's answers, and entries that say the same."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from surrogate.core.language.options import option_named, plain
from surrogate.core.night.user_acts import same_answer
from surrogate.core.preferences import Library, Preference
from surrogate.core.question import Question
from surrogate.core.rules.authority import DEFAULTS, Authority
from surrogate.core.text import folded
from surrogate.learning.notebook import Proposal
from surrogate.learning.remember import exact_entry
from surrogate.learning.signals import Signal, choices
from surrogate.store.overlay import key_of

REPEATS = 2
CONFIRMATIONS = 3
OVERTURNS = 2


def counted_proposals(library: Library, signals: Sequence[Signal]) -> list[Proposal]:
    return [*_repeated_answers(library, signals), *_records(library, signals), *_duplicates(library)]


def contradictions(library: Library) -> list[list[Preference]]:
    """Entries for one situation that prefer different things. Only the user can say which holds."""
    groups = _by_situation(library)
    return [g for g in groups if len({folded(e.prefer) for e in g if not e.unless and not e.suspended}) > 1]


def _repeated_answers(library: Library, signals: Sequence[Signal]) -> Iterator[Proposal]:
    groups: dict[object, list[tuple[Signal, Question]]] = defaultdict(list)
    for signal in signals:
        if (question := signal.question) and signal.kind != "typed":
            wording = folded(question.text), frozenset(map(plain, question.options))
            groups[signal.project, wording].append((signal, question))
    authorities = {p: Authority(DEFAULTS, library.for_project(p)) for p in {s.project for s in signals}}
    for group in groups.values():
        last, question = group[-1]
        agreeing = [signal for signal, _ in group if same_answer(signal.answer, last.answer)]
        if question.options and not all(option_named(w, question.options) for w in choices(last.answer)):
            continue
        entry, evidence = exact_entry(last, question), tuple(signal.evidence for signal in agreeing)
        known = authorities[last.project].remembered(question)
        old = next((e for e in known if e.project == last.project), None)
        if old and old.remembered and last.kind == "overturned":
            if not same_answer(last.answer, old.remembered.answer):
                after, reason = replace(entry, id=old.id), "You have since answered this question otherwise."
                yield Proposal(
                    action="reword",
                    key=key_of(old),
                    before=old,
                    after=after,
                    reason=reason,
                    evidence=evidence,
                )
        elif not known and len(agreeing) == len(group) >= REPEATS and last.kind != "confirmed":
            yield Proposal(
                action="add",
                key=key_of(entry),
                before=None,
                after=entry,
                reason=f"You gave this answer to this very question {len(group)} times, and never another.",
                evidence=evidence,
                confidence="high",
            )


def _records(library: Library, signals: Sequence[Signal]) -> Iterator[Proposal]:
    """What the user has made of each entry's answers."""
    verdicts = defaultdict(list)
    for signal in signals:
        verdicts[signal.entry, signal.kind].append(signal.evidence)
    for entry in filter(lambda entry: entry.is_rule, library.entries):
        key = key_of(entry)
        confirmed, overturned = tuple(verdicts[key, "confirmed"]), tuple(verdicts[key, "overturned"])
        reason = f"You confirmed {len(confirmed)} of its answers and overturned {len(overturned)}."
        if len(overturned) >= OVERTURNS and len(overturned) > len(confirmed):
            yield Proposal(
                action="retire", key=key, before=entry, after=None, reason=reason, evidence=overturned
            )
        elif len(confirmed) >= CONFIRMATIONS and not overturned and entry.confidence == "medium":
            yield Proposal(
                action="confidence",
                key=key,
                before=entry,
                after=replace(entry, confidence="high"),
                reason=reason,
                evidence=confirmed,
                confidence="high",
            )


def _duplicates(library: Library) -> Iterator[Proposal]:
    for group in _by_situation(library):
        first: dict[object, Preference] = {}
        for entry in (entry for entry in group if not entry.suspended and entry.confidence != "low"):
            says = tuple(
                folded(part or "") for part in (entry.prefer, entry.unless, entry.apply, *entry.over)
            )
            if (twin := first.setdefault((says, entry.remembered), entry)) is not entry:
                reason = f"It says the same as {twin.id}."
                yield Proposal(action="retire", key=key_of(entry), before=entry, after=None, reason=reason)


def _by_situation(library: Library) -> list[list[Preference]]:
    groups = defaultdict(list)
    for entry in filter(lambda entry: entry.is_rule, library.entries):
        groups[entry.project, plain(entry.situation)].append(entry)
    return list(groups.values())
