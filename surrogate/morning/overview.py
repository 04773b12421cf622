"""All the nights at a glance, so that work in one is not forgotten behind the latest."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from surrogate.coordinator.control import is_running
from surrogate.core.errors import SurrogateError
from surrogate.core.night.commands import on_night
from surrogate.report.rulings import Record
from surrogate.report.status import night_state
from surrogate.store.home import Home
from surrogate.store.log import read_log
from surrogate.tasks.earlier import needing_user
from surrogate.workspace.launcher import Launcher

# How far back `report` and `status` look. `surrogate nights` lists them all.
RECENT_NIGHTS = 30


def overview(home: Home, night_ids: Sequence[str]) -> list[Record]:
    """One record for each night, newest first."""

    async def records() -> list[Record]:
        async with Launcher() as launcher:
            return [await _record(home, launcher, night_id) for night_id in reversed(night_ids)]

    return asyncio.run(records())


def others_needing_user(home: Home, night_id: str) -> list[Record]:
    others = [other for other in home.nights() if other != night_id][-RECENT_NIGHTS:]
    return [record for record in overview(home, others) if record["needs_you"]]


async def _record(home: Home, launcher: Launcher, night_id: str) -> Record:
    record: Record = {"night": night_id, "state": "unreadable", "projects": [], "tasks": {}, "needs_you": {}}
    with suppress(SurrogateError, OSError):
        night, running = read_log(home.log(night_id)), is_running(home, night_id)
        record |= {
            "state": night_state(night, running),
            "projects": list(dict.fromkeys(task.spec.project for task in night.tasks.values())),
            "tasks": {task.id: task.state for task in night.tasks.values()},
            "needs_you": await needing_user(launcher, night, running),
            "report_command": on_night(night, "report"),
        }
    return record


def needs_line(record: Record) -> str:
    return ", ".join(f"{task} ({why})" for task, why in record["needs_you"].items())
