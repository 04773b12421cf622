"""What each task's agent says and does, in a side file that is masked and bounded.

It is for people to read. Nothing is decided from it, so it stays out of the log.
"""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from surrogate.core.secrets import mask
from surrogate.core.text import ends
from surrogate.store.home import Home

Phase = Literal["setup", "work", "checks", "review"]

LONGEST_ENTRY = 4_000
# A longer text is left out between its ends before it is masked, which takes time.
LONGEST_MASKED = 100_000
# A full file replaces the one before it, so a task keeps between one and two of these.
LARGEST_FILE = 1_000_000
# What a task may record at once, and then each second.
BURST, CHARACTERS_A_SECOND = 400_000, 20_000
_ENTRY_OVERHEAD = 200


@dataclass(frozen=True, slots=True)
class Entry:
    at: str
    kind: str
    text: str
    # The task's phase and when that began, so that the last line alone says where the task is.
    phase: str = ""
    since: str = ""


def activity_file(home: Home, night: str, task: str) -> Path:
    return home.run_dir(night) / "activity" / f"{task}.jsonl"


@dataclass
class _Recording:
    phase: str = ""
    since: str = ""
    allowance: float = BURST
    counted_at: float = field(default_factory=time.monotonic)
    left_out: int = 0


class ActivityRecorder:
    """Never raises: a full disk is for the log to report."""

    def __init__(self, home: Home, night: str, secrets: Iterable[str], clock: Callable[[], datetime]) -> None:
        self._home, self._night, self._clock = home, night, clock
        # Output arrives in lines, so a secret of several lines may arrive in parts.
        self._secrets = {*secrets, *(line for s in secrets for line in s.splitlines() if len(line) >= 16)}
        self._tasks: dict[str, _Recording] = {}

    def phase(self, task: str, phase: Phase) -> None:
        recording = self._tasks.setdefault(task, _Recording())
        recording.phase, recording.since = phase, self._clock().isoformat()
        self._append(task, "phase", phase)

    def record(self, task: str, kind: str, text: str) -> None:
        recording, now = self._tasks.setdefault(task, _Recording()), time.monotonic()
        earned = (now - recording.counted_at) * CHARACTERS_A_SECOND
        recording.allowance, recording.counted_at = min(BURST, recording.allowance + earned), now
        if recording.allowance < 0:
            recording.left_out += len(text)
        elif text.strip():
            if len(text) > LONGEST_MASKED:
                text = f"{text[: LONGEST_MASKED // 2]}\n{text[-LONGEST_MASKED // 2 :]}"
            recording.allowance -= len(text) + _ENTRY_OVERHEAD
            self._append(task, kind, ends(mask(text, self._secrets).strip("\r\n"), LONGEST_ENTRY))

    def _append(self, task: str, kind: str, text: str) -> None:
        recording, path = self._tasks[task], activity_file(self._home, self._night, task)
        if left_out := recording.left_out:
            recording.left_out = 0
            self._append(task, "gap", f"{left_out:,} characters came too fast to be kept")
        entry = Entry(self._clock().isoformat(), kind, text, recording.phase, recording.since)
        line = json.dumps(asdict(entry), ensure_ascii=False).encode(errors="replace") + b"\n"
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(line)
                if file.tell() > LARGEST_FILE:
                    os.replace(path, _earlier(path))


def read_activity(home: Home, night: str, task: str, last_bytes: int = 3 * LARGEST_FILE) -> list[Entry]:
    """Oldest first, from the end of what is kept."""
    path, entries = activity_file(home, night, task), list[Entry]()
    for part in (path, _earlier(path)):
        with suppress(OSError), part.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - last_bytes))
            entries[:0] = _entries(file)
            if (last_bytes := last_bytes - size) <= 0:
                break
    return entries


def _entries(lines: Iterable[bytes]) -> Iterator[Entry]:
    for line in lines:
        # The first line may be cut by where reading began, and the last by a crash.
        with suppress(ValueError, TypeError):
            yield Entry(**json.loads(line))


def latest_activity(home: Home, night: str, task: str) -> Entry | None:
    return next(reversed(read_activity(home, night, task, 8 * LONGEST_ENTRY)), None)


def _earlier(path: Path) -> Path:
    return path.with_suffix(".earlier")
