"""Holds that the coordinator opens itself, and second tries of those that an absent judge caused."""

from dataclasses import replace
from functools import partial

from surrogate.coordinator.context import Context
from surrogate.core.ids import decision_id
from surrogate.core.language.options import counterpart
from surrogate.core.night import recall
from surrogate.core.night.events import Answered, HoldKind, Moved, Ruled
from surrogate.core.night.moves import moved
from surrogate.core.night.state import Decision, Night, Task
from surrogate.core.night.user_acts import ACCEPT, REVERT
from surrogate.core.question import Answer, Question, Ruling
from surrogate.core.work import Finding

CONSEQUENCES = {
    "diff": ("These changes stay, and the work is checked.", "These files go back to how they were."),
    "check": ("Exactly this is waived.", "The named files go back; with none named, the work is set aside."),
    "conflict": ("The worker resolves the conflict.", "The task goes on without that upstream's work."),
}


def next_id(context: Context) -> str:
    return decision_id(context.night.id, context.night.rulings_made + 1)


def open_hold(context: Context, task: Task, kind: HoldKind, why: str, findings: tuple[Finding, ...]) -> Moved:
    question = Question(text=why, options=(ACCEPT, REVERT))
    reason = "Only you can accept this. Any other answer goes to the worker as an instruction."
    ruling = Ruling(tier="hold", reason=reason, consequences=CONSEQUENCES[kind])
    event = Ruled(id=next_id(context), question=question, ruling=ruling, kind=kind, findings=findings)
    context.write(task, event)
    return moved("hold")


def hold_unjudged(context: Context, task: Task, question: Question, reason: str) -> Decision:
    context.write(
        task, Ruled(id=next_id(context), question=question, ruling=Ruling(tier="hold", reason=reason))
    )
    return task.decisions[-1]


async def retry(context: Context, hold: Decision) -> None:
    task = context.night.tasks[hold.task]
    ruling, calls = await context.ruler.rule(
        hold.question, task.spec, lambda: recall.of_night(context.night, without=hold)
    )
    context.write_calls(task, calls)
    if hold.id in task.holds:
        # It leaves its group if it turns out to be the user's alone: one consent never covers two such.
        same_as = None if ruling.basis else hold.ruling.same_as
        context.write(task, replace(hold.ruled, ruling=replace(ruling, same_as=same_as)))
    await context.journal.sync()


def reworded(night: Night, act: Answered) -> dict[str, Answer]:
    """A task must hear an option that it offered itself, though the user chose among another task's."""
    shown, found = night.decisions[act.id].question.options, dict[str, Answer]()
    for hold in night.held_with(act.id):
        own = partial(counterpart, theirs=shown, ours=hold.question.options)
        found[hold.id] = own(act.answer) if isinstance(act.answer, str) else tuple(map(own, act.answer))
    return {name: answer for name, answer in found.items() if answer != act.answer}
