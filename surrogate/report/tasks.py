"""Each task's progress, and what went wrong, as the report shows them."""

from dataclasses import asdict

from surrogate.core.night import workflow
from surrogate.core.night.events import Blocked, Revised
from surrogate.core.night.moves import FINISHED
from surrogate.core.night.state import Night, Task
from surrogate.core.night.user_acts import refusal
from surrogate.core.text import one_line
from surrogate.report import offers
from surrogate.report.rulings import Record
from surrogate.report.unasked import criteria_of

FELL_SHORT = ("failed", "unverified", "paused", "skipped", "stopped")


def task_record(night: Night, task: Task) -> Record:
    sides = [side for side in night.explorations.values() if side.spec.id == task.id]
    takeable = task.state in ("done", "unverified") and task.branch and task.changes and not task.taken
    revisable = task.state in FINISHED and not refusal(night, Revised(task=task.id, text="anything"))
    return {
        "id": task.id,
        "state": task.state,
        "branch": task.branch,
        "worktree": None if task.cleaned else task.worktree,
        "project": task.spec.project,
        "goal": workflow.quoted_goal(task.spec.goal, workflow.inputs(night, task.spec), explained=False),
        "quoted": task.spec.quoted,
        "criteria": criteria_of(task),
        "agent": task.spec.agent_name,
        "depends_on": task.spec.depends_on,
        "reason": reason(task),
        "not_before": task.not_before and task.not_before.isoformat(),
        "summary": task.summary,
        "closing_question": closing_question(task),
        "outputs": task.outputs,
        "attempts": task.attempt,
        "commit": task.commit,
        "diff": asdict(task.size),
        "diff_command": offers.whole_diff(task) if task.changes else None,
        # `Project.patch` ends what it cuts so, and a whole patch ends with its last line.
        "patch_cut": task.patch.endswith("…"),
        "left_out": [asdict(each) for each in task.left_out],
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
        "resume_command": offers.resume(night, task) if task.state in ("paused", "stopped") else None,
        "revise_command": offers.on_task("revise", night, task) if revisable else None,
    }


def closing_question(task: Task) -> str | None:
    """What a finished worker asked at the end of its summary, which nobody has ruled on."""
    if task.state not in ("done", "unverified") or task.taken:
        return None
    last = task.summary.strip().split("\n\n")[-1].split("\n")[-8:]
    asking = [at for at, line in enumerate(last) if any(mark in f"{line} " for mark in ("? ", "?*", "？"))]
    return one_line(" ".join(last[asking[0] :])) if asking else None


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
            "user_command": _by_hand(night, event),
        }
        for event in night.blocked
    ]


def _by_hand(night: Night, event: Blocked) -> str | None:
    """The worker's own command would act on whatever the user has checked out, so it is never offered."""
    task = night.tasks[night.task(event.task).spec.id] if event.task else None
    return offers.by_hand(night, task, event.line) if task and event.line in ("push", "land") else None
