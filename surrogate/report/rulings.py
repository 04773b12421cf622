"""Holds and rulings as the report, `holds` and `review` show them."""

from collections import defaultdict
from typing import Any

from surrogate.core.night.moves import FINISHED
from surrogate.core.night.state import Decision, Night
from surrogate.core.preferences import Preference
from surrogate.core.text import head
from surrogate.report import offers

# One JSON object of the report. docs/morning.md lists the keys.
Record = dict[str, Any]

TRUSTED_AFTER = 3


def point_of(decision: Decision) -> str | None:
    return decision.ruling.point or decision.question.point


def entry_id(decision: Decision) -> str | None:
    kind, _, name = (decision.ruling.basis or "").partition(":")
    return name if kind == "preference" else None


def is_trusted(night: Night, decision: Decision) -> bool:
    """An inference from an entry that the user has confirmed often enough not to be asked again."""
    confirmations = night.opened.confirmations.get(entry_id(decision) or "", 0)
    return decision.ruling.tier == "infer" and confirmations >= TRUSTED_AFTER and not decision.ruling.cleared


def needs_review(night: Night, decision: Decision) -> bool:
    return decision.awaits_review and not is_trusted(night, decision)


class Citations:
    """The user's own words behind each basis, from the mandate and library that the log opens with."""

    def __init__(self, night: Night) -> None:
        self._night = night
        self._grants = {
            f"grant:{number}": f"{grant.about or grant.point} → {grant.answer}"
            for number, grant in enumerate(night.mandate.grants, 1)
        }
        self._entries: dict[str, dict[str, str]] = {}

    def words(self, decision: Decision) -> str | None:
        basis = decision.ruling.basis or ""
        if basis in self._grants:
            return self._grants[basis]
        project = self._night.tasks[decision.task].spec.project
        if project not in self._entries:
            entries = self._night.opened.library.for_project(project).entries
            self._entries[project] = {f"preference:{entry.id}": _entry_words(entry) for entry in entries}
        return self._entries[project].get(basis) or decision.ruling.quote


def _entry_words(entry: Preference) -> str:
    return f"{entry.situation} → {entry.prefer}" + (f" (unless: {entry.unless})" if entry.unless else "")


def made_for_user(night: Night, most: int | None) -> tuple[list[Record], dict[str, int]]:
    """The first `most` rulings of each status, and how many there are of each."""
    citations, records = Citations(night), []
    counts: defaultdict[str, int] = defaultdict(int)
    for decision in night.decisions.values():
        if decision.ruled.ruling.tier != "hold" and not decision.ruled.unasked:
            status = _status(night, decision)
            counts[status] += 1
            if most is None or counts[status] <= most:
                records.append(_ruling_record(night, decision, status, citations))
    return records, dict(counts)


def _ruling_record(night: Night, decision: Decision, status: str, citations: Citations) -> Record:
    ruled = decision.ruled
    ruling, question = ruled.ruling, ruled.question
    return {
        "id": ruled.id,
        "task": decision.task,
        "at": ruled.at.isoformat(),
        "point": ruling.point or question.point,
        "question": question.text,
        "options": question.options,
        "tier": ruling.tier,
        "answer": ruling.answer,
        "basis": ruling.basis,
        "cited": citations.words(decision),
        "reason": ruling.reason,
        "confidence": ruling.confidence,
        "conditions": ruling.conditions,
        "status": status,
        "user_answer": decision.user_answer,
        "overturn_command": None if decision.void else offers.overturn(night, decision),
    }


def _status(night: Night, decision: Decision) -> str:
    if decision.void:
        return "void"
    if decision.overturned:
        return "overturned"
    if decision.confirmed:
        return "confirmed"
    if decision.ruling.tier != "infer":
        return "granted"
    return "trusted" if is_trusted(night, decision) else "to_review"


def answered_record(hold: Decision) -> Record:
    return {
        "id": hold.id,
        "kind": hold.kind,
        "task": hold.task,
        "question": hold.question.text,
        "answer": hold.user_answer,
        "at": (hold.answered_at or hold.ruled.at).isoformat(),
    }


def open_holds(night: Night) -> list[Record]:
    """One record for each question, those on which most work waits first."""
    citations = Citations(night)
    waiting = {task.id: _waiting_on(night, task.id) for task in night.tasks.values() if task.holds}
    records = [_hold_record(night, group, citations, waiting) for group in night.hold_groups()]
    return sorted(records, key=lambda record: -len(record["waiting_tasks"]))


def hold_record(night: Night, hold: Decision) -> Record:
    """One open hold under its own id and options, whichever others are merged with it."""
    group = [hold, *(other for other in night.held_with(hold.id) if other is not hold)]
    waiting = {member.task: _waiting_on(night, member.task) for member in group}
    return _hold_record(night, group, Citations(night), waiting)


def _waiting_on(night: Night, task_id: str) -> list[str]:
    return [task_id, *(task.id for task in night.dependants(task_id) if task.state not in FINISHED)]


def _hold_record(
    night: Night, group: list[Decision], citations: Citations, waiting: dict[str, list[str]]
) -> Record:
    hold = group[0]
    ruling, question, task = hold.ruling, hold.question, night.tasks[hold.task]
    line = offers.held_line(hold) or next((strike.line for strike in ruling.struck), None)
    side = night.explorations.get(hold.id)
    return {
        "id": hold.id,
        "night": night.id,
        "kind": hold.kind,
        "task": hold.task,
        "at": hold.ruled.at.isoformat(),
        "message": hold.ruled.message,
        "point": point_of(hold),
        "question": question.text,
        "summary": ruling.summary or _lead(hold),
        "options": question.options,
        "multiple": question.multiple,
        "choices": _choices(night, hold),
        "leaning": ruling.leaning,
        "leaning_reason": ruling.leaning_reason,
        "can_take_leaning": offers.usable_leaning(hold) is not None,
        "basis": ruling.basis,
        "cited": citations.words(hold),
        "reason": ruling.reason,
        "findings": [{"kind": f.kind, "path": f.path, "evidence": f.evidence} for f in hold.ruled.findings],
        "merged": [{"id": other.id, "task": other.task} for other in group[1:]],
        "waiting_tasks": list(dict.fromkeys(name for member in group for name in waiting[member.task])),
        "exploration": side and {"state": side.state, "branch": side.branch, "summary": side.summary},
        "red_line": line,
        "user_command": offers.by_hand(night, task, line),
        "answer_command": offers.answer(night, hold),
    }


def _lead(hold: Decision) -> str | None:
    """One sentence for a failed check's hold, whose text goes on with the check's output."""
    if hold.kind != "check":
        return None
    first = hold.question.text.strip().partition("\n")[0]
    return head(first.removesuffix(":") + "." if first.endswith(":") else first, 200)


def _choices(night: Night, hold: Decision) -> list[Record]:
    details, consequences = (
        dict(enumerate(hold.question.details, 1)),
        dict(enumerate(hold.ruling.consequences, 1)),
    )
    leaned = offers.option_numbers(hold.question.options, hold.ruling.leaning)
    return [
        {
            "number": number,
            "text": option,
            "detail": consequences.get(number) or details.get(number),
            "is_leaning": number in leaned,
            "red_line": offers.struck_line(hold, option),
            "command": offers.choose(night, hold.id, number),
        }
        for number, option in enumerate(hold.question.options, 1)
    ]
