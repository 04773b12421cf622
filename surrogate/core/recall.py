"""What the night has already settled, for the judge, the reviewer and the worker's brief."""

from itertools import islice

from surrogate.core.night import Decision, Night, Task
from surrogate.core.question import Precedent, Question

MOST_RECENT = 200


def precedent(decision: Decision) -> Precedent:
    return Precedent(
        id=decision.id,
        task=decision.task,
        question=decision.question,
        answer=decision.answer,
        basis=decision.ruling.basis,
        by_user=decision.user_answer is not None,
    )


def of_night(night: Night, without: Decision | None = None) -> list[Precedent]:
    """The latest rulings and every open hold, oldest first."""
    recent = islice(reversed(night.decisions.values()), MOST_RECENT)
    found = {decision.id: decision for decision in (*recent, *night.all_holds())}
    questions = (d for d in found.values() if d.kind == "question" and not d.void and d is not without)
    return [precedent(decision) for decision in sorted(questions, key=lambda d: d.ruled.seq)]


def of_task(task: Task) -> list[Precedent]:
    """Every answer of the user's that stands, and the latest rulings."""
    settled = [decision for decision in task.standing.values() if decision.answer is not None]
    older, recent = settled[:-MOST_RECENT], settled[-MOST_RECENT:]
    return [precedent(d) for d in (*(d for d in older if d.user_answer is not None), *recent)]


def same_hold(night: Night, task: Task, question: Question, named: str | None) -> str | None:
    """The open hold of another task that one answer would settle along with this question."""
    for hold in night.all_holds():
        other = night.tasks[hold.task]
        if hold.kind != "question" or other.id == task.spec.id:
            continue
        # A question in prose, or on a team-flow change, is about its own task however it is worded.
        general = question.form == "asked" and not task.spec.change
        twin = general and hold.question.key == question.key and other.spec.project == task.spec.project
        if twin or hold.id == named:
            return hold.ruling.same_as or hold.id
    return None
