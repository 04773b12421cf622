"""All the nights of a home, kept up to date with their logs, and a way to wait for a change."""

import asyncio
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from surrogate.coordinator.control import is_running
from surrogate.core.errors import SurrogateError
from surrogate.core.night.state import Night
from surrogate.morning.story import doing
from surrogate.report.document import describe
from surrogate.report.layout import MOST_SHOWN
from surrogate.report.rulings import Record
from surrogate.store import log
from surrogate.store.home import Home
from surrogate.store.journal import now

# Whole nights in memory. Of the others only an overview is kept.
NIGHTS_FOLLOWED = 4
POLL_SECONDS = 0.25
# A coordinator logs that it has begun a little before it listens.
STARTING = timedelta(seconds=15)
_SHORT = ("failed", "unverified", "paused", "stopped")


@dataclass
class Overview:
    """What the first screen and the list of nights show of one night."""

    night: str
    # Why its log cannot be trusted, or read at all.
    broken: str | None = None
    readable: bool = False
    state: str = "stopped"
    health: Record = field(default_factory=dict)
    resumed_at: datetime | None = None
    projects: list[str] = field(default_factory=list)
    done: int = 0
    total: int = 0
    to_review: int = 0
    holds: list[Record] = field(default_factory=list)
    inferences: list[Record] = field(default_factory=list)
    unasked: list[Record] = field(default_factory=list)
    combinations: list[Record] = field(default_factory=list)
    ready: list[Record] = field(default_factory=list)
    short: list[Record] = field(default_factory=list)
    running: list[Record] = field(default_factory=list)
    doing: dict[str, Record | None] = field(default_factory=dict)


class Nights:
    """Hold `lock` while using what `overviews` or `night` gave, since the next look changes it."""

    def __init__(self, home: Home) -> None:
        self.home, self.lock = home, threading.RLock()
        # What went wrong in the background, by subject, until it is mended.
        self.troubles: dict[str, str] = {}
        # When a night last could not be sent on. That trouble is over once it has been resumed, by anyone.
        self.stuck_since: dict[str, datetime] = {}
        self._followers: dict[str, tuple[object, log.Follower, str | None]] = {}
        self._overviews: dict[str, tuple[object, Overview]] = {}
        self._at_work: list[str] = []
        self._activity: tuple[int, object] = (0, None)

    def night(self, night_id: str) -> tuple[Night, str | None]:
        """The night, and what is wrong with its chain if anything is."""
        path = self.home.log(night_id)
        stamp = _stamp(path)
        seen, follower, broken = self._followers.pop(night_id, (None, log.Follower(path), None))
        if seen != stamp:
            was_broken, broken = broken, log.chain_fault(path)
            # Only a log that has merely grown can be read on from where we were.
            if broken or was_broken or stamp[0] <= follower.offset:
                follower = log.Follower(path)
            follower.catch_up()
        self._followers[night_id] = stamp, follower, broken
        if len(self._followers) > NIGHTS_FOLLOWED:
            del self._followers[next(iter(self._followers))]
        return follower.night, broken

    def overviews(self) -> list[Overview]:
        """The latest night first."""
        found = [self._overview(night_id) for night_id in self.home.nights()][::-1]
        self._at_work = [overview.night for overview in found if overview.state == "running"]
        return found

    def _overview(self, night_id: str) -> Overview:
        stamp = _stamp(self.home.log(night_id))
        seen, overview = self._overviews.get(night_id, (None, Overview(night_id)))
        if seen != stamp:
            try:
                overview = _summed_up(*self.night(night_id))
            except (SurrogateError, OSError) as error:
                overview = Overview(night_id, broken=str(error))
            self._overviews[night_id] = stamp, overview
            if overview.resumed_at and overview.resumed_at > self.stuck_since.get(
                night_id, overview.resumed_at
            ):
                self.troubles.pop(night_id, None)
        if overview.health.get("state") == "unfinished":
            lately = (now() - STARTING).timestamp() < stamp[1]
            overview.state = "running" if lately or is_running(self.home, night_id) else "died"
            at_work = overview.running if overview.state == "running" else []
            overview.doing = {task["id"]: doing(self.home, night_id, task["id"]) for task in at_work}
        return overview

    def version(self) -> str:
        """Changes when anything that a view shows does. It only looks at sizes and times."""
        if self._activity[0] != (second := int(time.monotonic())):
            folders = (self.home.run_dir(night_id) / "activity" for night_id in self._at_work)
            self._activity = second, tuple(_stamps(folder, ".jsonl") for folder in folders)
        files = _stamps(self.home.state, ".jsonl"), _stamps(self.home.root, "config.yaml")
        return f"{hash((files, self._activity[1], *self.troubles.values())):x}"

    async def changed(self, since: str, patience: float, leaving: asyncio.Event) -> None:
        end = time.monotonic() + patience
        while self.version() == since and time.monotonic() < end and not leaving.is_set():
            await asyncio.sleep(POLL_SECONDS)


def _stamp(path: Path) -> tuple[int, float]:
    found = path.stat()
    return found.st_size, found.st_mtime


def _stamps(folder: Path, ending: str) -> frozenset[tuple[int, int]]:
    with suppress(OSError), os.scandir(folder) as entries:
        found = (entry.stat() for entry in entries if entry.name.endswith(ending))
        return frozenset((file.st_size, file.st_mtime_ns) for file in found)
    return frozenset()


def _summed_up(night: Night, broken: str | None) -> Overview:
    report = describe(night, MOST_SHOWN)
    # Without what is large, and shown only on the task's own view.
    tasks = [
        task | {"patch": "", "changes": [], "verdict": bool(task["verdict"])} for task in report["tasks"]
    ]
    open_work = [task for task in tasks if not task["taken"] and not night.tasks[task["id"]].cleaned]
    live = {task["id"] for task in tasks if task["state"] != "dropped"}
    inferences = [d for d in report["decisions"] if d["status"] == "to_review" and d["task"] in live]
    unasked = [d for d in report["unasked"] if d["status"] in ("to_review", "held") and d["task"] in live]
    unlisted = max(0, report["decision_counts"].get("to_review", 0) - MOST_SHOWN)
    return Overview(
        night=night.id,
        broken=broken,
        readable=True,
        resumed_at=night.resumed_at,
        state=report["health"]["state"],
        health=report["health"],
        projects=list(dict.fromkeys(Path(task["project"]).name for task in tasks)),
        done=sum(task["state"] == "done" for task in tasks),
        total=len(tasks),
        to_review=len(inferences) + unlisted + sum(d["status"] == "to_review" for d in unasked),
        holds=report["holds"],
        inferences=inferences,
        unasked=unasked,
        combinations=[c for c in report["combinations"] if c["take_command"] and c["tasks"][1:]],
        ready=[t for t in open_work if t["take_command"] and t["state"] == "done"],
        short=[task for task in open_work if task["state"] in _SHORT],
        running=[task for task in tasks if task["state"] == "running"],
    )
