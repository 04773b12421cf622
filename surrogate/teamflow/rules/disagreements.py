"""Where team-flow's state file disagrees with the log. team-flow records an approval on anyone's word."""

from collections.abc import Iterator, Sequence

from surrogate.core.mandate import TaskSpec
from surrogate.core.question import Precedent, spoken
from surrogate.core.text import head, one_line
from surrogate.teamflow.rules.change import RESULTS, STATE_FILE, STATES, TeamFlowChange, recorded, stage
from surrogate.teamflow.rules.choices import mode_named, refuses
from surrogate.teamflow.rules.terms import architecture_fault

# Their answers choose a course, and no answer there is a refusal to record.
_CHOICES = ("DP-5", "DP-6")


def disagreements(task: TaskSpec, change: TeamFlowChange, answered: Sequence[Precedent]) -> Iterator[str]:
    state, before = change.state, change.at_bedtime
    if before and not state:
        yield f"team-flow's {STATE_FILE} {change.unread.get(STATE_FILE, 'is gone')}, so it cannot be checked."
    latest = {precedent.question.point: precedent for precedent in answered}
    for point in RESULTS:
        text, given = recorded(state, point), latest.get(point)
        if text is None or text == recorded(before, point):
            continue
        says = f"team-flow's state records {point} as `{head(one_line(text), 80)}`, which counts as approval"
        if given is None or given.answer is None:
            yield f"{says}, but the log shows that nobody gave one."
        elif point not in _CHOICES and refuses(given.question, given.answer):
            yield f"{says}, but the answer was: {head(spoken(given.answer), 80)}"
    mode, chosen = state.get("execution_mode"), latest.get("DP-4")
    wanted = mode_named(spoken(chosen.answer or "")) if chosen else None
    if mode and wanted and mode_named(mode) != wanted and mode != before.get("execution_mode"):
        yield f"team-flow's execution mode is `{head(one_line(mode), 40)}`, but DP-4 chose {wanted}."
    yield from _passed_unasked(task, change, {point for point in latest if point})


def _passed_unasked(task: TaskSpec, change: TeamFlowChange, answered: set[str]) -> Iterator[str]:
    """Gates that the change went through tonight with no answer and no record."""
    state, before = change.state, change.at_bedtime
    due = {"DP-3": "approved-for-build", "DP-4": "executing", "DP-7": "closing"}
    if before.get("workflow") == "tweak":
        del due["DP-3"]
    if architecture_fault(task, before):
        due = {"DP-A": "specifying"} | due
    for point, beyond in due.items():
        crossed = stage(before) < STATES.index(beyond) <= stage(state)
        if crossed and point not in answered and not recorded(state, point):
            yield f"team-flow's state has reached `{beyond}`, but the log has no answer to {point}."
