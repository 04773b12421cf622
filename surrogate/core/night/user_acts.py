"""What the user may do to a night, and what each act changes."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

from surrogate.core.mandate import TaskSpec
from surrogate.core.night import events as ev
from surrogate.core.night.amendments import amended
from surrogate.core.night.moves import FINISHED, advance, close_hold
from surrogate.core.night.state import Decision, Night, Rewind, Task
from surrogate.core.question import Answer, spoken
from surrogate.core.text import folded

ACCEPT, REVERT = "accept", "revert"
# The kinds of decision that are a choice, and so say how the user decides.
CHOICE_KINDS = ("question", "decision")

_VOID = "{id} is void: its work has been rewound, redone or dropped; `surrogate holds` lists what is open"
_NOT_A_HOLD = "{id} is not a hold; `surrogate overturn` reverses a ruling"
_NOT_A_RULING = "{id} is a hold, not a ruling; `surrogate answer` settles an open one"
_ANSWERED = "{id} was answered: {answer}. `surrogate status` shows where its task stands"
_OWN_ANSWER = "the answer to {id} is your own, and needs no confirming"
_ON_DECISIONS = (ev.Answered, ev.Confirmed, ev.Overturned)
# A decision's state machine. By its standing: why each of those acts is refused, or None if it is allowed.
_REFUSALS: dict[str, tuple[str | None, str | None, str | None]] = {
    "open hold": (None, _NOT_A_RULING, _NOT_A_RULING),
    "answered question": (_ANSWERED, _OWN_ANSWER, None),
    "answered finding": (_ANSWERED, _NOT_A_RULING, _NOT_A_RULING),
    "ruling": (_NOT_A_HOLD, None, None),
    "overturned ruling": (_NOT_A_HOLD, _OWN_ANSWER, None),
    "void": (_VOID, _VOID, _VOID),
}


def refusal(night: Night, act: ev.UserAct) -> str | None:
    """Why the act cannot be logged, if it cannot."""
    if isinstance(act, ev.StopRequested):
        return None
    if isinstance(act, ev.Answered | ev.Overturned) and not spoken(act.answer).strip():
        return "the answer is empty"
    if isinstance(act, ev.Answered | ev.Confirmed | ev.Overturned):
        decision = night.decisions.get(act.id)
        if decision is None:
            return f"night {night.id} has no hold or ruling {act.id}; `surrogate report` lists them"
        if isinstance(act, ev.Overturned) and night.tasks[decision.task].cleaned:
            gone = f"the tree of {decision.task} was removed by `surrogate clean`, so it cannot be rewound"
            return f"{gone}; `surrogate add` queues the change as a new task"
        return _refusal_on(decision, act)
    if isinstance(act, ev.TaskAdded):
        return f"night {night.id} has a task {act.spec.id} already" if act.spec.id in night.tasks else None
    task = night.tasks.get(act.task or "")
    if task is None:
        return f"night {night.id} has no task {act.task}; it has {', '.join(night.tasks)}"
    return _refusal_on_task(task, act)


def _refusal_on_task(task: Task, act: ev.UserAct) -> str | None:
    match act:
        case ev.Cleaned() if task.state not in FINISHED:
            return f"{task.id} is {task.state}, not finished; `surrogate stop {task.id}` drops it"
        case ev.Revised() | ev.Corrected() if task.state == "skipped":
            return f"{task.id} has no tree to go on in: it was skipped. Revise the task that it builds on"
        case ev.Revised() | ev.Corrected() if task.cleaned and task.changes:
            return f"{task.id} has no tree to go on in; `surrogate add` queues the change as a new task"
        case ev.Dropped() if task.state == "dropped":
            return f"{task.id} is dropped already; `surrogate revise` brings it back"
        case ev.Dropped() if task.taken:
            return f"{task.id} was taken onto {task.taken.branch}, so there is nothing left to stop"
    return None


def _refusal_on(decision: Decision, act: ev.Answered | ev.Confirmed | ev.Overturned) -> str | None:
    if why := _REFUSALS[_standing(decision)][_ON_DECISIONS.index(type(act))]:
        return why.format(id=decision.id, answer=spoken(decision.answer or ""))
    if isinstance(act, ev.Overturned) and same_answer(act.answer, decision.answer):
        return f"that is already the answer to {decision.id}"
    return None


def _standing(decision: Decision) -> str:
    if decision.void:
        return "void"
    if decision.ruling.tier != "hold":
        return "overturned ruling" if decision.overturned else "ruling"
    if decision.answer is None:
        return "open hold"
    return "answered question" if decision.kind in CHOICE_KINDS else "answered finding"


def same_answer(one: Answer, other: Answer | None) -> bool:
    def choices(answer: Answer) -> set[str]:
        return {folded(choice) for choice in ((answer,) if isinstance(answer, str) else answer)}

    return other is not None and choices(one) == choices(other)


def adopt_if_chosen(night: Night, side: Task) -> None:
    """Once the user has taken the leaning, the side task's work and rulings become the held task's."""
    hold = side.explores
    if not hold or hold.void or side.state == "running" or side.commit is None:
        return
    if hold.user_answer is None or not same_answer(hold.user_answer, hold.ruling.leaning):
        return
    task = night.tasks[hold.task]
    task.rewind = Rewind(to=side.commit)
    task.session, task.fork_at, task.summary = side.session, side.fork_at, side.summary
    task.notes += side.notes
    task.outputs_set = side.outputs_set
    if side.claim:
        # The side task heard the leaning and nothing else.
        task.news = [item for item in task.news if item is not hold]
    task.claim = None if task.news else side.claim
    for decision in side.decisions:
        if decision.ruling.tier != "hold":
            decision.task = task.id
            task.decisions.append(decision)
            task.standing[decision.question.key] = night.decisions[decision.id] = decision


def _release(night: Night, task: Task, at: datetime) -> None:
    for released in (task, *night.dependants(task.id)):
        released.released_at = at
    task.errors = task.transient_failures = task.repairs = task.turns = 0


def _reopen(night: Night, task: Task, at: datetime) -> None:
    """The task's work is about to change, so whatever was built on it is out of date."""
    _release(night, task, at)
    task.claim = task.taken = None
    if not task.holds:
        advance(task, "reopen", at)
    for dependant in night.dependants(task.id):
        dependant.stale = dependant.start is not None
        advance(dependant, "unskip", at)


