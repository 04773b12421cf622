"""What bedtime keeps from one evening to the next: the queue, rehearsals, and offers already answered."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from surrogate.core.errors import BadInput, Problem
from surrogate.store.home import Home, write_whole


@dataclass(frozen=True)
class Queued:
    project: str
    goal: str


@dataclass(frozen=True)
class Rehearsed:
    # A digest of the commands and lock files.
    key: str
    commit: str
    # Why each check that failed on `commit` did, by its command.
    failing: dict[str, str]


@dataclass
class BedtimeRecord:
    queue: list[Queued] = field(default_factory=list)
    rehearsed: list[Rehearsed] = field(default_factory=list)
    # Digests of the offers that the user refused.
    declined: list[str] = field(default_factory=list)
    # Keys that the user agreed to be billed by, when there is no other login.
    metered: list[str] = field(default_factory=list)
    # The agents whose login the user agreed to lend.
    lent: list[str] = field(default_factory=list)


_SHAPE = TypeAdapter(BedtimeRecord)


def digest(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def read_record(home: Home) -> BedtimeRecord:
    path = home.root / "bedtime.json"
    try:
        return _SHAPE.validate_json(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return BedtimeRecord()
    except (ValidationError, UnicodeDecodeError):
        fix = "mend it, or remove it and add the queued tasks again"
        raise BadInput(Problem("this record is damaged", fix, str(path))) from None


@contextmanager
def updating_record(home: Home) -> Iterator[BedtimeRecord]:
    home.create()
    with FileLock(home.root / ".bedtime.lock"):
        record = read_record(home)
        yield record
        write_whole(home.root / "bedtime.json", _SHAPE.dump_json(record, indent=2).decode() + "\n")
