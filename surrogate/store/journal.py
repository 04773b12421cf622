"""The log's one writer. It holds the night's lock, and keeps the fold up to date."""

import asyncio
import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import is_dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from surrogate.core.errors import SurrogateError
from surrogate.core.night.events import Event, LineTorn, NightOpened, TimeSkipped, Warned
from surrogate.core.night.fold import apply
from surrogate.core.secrets import mask
from surrogate.store import log, presence
from surrogate.store.home import Home, flush_to_disk, write_whole

# Names, paths and digests that the night runs on. Every other string is masked.
_STRUCTURE = frozenset(
    {"type", "at", "until", "task", "id", "hold", "night", "project", "worktree", "branch", "side_branch"}
    | {"commit", "start", "bases", "session", "cursor", "message", "key", "path", "depends_on", "same_as"}
    | {"home", "branches", "onto", "of", "tried", "others", "fitting"}
)
# Legal in JSON, but many readers would end the line there.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
# Less than this is the drift of two clocks, or a busy machine.
_SHORTEST_SKIP = 2


class NightInUse(SurrogateError):
    pass


class LogFailure(SurrogateError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what}. Nothing more was answered, and the night is paused. "
            "Make room on the disk, then run `surrogate resume`."
        )
        self.what = what


Clock = Callable[[], datetime]


def now() -> datetime:
    """The system's clock, in the user's zone."""
    return datetime.now().astimezone()


class Journal:
    """After one failed write it refuses every other, so nothing is acted on that the disk may lack."""

    def __init__(self, path: Path, descriptor: int, head: int, *, lost: str | None, clock: Clock) -> None:
        self._wall_clock = clock
        # A clock that counts only the time for which the night runs, and how far ours is ahead of it.
        self._awake_clock: Callable[[], float] | None = None
        self._lead = 0.0
        self.night = log.read_log(path)
        self.secrets: set[str] = set()
        self.failure: LogFailure | None = None
        self.listeners: list[Callable[[Event], None]] = []
        self._path, self._descriptor, self._head = path, descriptor, head
        self._previous = log.NO_LINE_BEFORE
        self._synced = self.night.last_seq
        self._syncing = asyncio.Lock()
        if lost:
            # It names an event that is gone, and would take the next one of that number for a forgery.
            os.ftruncate(head, 0)
        self._close_torn_line()
        if lost:
            self.write(Warned(text=f"When the night was taken up again, {lost}."))

    def watch_for_gaps(self, awake_clock: Callable[[], float]) -> None:
        self._awake_clock, self._lead = awake_clock, self._wall_clock().timestamp() - awake_clock()

    def clock(self) -> datetime:
        """The time. If it has jumped, that is logged first, so that no budget is charged for the gap."""
        at = self._wall_clock()
        if self._awake_clock:
            before, self._lead = self._lead, at.timestamp() - self._awake_clock()
            if abs(gap := self._lead - before) >= _SHORTEST_SKIP and self.night.awake and not self.failure:
                self._write(TimeSkipped(seconds=round(gap, 3)), at)
        return at

    def write(self, event: Event) -> None:
        """Append, without waiting for the disk. Nothing may be done about it before `sync`."""
        self._write(event, self.clock())

    def _write(self, event: Event, at: datetime) -> None:
        stamped = replace(event, seq=self.night.last_seq + 1, at=at, prev=self._previous)
        line = encode(stamped, self.secrets)
        # What the night holds is what a reader of the log would get.
        written = log.codec(event.type).validate_json(line)
        with self._failing():
            # First, so that an event that does not fit never makes the log unreadable.
            apply(self.night, written)
            self._append(line)
        self._previous = log.digest(line)
        for listener in self.listeners:
            listener(written)

    async def sync(self) -> None:
        """Wait until everything written so far is on disk. Writers that wait together share one fsync."""
        wanted = self.night.last_seq
        async with self._syncing:
            with self._failing():
                if self._synced < wanted:
                    seq, digest = self.night.last_seq, self._previous
                    await asyncio.to_thread(flush_to_disk, self._descriptor)
                    os.pwrite(self._head, log.head_record(seq, digest), 0)
                    self._synced = seq

    async def record(self, event: Event) -> None:
        self.write(event)
        await self.sync()

    @contextmanager
    def _failing(self) -> Iterator[None]:
        if self.failure:
            raise self.failure
        try:
            yield
        except OSError as error:
            self.failure = LogFailure(f"cannot write {self._path}: {error.strerror}")
            raise self.failure from error

    def _append(self, data: bytes) -> None:
        while data:
            data = data[os.write(self._descriptor, data) :]

    def _close_torn_line(self) -> None:
        last, torn = b"", b""
        with self._path.open("rb") as file:
            for line in file:
                if log.counts(line):
                    last, torn = line, b""
                elif log.is_torn(line):
                    torn += line
        self._previous = log.digest(last)
        if torn:
            end = b"" if torn.endswith(log.TORN_END) else log.TORN_END
            with self._failing():
                self._append(end)
            self.write(LineTorn(size=len(torn + end), sha256=log.digest(torn + end)))