def _instruct(task: Task, text: str) -> None:
    task.revisions.append(text)
    task.news.append(text)
    task.claim = None


def _answered(night: Night, event: ev.Answered) -> None:
    for hold in night.held_with(event.id):
        task = night.tasks[hold.task]
        hold.user_answer = event.reworded.get(hold.id, event.answer)
        close_hold(task, hold, event.at)
        _release(night, task, event.at)
        if hold.kind == "question":
            task.news.append(hold)
            task.claim = None
        elif hold.unasked:
            _settle_unasked(task, hold)
        elif same_answer(event.answer, ACCEPT):
            task.waived |= {finding.key for finding in hold.ruled.findings}
        elif same_answer(event.answer, REVERT):
            task.to_revert = None if hold.kind == "conflict" else hold
        else:
            _instruct(task, f"{hold.question.text}\nThe user says: {spoken(event.answer)}")
        if side := night.explorations.get(hold.id):
            adopt_if_chosen(night, side)


def _confirmed(night: Night, event: ev.Confirmed) -> None:
    decision = night.decisions[event.id]
    decision.confirmed = True
    if decision.unasked:
        night.tasks[decision.task].standing[decision.question.key] = decision


def _settle_unasked(task: Task, decision: Decision) -> None:
    """The user's word on a choice that the work made. To keep it costs no turn."""
    assert decision.unasked
    task.standing[decision.question.key] = decision
    if decision.overturned or not decision.keeps_what_was_built:
        task.news.append(decision)
        task.claim = None


