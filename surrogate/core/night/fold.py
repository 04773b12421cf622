"""`fold(events)` gives the night. Each event changes it in one place here."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from surrogate.core.ids import task_branch
from surrogate.core.night import combining, user_acts
from surrogate.core.night import events as ev
from surrogate.core.night.moves import advance, close_hold, move
from surrogate.core.night.state import Decision, Night, Rewind, Task
from surrogate.core.work import UNSET_OUTPUT, Cost, DiffSize

# These are also written to a night whose coordinator died hours ago.
_NO_SIGN_OF_LIFE = ev.UserAct | ev.LineTorn | ev.Recovered | ev.Warned


def fold(events: Iterable[ev.Event]) -> Night:
    stream = iter(events)
    opened = next(stream, None)
    if not isinstance(opened, ev.NightOpened):
        raise ValueError("the log does not begin with the night's opening event")
    night = begin(opened)
    for event in stream:
        apply(night, event)
    return night


def begin(opened: ev.NightOpened) -> Night:
    return Night(
        opened=opened,
        until=opened.until,
        budget=opened.mandate.budget,
        last_at=opened.at,
        alive_at=opened.at,
        warnings=list(opened.warnings),
        tasks={s.id: Task(id=s.id, spec=s, timeline=[(opened.at, "waiting")]) for s in opened.mandate.tasks},
    )


def apply(night: Night, event: ev.Event) -> None:
    was_at_work = night.awake and not isinstance(event, ev.Resumed)
    if handler := _HANDLERS.get(type(event)):
        handler(night, event)
    if not isinstance(event, _NO_SIGN_OF_LIFE):
        night.seconds += max(0, (event.at - night.alive_at).total_seconds()) if was_at_work else 0
        night.alive_at = event.at
    night.last_at, night.last_seq = event.at, event.seq


def _resumed(night: Night, event: ev.Resumed) -> None:
    if night.awake:
        night.warnings.append(
            f"The coordinator died after {night.alive_at:%H:%M:%S} and took up again at {event.at:%H:%M:%S}."
        )
    night.awake, night.resumed_at = True, event.at
    night.combined_since_resume.clear()
    night.until = event.until or night.until
    if event.task:
        night.task(event.task).raised_budget = event.budget
    else:
        night.budget = event.budget or night.budget
    for task in night.all_tasks():
        # An attempt dies with its coordinator, and the time since is not the task's.
        advance(task, "restart", night.alive_at)
    if event.actor == "user":
        night.stopping = False
        night.quota.clear()
        night.in_overage.clear()
        for task in night.tasks.values():
            if event.budget and task.cause == "budget" and event.task in (None, task.id):
                # Raising a budget is the user's word to go on, also when `until` has passed since.
                for released in (task, *night.dependants(task.id)):
                    released.released_at = event.at
        for task in night.tasks.values():
            if advance(task, "resume", event.at):
                task.transient_failures = 0


def _rested(night: Night, event: ev.Rested) -> None:
    night.awake = False


def _warned(night: Night, event: ev.Warned) -> None:
    night.warnings.append(f"{event.task}: {event.text}" if event.task else event.text)


def _line_torn(night: Night, event: ev.LineTorn) -> None:
    night.warnings.append(f"A write to the log was cut short before event {event.seq}. Nobody acted on it.")


def _time_skipped(night: Night, event: ev.TimeSkipped) -> None:
    gap = timedelta(seconds=event.seconds)
    night.alive_at += gap
    for task in night.all_tasks():
        task.seconds_skipped += event.seconds if task.state == "running" else 0
        if task.cause == "transient" and task.not_before and event.seconds < 0:
            task.not_before += gap
    if event.seconds >= 30:
        between = f"between {event.at - gap:%H:%M} and {event.at:%H:%M}"
        night.warnings.append(f"The machine slept, or the night was suspended, {between}.")
    elif event.seconds <= -30:
        night.warnings.append(f"The clock was set back from {event.at - gap:%H:%M} to {event.at:%H:%M}.")


def _recovered(night: Night, event: ev.Recovered) -> None:
    """Send on each task whose state no longer follows from the events that are left."""
    # A lost ruling's id is never given to another.
    night.rulings_made += len(event.lines) + 1
    for task in night.tasks.values():
        if task.commit and task.start is None:
            task.rewind = Rewind(to=None, aside="recovered")
        checked = task.verdict and task.verdict.result == task.state
        unchecked = task.state in ("done", "unverified") and not checked
        if task.state == "running" and not night.awake:
            advance(task, "restart", task.since)
        elif task.rewind or unchecked or (task.state == "held") != bool(task.holds):
            advance(task, "reopen", event.at)
        if task.holds and task.state == "waiting":
            advance(task, "hold", event.at)
    shown = ", ".join(map(str, event.lines[:10])) + ", and more" * (len(event.lines) > 10)
    lost = f"Line(s) {shown} could not be trusted." if shown else "Every line that was left is kept."
    night.warnings.append(f"The log was recovered: {event.damage}. {lost} The damaged file is {event.kept}.")


def _moved(night: Night, event: ev.Moved) -> None:
    task = night.task(event.task)
    # A task that is paused for another's usage limit has tried nothing itself.
    task.transient_failures += task.state == "running" and event.cause in ("transient", "limit")
    move(task, event.to, event.at)
    task.reason, task.cause, task.not_before = event.reason, event.cause, event.not_before
    task.errors += event.cause == "error"
    task.repairs += event.cause == "repair"
    if event.to == "waiting" and event.cause in ("error", "transient", "repair"):
        task.setbacks.append(event.reason)
    if event.cause == "expression":
        night.warnings.append(f"{task.id} was skipped: {event.reason}")
    if event.instruction:
        task.news.append(event.instruction)
        task.claim = None
    if event.to == "running":
        task.attempt += 1
        task.news_told = len(task.news)
        night.cost_is_partial |= not task.spec.agent_kind.names_price
    elif task.is_side and event.to != "waiting":
        # The side task is over, and gives the tree back.
        held = night.tasks[task.spec.id]
        held.rewind = held.rewind or Rewind(to=held.commit)
        user_acts.adopt_if_chosen(night, task)
        combining.adopt_rulings(night, task)


def _tree_requested(night: Night, event: ev.TreeRequested) -> None:
    task = night.task(event.task)
    task.worktree, task.branch, task.cleaned = event.worktree, event.branch, False
    owner = night.tasks[task.spec.id]
    owner.setup, owner.half_made = "none", True
    _forget_checkpoints(owner)


def _forget_checkpoints(task: Task) -> None:
    """They live in the tree, and go with it."""
    for decision in task.decisions:
        decision.checkpoint = None


def _tree_ready(night: Night, event: ev.TreeReady) -> None:
    task = night.task(event.task)
    task.start, night.tasks[task.spec.id].half_made = event.start, False
    night.branch_tips.add(event.start)


def _setup_changed(night: Night, event: ev.SetupChanged) -> None:
    night.task(event.task).setup = event.stage


def _session_seen(night: Night, event: ev.SessionSeen) -> None:
    task = night.task(event.task)
    task.session, task.fork_at = event.session, None


def _ruled(night: Night, event: ev.Ruled) -> None:
    task = night.task(event.task)
    if retried := task.holds.get(event.id):
        retried.ruled = event
        retried.tries += 1
        if event.ruling.tier != "hold":
            close_hold(task, retried, event.at)
            task.news.append(retried)
            task.claim = None
        return
    night.rulings_made += 1
    for old in task.decisions if event.unasked else ():
        # It was sent back in vain, and is now held.
        old.void |= old.unasked == event.unasked and not old.is_settled_by_user
    decision = Decision(ruled=event, task=task.id, session=task.session)
    task.decisions.append(decision)
    if not task.is_side:
        night.decisions[event.id] = decision
    if event.kind == "question":
        task.standing[event.question.key] = decision
    if event.ruling.tier == "hold":
        task.holds[event.id] = decision


def _checkpointed(night: Night, event: ev.Checkpointed) -> None:
    decisions = reversed(night.task(event.task).decisions)
    next(decision for decision in decisions if decision.id == event.id).checkpoint = event.commit


def _charge(night: Night, task_id: str | None, role: str, cost: Cost) -> None:
    night.cost += cost
    night.cost_by_role[role] = night.cost_by_role.get(role, Cost()) + cost
    night.cost_is_partial |= cost.usd is None and role != "worker"
    if task_id:
        night.tasks[night.task(task_id).spec.id].cost += cost


def _model_called(night: Night, event: ev.ModelCalled) -> None:
    _charge(night, event.task, event.call.role, event.call.cost)
    if event.call.overage:
        _charge_overage(night, event.call.model.partition(":")[0], "judge", event.call.cost)


def _spent(night: Night, event: ev.Spent) -> None:
    _charge(night, event.task, "worker", event.cost)
    if event.quota is not None:
        night.quota[night.task(event.task).spec.agent_name] = event.quota
    if event.overage:
        _charge_overage(night, night.task(event.task).spec.agent_name, "worker", event.cost)


def _charge_overage(night: Night, agent: str, role: str, cost: Cost) -> None:
    night.overage[agent] = night.overage.get(agent, Cost()) + cost
    night.in_overage.add((agent, role))


def _host_refused(night: Night, event: ev.HostRefused) -> None:
    night.refused_hosts.setdefault(night.task(event.task).spec.id, []).append(event.host)


def _noted(night: Night, event: ev.Noted) -> None:
    night.task(event.task).notes.append(event.text)


def _output_set(night: Night, event: ev.OutputSet) -> None:
    night.task(event.task).outputs_set.append(event)


def _blocked(night: Night, event: ev.Blocked) -> None:
    night.blocked.append(event)


def _turn_ended(night: Night, event: ev.TurnEnded) -> None:
    task = night.task(event.task)
    del task.news[: task.news_told]
    task.news_told = task.errors = task.transient_failures = 0
    task.claim = None if event.outcome == "blocked" or task.news else event.outcome
    task.summary, task.review = event.summary or task.summary, None
    task.turns += 1


def _criteria_drawn(night: Night, event: ev.CriteriaDrawn) -> None:
    night.tasks[night.task(event.task).spec.id].drawn_criteria = event.criteria


def _round_ended(night: Night, event: ev.RoundEnded) -> None:
    night.task(event.task).last_round = event


def _conversation_dropped(night: Night, event: ev.ConversationDropped) -> None:
    task = night.task(event.task)
    task.session = task.fork_at = None
    night.warnings.append(
        f"{task.id}: Its conversation kept failing, so it began again from its brief and its files."
    )


def _work_saved(night: Night, event: ev.WorkSaved) -> None:
    task = night.task(event.task)
    if task.verdict and task.verdict.commit != event.commit:
        task.verdict = task.review = None
    task.commit, task.changes, task.patch = event.commit, event.changes, event.patch
    night.branch_tips.add(event.commit)
    task.size = event.size or DiffSize.of(event.changes)


def _litter_left(night: Night, event: ev.LitterLeft) -> None:
    night.task(event.task).left_out = event.files


def _rebased(night: Night, event: ev.Rebased) -> None:
    task = night.task(event.task)
    task.start = event.start
    if task.onto:
        task.onto, task.conflicts, task.message = None, event.conflicts, event.commit_message
        _forget_checkpoints(task)
    if event.side_branch:
        task.side_branches.append(event.side_branch)
    if event.instruction:
        task.news.append(event.instruction)
        task.news_told += 1


def _progressed(night: Night, event: ev.Progressed) -> None:
    night.task(event.task).progress = event


def _verified(night: Night, event: ev.Verified) -> None:
    task = night.task(event.task)
    task.verdict, task.to_revert = event.verdict, None
    verdict = event.verdict
    # Mending tests one by one is no sign of trouble.
    mending = sum(check.failing - check.failing_on_base for check in verdict.checks) < 0
    # A forgotten output says nothing about the code.
    forgot = any(finding.kind == UNSET_OUTPUT for finding in verdict.findings)
    task.escalated |= (verdict.result == "repair" and not (mending or forgot)) or verdict.level == "full"
    if review := verdict.review:
        task.review = review
        # A new review lists the work's decisions afresh. What the user has settled stands.
        for old in task.decisions:
            if old.unasked and not (old.is_settled_by_user or old.id in task.holds):
                old.void |= old.unasked not in review.decisions


def _rewound(night: Night, event: ev.Rewound) -> None:
    task = night.task(event.task)
    task.rewind = task.to_revert = None
    if event.side_branch:
        task.side_branches.append(event.side_branch)
    if event.commit is None:
        task.start = task.commit = task.session = task.fork_at = task.verdict = task.claim = None
        task.changes, task.patch, task.stale = (), "", False
        task.size, task.left_out, task.onto, task.message = DiffSize(), (), None, ""
        task.outputs_set = []
        _forget_checkpoints(task)


def _exploration_opened(night: Night, event: ev.ExplorationOpened) -> None:
    hold = night.decisions[event.hold]
    held = night.tasks[hold.task]
    side_id = event.task or ""
    night.explorations[hold.id] = Task(
        id=side_id,
        spec=held.spec,
        explores=hold,
        timeline=[(event.at, "waiting")],
        worktree=held.worktree,
        branch=task_branch(night.id, side_id),
        start=held.start,
        session=hold.session,
        fork_at=hold.ruled.cursor,
        standing=dict(held.standing),
        revisions=held.revisions,
        outputs_set=list(held.outputs_set),
        news=[hold],
    )


_HANDLERS: dict[type, Callable[[Night, Any], None]] = {
    ev.Resumed: _resumed,
    ev.Rested: _rested,
    ev.Warned: _warned,
    ev.LineTorn: _line_torn,
    ev.TimeSkipped: _time_skipped,
    ev.Recovered: _recovered,
    ev.Moved: _moved,
    ev.TreeRequested: _tree_requested,
    ev.TreeReady: _tree_ready,
    ev.SetupChanged: _setup_changed,
    ev.SessionSeen: _session_seen,
    ev.Ruled: _ruled,
    ev.Checkpointed: _checkpointed,
    ev.ModelCalled: _model_called,
    ev.Spent: _spent,
    ev.HostRefused: _host_refused,
    ev.Noted: _noted,
    ev.OutputSet: _output_set,
    ev.Blocked: _blocked,
    ev.TurnEnded: _turn_ended,
    ev.CriteriaDrawn: _criteria_drawn,
    ev.RoundEnded: _round_ended,
    ev.ConversationDropped: _conversation_dropped,
    ev.WorkSaved: _work_saved,
    ev.LitterLeft: _litter_left,
    ev.Rebased: _rebased,
    ev.Progressed: _progressed,
    ev.Verified: _verified,
    ev.Rewound: _rewound,
    ev.ExplorationOpened: _exploration_opened,
    **combining.HANDLERS,
    **user_acts.HANDLERS,
}
