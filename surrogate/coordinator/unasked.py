"""Logging the decisions that a review found in a task's work, as rulings and holds of the kind `decision`."""

from dataclasses import replace

from surrogate.coordinator.context import Context
from surrogate.coordinator.holds import next_id
from surrogate.core.night.events import Ruled
from surrogate.core.night.state import Task
from surrogate.core.question import Question, Ruling
from surrogate.core.work import Finding, Review, UnaskedDecision

_STAKES = {
    "irreversible": "it cannot be undone once it runs",
    "breaks an interface": "it breaks an existing interface",
    "forks the product": "it is a fork in the product",
}


def log_decisions(context: Context, task: Task, review: Review, *, is_last: bool) -> None:
    """Holds open only after the worker's last turn, since another turn may change what they are about."""
    logged = [(d.unasked, d.ruling.tier) for d in task.decisions if not d.void]
    for found in review.decisions:
        ruling = _hold(found) if _needs_the_user(found) and is_last else _ruling(found)
        waits = found.standing == "open" and found.stakes and not is_last
        if (found, ruling.tier) not in logged and not waits:
            question = Question(text=found.question, options=found.options, point=found.point)
            code = Finding(key="decision", kind="built", path=found.where, evidence=found.quote)
            ruled = Ruled(
                id=next_id(context), question=question, ruling=ruling, kind="decision", unasked=found
            )
            context.write(task, replace(ruled, findings=(code,)))


def _needs_the_user(found: UnaskedDecision) -> bool:
    return found.standing == "against" or (found.standing == "open" and found.stakes is not None)


def _ruling(found: UnaskedDecision) -> Ruling:
    reason = {
        "follows": "The work did this unasked, and it agrees with what you have said.",
        "against": "The work did otherwise, and was sent back.",
        "open": found.why or "The work did this unasked, and nothing of yours settles it.",
    }[found.standing]
    is_granted = (found.basis or "").startswith(("grant:", "ruling:"))
    return Ruling(
        tier="answer" if is_granted else "infer",
        answer=found.wanted or found.chosen,
        basis=found.basis,
        quote=found.wanted,
        reason=reason,
        point=found.point,
    )


def _hold(found: UnaskedDecision) -> Ruling:
    if found.standing == "against":
        reason = f"The work goes against {found.basis}, and the worker did not mend that."
    else:
        reason = (
            f"The work decided this without asking, and {_STAKES[found.stakes or '']}. {found.why}".strip()
        )
    return Ruling(
        tier="hold",
        reason=reason,
        basis=found.basis,
        quote=found.wanted,
        point=found.point,
        leaning=found.wanted or found.chosen,
        leaning_reason="It is what you said."
        if found.wanted
        else "It is what was built, so it costs no more work.",
        consequences=tuple(
            "The work stays as it is." if option == found.chosen else "The worker changes it."
            for option in found.options
        ),
    )