def _overturned(night: Night, event: ev.Overturned) -> None:
    decision = night.decisions[event.id]
    task = night.tasks[decision.task]
    decision.user_answer, decision.overturned, decision.confirmed = event.answer, True, False
    decision.overturn_scope = event.scope
    task.standing[decision.question.key] = decision
    task.outputs_set = [output for output in task.outputs_set if output.seq < decision.ruled.seq]
    if decision.unasked:
        _settle_unasked(task, decision)
    elif decision.checkpoint:
        _void_after(task, decision)
        task.rewind = Rewind(to=decision.checkpoint, aside="overturned")
        task.session, task.fork_at = decision.session, decision.ruled.cursor
        # Cutting the conversation also cuts out what the user has said in it since.
        said = [d for d in task.standing.values() if d.is_settled_by_user and d is not decision]
        task.news = [decision, *said, *task.revisions]
        if task.fork_at is None:
            # The conversation cannot be cut at the question, and must not keep the old answer.
            task.session = None
    else:
        task.news.append(decision)
        _instruct(
            task, f"The user overturned the answer to: {decision.question.text}\nUndo what rests on it."
        )
    task.news_told = 0
    _reopen(night, task, event.at)


def _void_after(task: Task, decision: Decision) -> None:
    for later in task.decisions:
        if later.ruled.seq > decision.ruled.seq:
            # What the user said stands, should the worker ask again.
            later.void = not (later.is_settled_by_user if later.unasked else later.user_answer is not None)
            later.checkpoint = None
            task.holds.pop(later.id, None)
    task.standing = {key: standing for key, standing in task.standing.items() if not standing.void}


def _revised(night: Night, event: ev.Revised) -> None:
    task = night.task(event.task)
    if task.stale and task.state in FINISHED:
        task.rewind = Rewind(to=None, aside="stale")
    elif event.onto:
        task.onto = task.base = event.onto
    _instruct(task, event.text)
    _reopen(night, task, event.at)


def _dropped(night: Night, event: ev.Dropped) -> None:
    task = night.task(event.task)
    _void_holds(task, list(task.holds.values()))
    advance(task, "drop", event.at)


def _void_holds(task: Task, holds: list[Decision]) -> None:
    """Closed with no answer, so a worker that asks again gets a new hold."""
    for hold in holds:
        task.holds.pop(hold.id).void = True
    task.standing = {key: standing for key, standing in task.standing.items() if not standing.void}


def _task_added(night: Night, event: ev.TaskAdded) -> None:
    night.opened = replace(night.opened, bases={**night.opened.bases, event.spec.id: event.base})
    spec = _amend(night, event)[event.spec.id]
    night.tasks[spec.id] = Task(id=spec.id, spec=spec, timeline=[(event.at, "waiting")], released_at=event.at)


def _corrected(night: Night, event: ev.Corrected) -> None:
    """A claim to have finished stands, so the work is only checked again."""
    task = night.task(event.task)
    task.spec, claim = _amend(night, event)[task.id], task.claim
    if event.setup is not None and task.setup == "done":
        task.setup = "begun"
    _void_holds(task, [hold for hold in task.holds.values() if hold.kind == "check"])
    _reopen(night, task, event.at)
    task.claim, task.verdict = claim, None
    # That a mistaken check failed is no reason to doubt the work.
    task.escalated &= event.done_when is None


def _amend(night: Night, event: ev.TaskAdded | ev.Corrected) -> dict[str, TaskSpec]:
    night.opened = replace(night.opened, mandate=amended(night.mandate, event))
    night.amendments.append(event)
    return {spec.id: spec for spec in night.mandate.tasks}


def _taken(night: Night, event: ev.Taken) -> None:
    night.task(event.task).taken = event


def _cleaned(night: Night, event: ev.Cleaned) -> None:
    """Its agent's conversation goes with its tree."""
    task = night.task(event.task)
    task.cleaned, task.session, task.fork_at = True, None, None


def _stop_requested(night: Night, event: ev.StopRequested) -> None:
    night.stopping = True


HANDLERS: dict[type, Callable[[Night, Any], None]] = {
    ev.Answered: _answered,
    ev.Confirmed: _confirmed,
    ev.Overturned: _overturned,
    ev.Revised: _revised,
    ev.Dropped: _dropped,
    ev.TaskAdded: _task_added,
    ev.Corrected: _corrected,
    ev.Taken: _taken,
    ev.Cleaned: _cleaned,
    ev.StopRequested: _stop_requested,
}
