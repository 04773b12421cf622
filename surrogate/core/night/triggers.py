"""When a task's upstreams let it start."""

from surrogate.core.night.moves import FINISHED
from surrogate.core.night.state import Night, Task


def upstreams(night: Night, task: Task) -> list[Task]:
    return [night.tasks[name] for name in task.spec.depends_on]


def trigger_met(night: Night, task: Task) -> bool | None:
    """None while it is too early to say. Only verified work is a success."""
    states = [upstream.state for upstream in upstreams(night, task)]
    if not states or task.start is not None:
        return True
    all_finished = FINISHED.issuperset(states)
    match task.spec.trigger:
        case "all_success" if any(state in FINISHED and state != "done" for state in states):
            return False
        case "none_failed_min_one_success" if "failed" in states:
            return False
        case "one_success" if "done" in states and "running" not in states:
            return True
        case "all_done":
            return all_finished or None
    return "done" in states if all_finished else None


def why_skipped(night: Night, task: Task) -> str:
    unmet = ", ".join(f"{up.id} is {up.state}" for up in upstreams(night, task) if up.state != "done")
    return f"{unmet}, so its trigger ({task.spec.trigger}) cannot be met"


def foundations(night: Night, task: Task) -> list[Task]:
    """The upstream tasks whose commits this one starts from."""
    usable = ("done", "unverified") if task.spec.trigger == "all_done" else ("done",)
    return [
        upstream
        for upstream in upstreams(night, task)
        if upstream.state in usable and upstream.commit and upstream.spec.project == task.spec.project
    ]
