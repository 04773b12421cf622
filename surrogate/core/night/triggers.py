"""When a task's upstreams let it start."""

from surrogate.core.night import workflow
from surrogate.core.night.events import Moved
from surrogate.core.night.moves import FINISHED, STEPS, moved
from surrogate.core.night.state import Night, Task


def upstreams(night: Night, task: Task) -> list[Task]:
    return [night.tasks[name] for name in task.spec.depends_on]


def trigger_met(night: Night, task: Task) -> bool | None:
    """Whether both its `trigger` and its `when` let it start. None while it is too early to say."""
    if not (met := _upstreams_allow(night, task)) or (task.start is not None and not task.stale):
        return met
    condition = workflow.condition(night, task)
    return False if isinstance(condition, Moved) else condition or None


def _upstreams_allow(night: Night, task: Task) -> bool | None:
    """Only verified work is a success."""
    states = [upstream.state for upstream in upstreams(night, task)]
    if not states or task.start is not None:
        return True
    all_finished = FINISHED.issuperset(states)
    match task.spec.trigger:
        case "all_success" if any(state in FINISHED and state != "done" for state in states):
            return False
        case "none_failed_min_one_success" if "failed" in states or "dropped" in states:
            return False
        case "one_success" if "done" in states and "running" not in states:
            return True
        case "all_done":
            return all_finished or None
    return "done" in states if all_finished else None


def skip(night: Night, task: Task) -> Moved:
    """The move of a task for which `trigger_met` is False."""
    if _upstreams_allow(night, task) and isinstance(move := workflow.condition(night, task), Moved):
        return move
    unmet = [upstream for upstream in upstreams(night, task) if upstream.state != "done"]
    states = ", ".join(f"{upstream.id} is {upstream.state}" for upstream in unmet)
    # What follows a branch that was not taken has not failed either.
    finished = [upstream for upstream in unmet if upstream.state in FINISHED]
    step = "not-wanted" if all(upstream.cause == "when" for upstream in finished) else "skip"
    return moved(step, f"{states}, so its trigger ({task.spec.trigger}) cannot be met")


def no_longer_wanted(night: Night, task: Task) -> Moved | None:
    """A finished task is skipped after all if an upstream was sent back, and `when` has turned false."""
    if task.stale and task.spec.when and not task.taken and task.state in STEPS["not-wanted"].leaves:
        move = workflow.condition(night, task)
        return move if isinstance(move, Moved) and move.cause == "when" else None
    return None


def foundations(night: Night, task: Task) -> list[Task]:
    """The upstream tasks whose commits this one starts from."""
    usable = ("done", "unverified") if task.spec.trigger == "all_done" else ("done",)
    return [
        upstream
        for upstream in upstreams(night, task)
        if upstream.state in usable and upstream.commit and upstream.spec.project == task.spec.project
    ]
