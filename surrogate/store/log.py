"""Reading a night's log, and checking its chain."""

import json
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from surrogate.core.errors import SurrogateError
from surrogate.core.night.events import FORMAT_VERSION, Event, LineTorn, NightOpened
from surrogate.core.night.fold import fold
from surrogate.core.night.state import Night
from surrogate.store.home import Home

EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])

# Closes a torn line. No JSON can end like this, so the line never passes for an event.
TORN_END = b"\x00\n"
NO_LINE_BEFORE = "0" * 64


class DamagedLog(SurrogateError):
    def __init__(self, path: Path, line: int, what: str) -> None:
        super().__init__(f"{path}:{line}: {what}")


class LostTail(DamagedLog):
    pass


def digest(line: bytes) -> str:
    return sha256(line.removesuffix(b"\n")).hexdigest()


def head_file(log: Path) -> Path:
    """Holds the last `seq` and hash, so that a lost tail shows."""
    return log.with_suffix(".head")


def counts(line: bytes) -> bool:
    return line.endswith(b"\n") and not line.endswith(TORN_END)


def parse(path: Path, number: int, line: bytes) -> Event:
    try:
        event = EVENT.validate_json(line)
    except ValidationError as error:
        problem = error.errors()[0]["msg"]
        raise DamagedLog(path, number, f"not an event that this version can read ({problem[:80]})") from None
    if event.v > FORMAT_VERSION:
        raise DamagedLog(path, number, f"written in format {event.v}; upgrade surrogate to read it")
    return event


def events(path: Path) -> Iterator[Event]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if counts(line):
                yield parse(path, number, line)


def read_log(path: Path) -> Night:
    seq = 1

    def tracked() -> Iterator[Event]:
        nonlocal seq
        for event in events(path):
            seq = event.seq
            yield event

    try:
        return fold(tracked())
    except (ValueError, LookupError, StopIteration) as error:
        raise DamagedLog(path, seq, f"this event does not fit the ones before it: {error}") from None


def read_night(home: Home, night: str | None = None) -> Night:
    """The named night, or the latest."""
    return read_log(home.log(home.night(night)))


def verify(path: Path) -> int:
    """Count the events, or raise at the first line that breaks the chain."""
    acknowledged = _read_head(path)
    previous, seq, number, torn = NO_LINE_BEFORE, 0, 0, b""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not counts(line):
                torn += line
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


def _read_head(path: Path) -> tuple[int, str] | None:
    try:
        text = head_file(path).read_text()
        head = json.loads(text) if text else None
        return (int(head["seq"]), str(head["sha256"])) if head else None
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError):
        raise DamagedLog(head_file(path), 1, "the record of the last event is unreadable") from None
