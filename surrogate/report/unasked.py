"""What the review found, as the report shows it: criteria, unasked decisions, and grants that went unused."""

from dataclasses import asdict

from surrogate.core.night.state import Decision, Night, Task
from surrogate.core.work import Criterion
from surrogate.report import offers
from surrogate.report.rulings import Citations, Record

# Most important first. Within one status, each task's decisions keep the reviewer's order.
STATUSES = ("held", "sent_back", "to_review", "changed", "confirmed", "follows")


def criteria_of(task: Task) -> list[Record]:
    """With the review's evidence if the task's present commit has had one, and else with `met` null."""
    review = task.verdict and task.verdict.review
    judged = review.criteria if review else ()
    return [asdict(criterion) for criterion in judged or map(Criterion, task.criteria)]


def unasked_decisions(night: Night) -> list[Decision]:
    """Those of the work as it stands, most important first."""

    def importance(decision: Decision) -> tuple[int, int]:
        assert decision.unasked
        return STATUSES.index(status_of(decision)), decision.unasked.rank

    return sorted((d for d in night.decisions.values() if d.unasked and not d.void), key=importance)


def status_of(decision: Decision) -> str:
    assert decision.unasked
    if decision.is_settled_by_user:
        return "confirmed" if decision.keeps_what_was_built else "changed"
    if decision.ruling.tier == "hold":
        return "held"
    return {"follows": "follows", "against": "sent_back", "open": "to_review"}[decision.unasked.standing]


def unasked_records(night: Night) -> list[Record]:
    citations = Citations(night)
    return [unasked_record(night, decision, citations) for decision in unasked_decisions(night)]


def unasked_record(night: Night, decision: Decision, citations: Citations) -> Record:
    assert decision.unasked
    status = status_of(decision)
    return {
        "id": decision.id,
        "task": decision.task,
        **asdict(decision.unasked),
        "cited": citations.words(decision),
        "status": status,
        "user_answer": decision.user_answer,
        "overturn_command": None if status == "held" else offers.overturn(night, decision),
    }


def unused_grants(night: Night) -> list[Record]:
    """Grants that answered no question and settled no decision, though a task that they reach has run."""
    used = {decision.ruling.basis for task in night.all_tasks() for decision in task.decisions}
    ended = [task.id for task in night.tasks.values() if task.state in ("done", "unverified", "failed")]
    return [
        {"basis": f"grant:{number}", "cited": f"{grant.about or grant.point} → {grant.answer}"}
        for number, grant in enumerate(night.mandate.grants, 1)
        if f"grant:{number}" not in used and any(map(grant.covers_task, ended))
    ]
