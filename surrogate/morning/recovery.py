"""Making a damaged log whole again, from the lines that can be trusted.

Each line holds the hash of the one before it, so a line is trusted if a later one, or the `.head` file,
still names its hash. A changed line is left out, and so is any event that cannot follow without it. There
are two exceptions. A changed ruling becomes a hold, so that the user still sees the question and nothing in
it counts as an answer. A changed first line gets its mandate back from the file that was saved beside it.
"""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.night import events as ev
from surrogate.core.night.fold import apply, begin
from surrogate.core.night.state import Night
from surrogate.core.night.user_acts import refusal
from surrogate.core.preferences import Library
from surrogate.core.question import Ruling
from surrogate.store import log
from surrogate.store.home import Home, write_whole
from surrogate.store.journal import encode, locked_night, now
from surrogate.store.library import load_library
from surrogate.store.mandate_file import load_mandate
from surrogate.tasks.night_secrets import known_secrets

_DISTRUSTED = "Its line in the log was changed, so whatever was ruled no longer counts. Check the question."


@dataclass(frozen=True, slots=True)
class _Line:
    number: int
    event: ev.Event | None
    trusted: bool


def _damage(path: Path) -> log.DamagedLog | None:
    try:
        log.verify(path)
        log.read_log(path)
    except log.DamagedLog as error:
        return error
    return None


def is_whole(home: Home, night_id: str) -> bool:
    return _damage(home.log(night_id)) is None


def recover(home: Home, night_id: str) -> None:
    """Write the log anew, ending in a `Recovered` event. The damaged file is kept beside it."""
    path = home.log(night_id)
    with locked_night(home, night_id, patience=2):
        if (damage := _damage(path)) is None:
            return
        if isinstance(damage, log.NewerLog):
            raise damage
        damaged = path.read_bytes()
        if _lacks_only_its_head(path, damaged):
            _write_head(path, damaged.splitlines())
            return
        kept = path.with_name(f"{path.name}.damaged-{log.digest(damaged)[:8]}")
        first, *rest = [*_lines(path, damaged)] or [_Line(1, None, False)]
        opened = _opening(home, night_id, first)
        events, lost = _fitting(begin(opened), rest)
        lost = (*(() if first.trusted else (first.number,)), *lost)
        recovered = ev.Recovered(damage=damage.what, kept=kept.name, lines=lost, actor="user", at=now())
        write_whole(kept, damaged)
        lines = list(_chained([opened, *events, recovered], known_secrets(opened.mandate)))
        write_whole(path, b"".join(lines))
        _write_head(path, lines)


def _write_head(path: Path, lines: list[bytes]) -> None:
    write_whole(log.head_file(path), log.head_record(len(lines), log.digest(lines[-1])))


def _lacks_only_its_head(path: Path, data: bytes) -> bool:
    """Whether a recovery was killed between writing the log and writing its `.head`."""
    with suppress(log.DamagedLog, OSError, ValueError):
        lines = data.splitlines()
        if lines and isinstance(last := log.parse(path, len(lines), lines[-1]), ev.Recovered):
            # The head is older than the copy. Otherwise later events were logged, and have been cut off.
            kept, head = path.with_name(last.kept), log.head_file(path)
            is_old = head.stat().st_mtime_ns <= kept.stat().st_mtime_ns
            return is_old and log.verify_chain(path, None) == len(lines)
    return False


def _lines(path: Path, data: bytes) -> Iterator[_Line]:
    # An editor may have added a byte order mark or changed the line ends, which changes no event.
    texts = [text.rstrip(b"\r") for text in data.removeprefix(codecs.BOM_UTF8).split(b"\n")]
    found: list[tuple[int, str, ev.Event | None]] = []
    for number, text in enumerate(texts, 1):
        if log.counts(text + b"\n"):
            event = None
            with suppress(log.DamagedLog):
                event = log.parse(path, number, text)
            found.append((number, log.digest(text), event))
    named = {event.prev for _, _, event in found if event}
    head = None
    with suppress(log.DamagedLog):
        head = log.read_head(path)
    for place, (number, digest, event) in enumerate(found, 1):
        # Nothing names a line whose successor is unreadable or lost, so its own link has to do.
        alone = place == len(found) or found[place][2] is None
        linked = event is not None and event.prev == (
            found[place - 2][1] if place > 1 else log.NO_LINE_BEFORE
        )
        if head and event and head[0] == event.seq:
            yield _Line(number, event, head[1] == digest)
        else:
            yield _Line(number, event, digest in named or (alone and linked))


def _opening(home: Home, night_id: str, first: _Line) -> ev.NightOpened:
    opened, saved = first.event, home.mandate(night_id)
    if isinstance(opened, ev.NightOpened) and first.trusted:
        return opened
    if isinstance(opened, ev.NightOpened) and saved.exists():
        # The entries may be forged, and a red line may have been taken out.
        red_lines = opened.library.red_lines
        with suppress(BadInput):
            red_lines += load_library(home).red_lines
        library = Library(red_lines=tuple(dict.fromkeys(red_lines)))
        return replace(opened, night=night_id, mandate=load_mandate(saved), library=library)
    fix = (
        f"its work is still on the branches under night/{night_id}/, and its mandate is {saved}. "
        f"Move the log out of {home.state}, and run the mandate again for what is left"
    )
    raise SurrogateError(str(Problem(f"the first line of night {night_id}'s log is lost", fix)))


def _fitting(night: Night, lines: list[_Line]) -> tuple[list[ev.Event], tuple[int, ...]]:
    """The events that are kept, and the numbers of the lines that are not kept as they were."""
    events: list[ev.Event] = []
    lost, seen = [], set[int]()
    for line in sorted(lines, key=lambda line: line.event.seq if line.event else 0):
        event = line.event
        if isinstance(event, ev.LineTorn):
            continue
        if isinstance(event, ev.Ruled) and not line.trusted:
            event = replace(event, ruling=Ruling(tier="hold", reason=_DISTRUSTED))
        elif not line.trusted:
            event = None
        if event and event.seq not in seen and _takes(night, event):
            events.append(event)
            seen.add(event.seq)
            if line.trusted:
                continue
        lost.append(line.number)
    return events, tuple(sorted(lost))


def _takes(night: Night, event: ev.Event) -> bool:
    if isinstance(event, ev.NightOpened) or (
        isinstance(event, get_args(ev.UserAct)) and refusal(night, event)
    ):
        return False
    try:
        apply(night, event)
    except (ValueError, LookupError, StopIteration):
        return False
    return True


def _chained(events: list[ev.Event], secrets: set[str]) -> Iterator[bytes]:
    previous = log.NO_LINE_BEFORE
    for seq, event in enumerate(events, 1):
        line = encode(replace(event, seq=seq, prev=previous), secrets)
        previous = log.digest(line)
        yield line
