"""Reading a night's log, once or as it grows, and checking its chain."""

import json
import logging
import re
from collections import deque
from collections.abc import Iterator
from functools import cache, cached_property
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Annotated, get_args

from pydantic import Field, TypeAdapter, ValidationError

from surrogate.core.errors import Problem, SurrogateError
from surrogate.core.night.events import FORMAT_VERSION, Event, LineTorn, NightOpened
from surrogate.core.night.fold import apply, fold
from surrogate.core.night.state import Night
from surrogate.store.home import Home

_KINDS = {kind.__dataclass_fields__["type"].default: kind for kind in get_args(Event)}
_ANY_KIND = Annotated[Event, Field(discriminator="type")]
_TYPE = re.compile(rb'"type":"([a-z_]{1,40})"')

# Closes a torn line. No JSON can end like this, so the line never passes for an event.
TORN_END = b"\x00\n"
NO_LINE_BEFORE = "0" * 64
# How often those who follow a log look at it.
POLL_SECONDS = 0.2


class DamagedLog(SurrogateError):
    fix = "run `surrogate recover`, which keeps what can be trusted and a copy of the damaged file"

    def __init__(self, path: Path, line: int, what: str) -> None:
        super().__init__(str(Problem(what, self.fix, str(path), line)))
        self.what = what


class LostTail(DamagedLog):
    """The log lacks events that were acknowledged. What it has is sound, so the night can go on."""


class LostHead(DamagedLog):
    """The `.head` file is unreadable, as a power cut can leave it. The log itself is sound."""


class NewerLog(DamagedLog):
    fix = "upgrade decision-surrogate"


def digest(line: bytes) -> str:
    return sha256(line.removesuffix(b"\n")).hexdigest()


def head_file(log: Path) -> Path:
    """Holds the last `seq` and hash, so that a lost tail shows."""
    return log.with_suffix(".head")


def head_record(seq: int, sha256: str) -> bytes:
    """Always of one size, so that one write replaces it."""
    return f"{json.dumps({'seq': seq, 'sha256': sha256}):<127}\n".encode()


def is_torn(line: bytes) -> bool:
    """A blank line, as an editor may leave, is neither an event nor torn."""
    return not line.endswith(b"\n") or line.endswith(TORN_END)


def counts(line: bytes) -> bool:
    return not is_torn(line) and not line.isspace()


@cache
def codec(kind: str) -> TypeAdapter[Event]:
    """For events of this `type`, or else for any. Building them all takes longer than reading most logs."""
    return TypeAdapter(_KINDS.get(kind, _ANY_KIND))


def parse(path: Path, number: int, line: bytes) -> Event:
    named = _TYPE.search(line)
    try:
        event = codec(named[1].decode() if named else "").validate_json(line)
    except ValidationError as error:
        problem = error.errors()[0]["msg"]
        raise DamagedLog(path, number, f"not an event that this version can read ({problem[:80]})") from None
    if event.v > FORMAT_VERSION:
        raise NewerLog(path, number, f"written in format {event.v}; upgrade surrogate to read it")
    return event


class Follower:
    """Keeps up with a log, reading each line once. Use either `lines`, or `night` with `news`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # How far it has read, in bytes and in lines.
        self.offset = self.line_number = 0

    def lines(self) -> Iterator[bytes]:
        """The lines that count, since the last look. One that is still being written waits for the next."""
        with self.path.open("rb") as file:
            file.seek(self.offset)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                self.offset += len(line)
                self.line_number += 1
                if counts(line):
                    yield line

    @cached_property
    def night(self) -> Night:
        """The night as far as `news` has been read."""
        try:
            return fold(islice(self._events(), 1))
        except ValueError as error:
            raise self.misfit(error) from None

    def news(self) -> Iterator[Event]:
        """The events since the last look, at first all but the opening one. `night` takes each in."""
        night = self.night
        for event in self._events():
            try:
                apply(night, event)
            except (ValueError, LookupError, StopIteration) as error:
                raise self.misfit(error) from None
            yield event

    def catch_up(self) -> Night:
        deque(self.news(), maxlen=0)
        return self.night

    def misfit(self, error: Exception) -> DamagedLog:
        what = f"this event does not fit the ones before it: {error}"
        return DamagedLog(self.path, max(1, self.line_number), what)

    def _events(self) -> Iterator[Event]:
        return (parse(self.path, self.line_number, line) for line in self.lines())


def read_log(path: Path) -> Night:
    return Follower(path).catch_up()


def read_night(home: Home, night: str | None = None) -> Night:
    """The named night, or the latest."""
    return read_log(home.log(home.night(night)))


def verify(path: Path) -> int:
    """Count the events, or raise at the first line that breaks the chain."""
    try:
        acknowledged = read_head(path)
    except LostHead:
        verify_chain(path, None)
        raise
    return verify_chain(path, acknowledged)


def chain_fault(path: Path) -> str | None:
    """What `verify` would raise. Looking for each line's hash in the next spares it a log that is whole."""
    try:
        acknowledged, previous, seq = read_head(path), NO_LINE_BEFORE, 0
        for seq, line in enumerate(Follower(path).lines(), 1):
            chained, previous = previous.encode() in line, digest(line)
            if not chained or (acknowledged and acknowledged[0] == seq and acknowledged[1] != previous):
                break
        else:
            if not acknowledged or acknowledged[0] <= seq:
                return None
        verify(path)
    except (DamagedLog, OSError) as error:
        return str(error)
    return None


def verify_chain(path: Path, acknowledged: tuple[int, str] | None) -> int:
    previous, seq, number, torn = NO_LINE_BEFORE, 0, 0, b""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not counts(line):
                torn += line if is_torn(line) else b""
                continue
            event = parse(path, number, line)
            if event.prev != previous or event.seq != seq + 1:
                what = (
                    f"the chain is broken: line {number} or line {number - 1} was changed, added or removed"
                )
                raise DamagedLog(path, number, what)
            if torn and not (isinstance(event, LineTorn) and event.sha256 == digest(torn)):
                raise DamagedLog(path, number - 1, "a torn line that the next event does not record")
            if isinstance(event, NightOpened) != (seq == 0):
                raise DamagedLog(path, number, "a night opens once, on its first line")
            previous, seq, torn = digest(line), event.seq, b""
            if acknowledged and acknowledged[0] == seq and acknowledged[1] != previous:
                raise DamagedLog(path, number, "this line was changed after it was written")
    if acknowledged and acknowledged[0] > seq:
        what = f"the log ends at event {seq}, but event {acknowledged[0]} was acknowledged: its tail is lost"
        raise LostTail(path, number + (not torn), what)
    return seq


def read_head(path: Path) -> tuple[int, str] | None:
    try:
        text = head_file(path).read_text()
        head = json.loads(text) if text else None
        return (int(head["seq"]), str(head["sha256"])) if head else None
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError):
        raise LostHead(head_file(path), 1, "the record of the last event is unreadable") from None


def readable_nights(home: Home) -> Iterator[Night]:
    """Oldest first. A log that cannot be read is passed over with a warning, and hides none of the others."""
    for night in home.nights():
        try:
            yield read_log(home.log(night))
        except (DamagedLog, OSError) as error:
            logging.getLogger(__name__).warning("Warning: night %s is left out. %s", night, error)
