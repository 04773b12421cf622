"""Each task's progress, and what went wrong, as the report shows them."""

from dataclasses import asdict

from surrogate.core.night import workflow
from surrogate.core.night.moves import FINISHED
from surrogate.core.night.state import Night, Task
from surrogate.report import offers
from surrogate.report.rulings import Record
from surrogate.report.unasked import criteria_of

FELL_SHORT = ("failed", "unverified", "paused", "skipped", "stopped")


def task_record(night: Night, task: Task) -> Record:
    sides = [side for side in night.explorations.values() if side.spec.id == task.id]
    takeable = task.state in ("done", "unverified") and task.branch and task.changes and not task.taken
    revisable = task.state in FINISHED and task.state != "skipped" and not task.cleaned
    return {
        "id": task.id,
        "state": task.state,
        "branch": task.branch,
        "worktree": None if task.cleaned else task.worktree,
        "project": task.spec.project,
        "goal": workflow.quoted_goal(task.spec.goal, workflow.inputs(night, task.spec), explained=False),
        "criteria": criteria_of(task),
        "agent": task.spec.agent_name,
        "depends_on": task.spec.depends_on,
        "reason": reason(task),
        "not_before": task.not_before and task.not_before.isoformat(),
        "summary": task.summary,
        "outputs": task.outputs,
        "attempts": task.attempt,
        "commit": task.commit,
        "diff": {
            "files": len(task.changes),
            "added": sum(change.added for change in task.changes),
            "removed": sum(change.removed for change in task.changes),
        },
        "changes": [asdict(change) for change in task.changes],
        "patch": task.patch,
        "progress": task.progress
        and {"position": task.progress.position, "steps": task.progress.steps, "diff": task.progress.diff},
        "verdict": task.verdict and asdict(task.verdict),
        "assumptions": task.notes,
        "revisions": task.revisions,
        "stale": task.stale,
        "side_branches": task.side_branches,
        "explorations": [{"id": side.id, "state": side.state, "branch": side.branch} for side in sides],
        "taken": task.taken and task.taken.branch,
        "cost": {**asdict(task.cost), "seconds": round(task.seconds, 1)},
        "timeline": [{"at": at.isoformat(), "state": state} for at, state in task.timeline],
        "take_command": offers.on_task("take", night, task) if takeable else None,
        "revise_command": offers.on_task("revise", night, task) if revisable else None,
    }


def reason(task: Task) -> str:
    concluded = task.verdict and task.state in ("done", "unverified")
    return task.reason or (task.verdict.reason if task.verdict and concluded else "")


def failures(night: Night) -> list[Record]:
    """Tasks that fell short, and then attempts that went wrong on the way (`state` is `retried`)."""
    tasks = night.tasks.values()
    ended = [
        {"task": task.id, "state": task.state, "reason": reason(task) or task.state}
        for task in tasks
        if task.state in FELL_SHORT and task.cause != "when"
    ]
    return ended + [{"task": t.id, "state": "retried", "reason": why} for t in tasks for why in t.setbacks]


def blocked(night: Night) -> list[Record]:
    return [
        {
            "task": event.task,
            "line": event.line,
            "command": event.command,
            "reason": event.reason,
            "at": event.at.isoformat(),
        }
        for event in night.blocked
    ]
