"""A night at a glance: its present state, and a line for each event worth telling as it happens."""

from collections.abc import Mapping
from datetime import datetime

from surrogate.core.night import events as ev
from surrogate.core.night.state import Night, Task
from surrogate.core.question import spoken
from surrogate.core.text import ends, head, one_line
from surrogate.report.rulings import Record
from surrogate.report.words import Words

LONGEST_LINE = 200
DIED = "Its coordinator is gone. `surrogate resume` goes on."


def night_state(night: Night, running: bool) -> str:
    if running:
        return "stopping" if night.stopping else "running"
    if night.awake:
        return "died"
    return "stopped" if night.stopping else "at rest"


def status(night: Night, running: bool, doing: Mapping[str, Record]) -> dict[str, object]:
    return {
        "night": night.id,
        "state": night_state(night, running),
        "running": running,
        "until": night.until.isoformat(),
        "tasks": [
            {"id": t.id, "state": t.state, "reason": t.reason, "branch": t.branch, "worktree": t.worktree}
            | doing.get(t.id, dict.fromkeys(("phase", "phase_since", "latest")))
            for t in night.tasks.values()
        ],
        "open_holds": len(night.hold_groups()),
        "cost": {"usd": night.cost.usd, "tokens": night.cost.tokens, "seconds": round(night.seconds, 1)},
    }


def spend(night: Night) -> str:
    usd = "cost unknown" if night.cost.usd is None else f"${night.cost.usd:.2f}"
    cap = "" if night.budget.usd is None else f" of ${night.budget.usd:.2f}"
    return usd + cap + ("" if night.cost.tokens is None else f", {night.cost.tokens:,} tokens")


def headline(night: Night, running: bool) -> str:
    return f"Night {night.id}: {night_state(night, running)}. Until {night.until:%a %H:%M}; {spend(night)}."


def detail(task: Task) -> str:
    return next((f"{hold.id}: {hold.question.text}" for hold in task.holds.values()), task.reason)


def doing_line(doing: Record, now: datetime) -> str:
    spent = Words("en").duration(max(0, (now - datetime.fromisoformat(doing["phase_since"])).total_seconds()))
    return f"{doing['phase']}, {spent}" + (f": {doing['latest']}" if doing["latest"] else "")


def status_text(night: Night, running: bool, at_work: Mapping[str, str] | None = None) -> str:
    """`at_work` has the `doing_line` of each running task."""
    lines = [headline(night, running)]
    width = max(map(len, night.tasks), default=0)
    for task in night.tasks.values():
        said = (at_work or {}).get(task.id) or detail(task)
        row = f"  {task.id:<{width}}  {task.state:<10}  {one_line(said)}"
        lines.append(ends(row.rstrip(), LONGEST_LINE))
    if night_state(night, running) == "died":
        lines.append(DIED)
    return "\n".join(lines)


def event_line(event: ev.Event) -> str | None:
    match event:
        case ev.Moved(to=state, reason=reason):
            text = f"{state}: {reason}" if reason else state
        case ev.Ruled(unasked=found) if found and event.ruling.answer is not None:
            text = f"unasked ({found.standing}): {head(found.question, 75)} -> {head(found.chosen, 65)}"
        case ev.Ruled(ruling=ruling) if ruling.answer is not None:
            text = (
                f"{ruling.tier} ({ruling.basis}): {head(event.question.text, 90)} -> {spoken(ruling.answer)}"
            )
        case ev.Ruled():
            text = f"HOLD {event.id}: {event.question.text}"
        case ev.Blocked():
            text = f"blocked ({event.line}): {event.command}"
        case ev.Warned():
            text = f"warning: {event.text}"
        case ev.StopRequested():
            text = "stopping"
        case ev.Dropped() | ev.TaskAdded() | ev.Corrected() | ev.Revised():
            text = f"{event.type.removeprefix('task_')} by you"
        case _:
            return None
    return ends(one_line(f"{event.at:%H:%M:%S} {event.task or 'night'} {text}"), LONGEST_LINE)
