"""A night's events as rows of the team-flow skill's log."""

from collections.abc import Iterable, Iterator

from surrogate.core.night import events as ev
from surrogate.core.night.fold import apply, begin
from surrogate.core.night.state import Night, Task
from surrogate.core.question import spoken
from surrogate.report.words import Words
from surrogate.teamflow.log.rows import BY_USER, CONFIDENCE, HOLD, LEANING, OTHER, TO_REVIEW, write_row

_HEALTH = {
    "running": "ready",
    "held": "agentWait",
    "failed": "failed",
    "paused": "stopped",
    "stopped": "stopped",
}
# The skill cites a section of its mandate: the task, the grants or the red lines.
_SECTIONS = {"mandate": "授权书§1", "grant": "授权书§2", "catalog": "授权书§2", "red-line": "授权书§3"}
_CONFIDENCE: dict[str | None, str] = {ours: theirs for theirs, ours in CONFIDENCE.items()}


def pipe_rows(events: Iterable[ev.Event]) -> Iterator[str]:
    night = None
    for event in events:
        if isinstance(event, ev.NightOpened):
            night = begin(event)
        elif night is None:
            raise ValueError("the log does not begin with the night's opening event")
        else:
            settled = night.held_with(event.id) if isinstance(event, ev.Answered) else []
            apply(night, event)
            if isinstance(event, ev.Answered | ev.Overturned):
                for decision in settled or [night.decisions[event.id]]:
                    yield _decision(decision.ruled, event, spoken(event.answer), BY_USER)
            else:
                yield from _rows(night, event)


def _rows(night: Night, event: ev.Event) -> Iterator[str]:
    time = f"{event.at:%H:%M}"
    if isinstance(event, ev.Ruled):
        yield _ruling(night, event)
    elif isinstance(event, ev.Rested):
        tokens = "" if night.cost.tokens is None else f"{night.cost.tokens} tokens，"
        yield write_row("cost", time, tokens + Words("zh").duration(night.seconds))
    elif isinstance(event, ev.Moved):
        state = "failed" if event.cause in ("error", "transient") else _HEALTH.get(event.to)
        if state:
            yield write_row("health", time, event.task or "", state, event.at.isoformat(timespec="seconds"))
    if isinstance(event, ev.Progressed) or (isinstance(event, ev.Moved) and event.to != "running"):
        yield _progress(time, night.task(event.task))


def _ruling(night: Night, event: ev.Ruled) -> str:
    ruling = event.ruling
    reason = f"{TO_REVIEW}：{ruling.reason}" if ruling.tier == "infer" else ruling.reason
    if ruling.leaning:
        reason += f"；{LEANING}：{spoken(ruling.leaning)}"
    kind, _, name = (ruling.basis or "").partition(":")
    basis = _SECTIONS.get(kind, "")
    if kind == "preference":
        numbers = (n for n, entry in enumerate(night.opened.library.entries, 1) if entry.id == name)
        basis = f"偏好库#{next(numbers, name)}"
    return _decision(event, event, spoken(ruling.answer or HOLD), reason, basis)


def _decision(ruled: ev.Ruled, event: ev.Event, answer: str, reason: str, basis: str = "") -> str:
    question, ruling, by_surrogate = ruled.question, ruled.ruling, event is ruled
    return write_row(
        "decision",
        f"{event.at:%H:%M}",
        ruled.task or "",
        ruling.point or question.point or OTHER,
        question.text,
        question.options,
        answer,
        reason,
        basis,
        ruling.conditions if by_surrogate else "",
        ruled.message or ruled.id,
        _CONFIDENCE.get(ruling.confidence, "") if by_surrogate else "",
    )


def _progress(time: str, task: Task) -> str:
    added, removed = sum(c.added for c in task.changes), sum(c.removed for c in task.changes)
    diff = Words("zh")("diff.size", n=len(task.changes), added=added, removed=removed)
    reached = task.progress or ev.Progressed(position=task.state, steps=len(task.timeline) - 1, diff=diff)
    return write_row(
        "progress", time, task.id, reached.position, str(reached.steps), task.worktree or "", reached.diff
    )
