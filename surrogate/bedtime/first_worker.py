"""Watching a night that has just detached, until a worker is seen at work or it is clear that none is."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from surrogate.bedtime.following import POLL_SECONDS, Follower
from surrogate.core import events as ev
from surrogate.core.night import Task
from surrogate.store.home import Home
from surrogate.worker_call import SOCKET_VARIABLE

PATIENCE = 180
# A program that cannot run is gone sooner than this.
SETTLING_SECONDS = 2


@dataclass
class Start:
    # The first task that was seen at work, and the sign of it.
    working: str | None = None
    sign: str = ""
    # What went wrong, by task.
    troubles: dict[str, str] = field(default_factory=dict)
    gave_up: bool = False


async def watch_start(home: Home, night_id: str, start: Start) -> None:
    follower, began = Follower(home, night_id), time.monotonic()
    night, seen_since = follower.night, dict[int, float]()
    while time.monotonic() < began + PATIENCE:
        for task in night.tasks.values():
            if trouble := _trouble(task):
                start.troubles.setdefault(task.id, trouble)
            elif sign := _sign(task) or _program_runs(task, seen_since):
                start.working, start.sign = task.id, sign
                start.troubles.pop(task.id, None)
                return
        hopeful = [t for t in night.tasks.values() if t.state == "running" and t.id not in start.troubles]
        if (start.troubles and not hopeful) or (night.resumed_at and not night.awake):
            start.gave_up = True
            return
        await asyncio.sleep(POLL_SECONDS)
        for event in follower.news():
            if isinstance(event, ev.Moved) and event.task and event.cause == "error":
                # It is tried again at once, so its state does not show it.
                start.troubles.setdefault(event.task, event.reason)


def _trouble(task: Task) -> str | None:
    if task.state in ("failed", "paused") or task.cause in ("error", "transient"):
        return task.reason
    return task.setbacks[-1] if task.setbacks and not task.claim else None


def _sign(task: Task) -> str | None:
    if task.state in ("done", "unverified", "held"):
        return f"it is {task.state} already"
    if task.decisions or task.notes or task.claim or task.progress:
        return "it has reported back"
    if task.cost.tokens:
        return "its model is answering"
    return "its agent has taken the task" if task.spec.agent == "orca" and task.session else None


def _program_runs(task: Task, seen_since: dict[int, float]) -> str | None:
    """A command logs nothing until it asks or ends, so its process is the only sign."""
    if task.spec.agent_name != "command" or task.state != "running":
        return None
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            env = process.environ()
            if SOCKET_VARIABLE in env and env.get("PWD") == task.worktree:
                since = seen_since.setdefault(process.pid, time.monotonic())
                if time.monotonic() > since + SETTLING_SECONDS:
                    return "its program is running"
    return None
