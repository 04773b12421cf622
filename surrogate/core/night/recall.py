"""What the night has already settled, for the judge, the reviewer and the worker's brief."""

from itertools import islice

from surrogate.core.night.state import Decision, Night, Task
from surrogate.core.question import Precedent

MOST_RECENT = 200


def precedent(decision: Decision) -> Precedent:
    return Precedent(
        id=decision.id,
        task=decision.task,
        question=decision.question,
        answer=decision.answer,
        basis=decision.ruling.basis,
        by_user=decision.user_answer is not None or bool(decision.unasked and decision.confirmed),
        scope=decision.overturn_scope,
    )


def of_night(night: Night, without: Decision | None = None) -> list[Precedent]:
    """The latest rulings and every open hold, oldest first."""
    recent = islice(reversed(night.decisions.values()), MOST_RECENT)
    found = {decision.id: decision for decision in (*recent, *night.all_holds())}
    asked = (d for d in found.values() if d.kind == "question" or (d.unasked and d.overturned))
    questions = (d for d in asked if not d.void and d is not without)
    return [precedent(decision) for decision in sorted(questions, key=lambda d: d.ruled.seq)]


def of_task(task: Task) -> list[Precedent]:
    """Every answer of the user's that stands, and the latest rulings."""
    settled = [decision for decision in task.standing.values() if decision.answer is not None]
    older, recent = settled[:-MOST_RECENT], settled[-MOST_RECENT:]
    return [precedent(d) for d in (*(d for d in older if d.user_answer is not None), *recent)]
