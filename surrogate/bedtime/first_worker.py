"""Watching a night that has just detached, until a worker is seen at work or it is clear that none is."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from surrogate.core.night import events as ev
from surrogate.core.night.state import Night, Task
from surrogate.store.home import Home
from surrogate.store.log import POLL_SECONDS, Follower
from surrogate.worker_call import SOCKET_VARIABLE

PATIENCE = 180
# A program that cannot run is gone sooner than this.
SETTLING_SECONDS = 2


@dataclass
class FirstSigns:
    # The first task that was seen at work, and the sign of it.
    working: str | None = None
    sign: str = ""
    # What went wrong, by task.
    troubles: dict[str, str] = field(default_factory=dict)
    gave_up: bool = False


async def watch_start(home: Home, night_id: str, start: FirstSigns) -> None:
    follower, began = Follower(home.log(night_id)), time.monotonic()
    night, seen_since = follower.night, dict[int, float]()
    while time.monotonic() < began + PATIENCE:
        for event in follower.news():
            if event.task and (sign := _sign(night, event)):
                start.working, start.sign = event.task, sign
                return
            if event.task and isinstance(event, ev.Moved) and _is_trouble(event):
                start.troubles.setdefault(event.task, event.reason)
        hopeful = [t for t in night.tasks.values() if t.state == "running" and t.id not in start.troubles]
        if running := next((task.id for task in hopeful if _program_runs(task, seen_since)), None):
            start.working, start.sign = running, "its program is running"
            return
        untried = [
            t for t in night.tasks.values() if t.state == "waiting" and not (t.attempt or t.spec.depends_on)
        ]
        if (start.troubles and not hopeful and not untried) or (night.resumed_at and not night.awake):
            start.gave_up = True
            return
        await asyncio.sleep(POLL_SECONDS)


def _is_trouble(moved: ev.Moved) -> bool:
    return moved.to in ("failed", "paused") or moved.cause in ("error", "transient")


def _sign(night: Night, event: ev.Event) -> str | None:
    match event:
        case ev.Spent() if event.cost.tokens:
            return "its model is answering"
        case ev.Ruled() | ev.Noted() | ev.Blocked() | ev.TurnEnded():
            return "it has reported back"
        case ev.SessionSeen() if night.task(event.task).spec.agent_kind.hosted:
            return f"{night.task(event.task).spec.agent_kind.title} has taken the task"
    return None


def _program_runs(task: Task, seen_since: dict[int, float]) -> bool:
    """A command logs nothing until it asks or ends, so its process is the only sign."""
    for process in () if task.spec.agent_kind.converses else psutil.process_iter():
        with suppress(psutil.Error):
            env = process.environ()
            if SOCKET_VARIABLE in env and env.get("PWD") == task.worktree:
                since = seen_since.setdefault(process.pid, time.monotonic())
                if time.monotonic() > since + SETTLING_SECONDS:
                    return True
    return False