def encode(event: Event, secrets: set[str]) -> bytes:
    def masked(value: Any, source: Any) -> Any:
        """`value` is the dump of `source`, which tells our own fields from names that a user chose."""
        if isinstance(value, str):
            return mask(value, secrets)
        if is_dataclass(source):
            return {k: v if k in _STRUCTURE else masked(v, getattr(source, k)) for k, v in value.items()}
        if isinstance(value, dict):
            return {key: masked(item, source[key]) for key, item in value.items()}
        return list(map(masked, value, source)) if isinstance(value, list | tuple) else value

    fields = masked(log.codec(event.type).dump_python(event), event)
    text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"), default=datetime.isoformat)
    return text.translate(_LINE_BREAKS).encode("utf-8", "replace") + b"\n"


def night_lock(home: Home, night: str) -> BaseFileLock:
    return FileLock(home.log(night).with_suffix(".lock"), mode=0o600)


@contextmanager
def locked_night(home: Home, night: str, *, patience: float) -> Iterator[None]:
    """Take the night's lock, which dies with the process, waiting at most `patience` seconds."""
    lock = night_lock(home, night)
    try:
        lock.acquire(timeout=patience)
    except Timeout:
        presence.refuse_if_suspended(home, night)
        raise NightInUse(f"night {night} already has a coordinator; see `surrogate status`") from None
    try:
        presence.note_holder(home, night)
        yield
    finally:
        lock.release()


@contextmanager
def open_journal(home: Home, night: str, *, patience: float, clock: Clock = now) -> Iterator[Journal]:
    path = home.log(night)
    with locked_night(home, night, patience=patience), ExitStack() as files:
        lost = None
        try:
            log.verify(path)
        except (log.LostTail, log.LostHead) as error:
            lost = error.what
        files.callback(os.close, descriptor := os.open(path, os.O_WRONLY | os.O_APPEND))
        files.callback(os.close, head := os.open(log.head_file(path), os.O_WRONLY | os.O_CREAT, 0o600))
        yield Journal(path, descriptor, head, lost=lost, clock=clock)


def create_log(home: Home, opened: NightOpened, confirmed: str, secrets: set[str]) -> str:
    """Write a new night's mandate and first event. Gives its id, which is the next that is free."""
    home.create()
    night = opened.night
    while True:
        try:
            home.log(night).touch(mode=0o600, exist_ok=False)
            break
        except FileExistsError:
            night = home.unused_night(now().date())
    presence.mark_unfinished(home, night)
    write_whole(home.mandate(night), confirmed)
    sha256 = log.digest(confirmed.encode())
    first = replace(opened, night=night, seq=1, at=now(), prev=log.NO_LINE_BEFORE, mandate_sha256=sha256)
    write_whole(home.log(night), encode(first, secrets).decode())
    folder = os.open(home.state, os.O_RDONLY)
    try:
        flush_to_disk(folder)
    finally:
        os.close(folder)
    return night
