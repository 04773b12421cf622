"""Where everything lives in the surrogate's home."""

import fcntl
import os
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from surrogate.core.errors import BadInput, Problem

_LOG_NAME = re.compile(r"decisions-(?P<night>(?P<day>\d{4}-\d\d-\d\d)(?:\.(?P<number>\d+))?)\.jsonl")


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def locate(cls, given: Path | None = None) -> "Home":
        return cls(Path(given or os.environ.get("SURROGATE_HOME") or "~/.surrogate").expanduser().resolve())

    def create(self) -> None:
        for folder in (self.root, self.state, self.preferences):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    @property
    def state(self) -> Path:
        return self.root / "state"

    @property
    def preferences(self) -> Path:
        return self.root / "preferences"

    @property
    def caches(self) -> Path:
        """Package caches that sandboxed tasks share."""
        return self.root / "caches"

    @property
    def demo_user(self) -> Path:
        """The HOME of the demo's agents. That it exists marks this home as the demo's."""
        return self.root / "demo-user"

    @property
    def page(self) -> Path:
        """The live page's own files: which process serves it, and the hashes of its tokens."""
        return self.root / "page"

    @property
    def phone(self) -> Path:
        """The messages that wait to be sent, and what the buttons of those that were sent stand for."""
        return self.root / "phone"

    def log(self, night: str) -> Path:
        return self.state / f"decisions-{night}.jsonl"

    def mandate(self, night: str) -> Path:
        return self.state / f"mandate-{night}.yaml"

    def report(self, night: str, extension: str) -> Path:
        return self.state / f"report-{night}.{extension}"

    def tree(self, night: str, task: str) -> Path:
        return self.root / "worktrees" / night / task

    def run_dir(self, night: str) -> Path:
        """A coordinator's own files: its process ledger, diagnostics and control address."""
        return self.root / "run" / night

    def diagnostics(self, night: str) -> Path:
        return self.run_dir(night) / "diagnostics.jsonl"

    def task_dir(self, night: str, task: str) -> Path:
        """What a task keeps outside its tree: the agent's state, temporary files, trees for checks."""
        return self.root / "tasks" / night / task

    def nights(self) -> list[str]:
        """Every night that has a log, oldest first."""
        logs = (path for path in self.state.glob("decisions-*.jsonl") if _has_begun(path))
        names = [found for path in logs if (found := _LOG_NAME.fullmatch(path.name))]
        return [name["night"] for name in sorted(names, key=lambda n: (n["day"], int(n["number"] or 1)))]

    def night(self, given: str | None = None) -> str:
        """The night that the user named, or the latest."""
        nights = self.nights()
        if not nights:
            raise BadInput(Problem(f"there is no night in {self.root} yet", "run `surrogate start GOAL`"))
        if given is not None and given not in nights:
            raise BadInput(Problem(f"there is no night {given!r}", f"use one of {', '.join(nights[-5:])}"))
        return given or nights[-1]

    def unused_night(self, day: date) -> str:
        """Never before the latest night, whatever has happened to the clock or the zone since."""
        day = max([day, *(date.fromisoformat(latest[:10]) for latest in self.nights()[-1:])])
        night, number = day.isoformat(), 1
        # A night whose log was moved away still has its branches.
        while self.log(night).exists() or self.mandate(night).exists():
            number += 1
            night = f"{day.isoformat()}.{number}"
        return night


def _has_begun(log: Path) -> bool:
    """An empty log only reserves an id, unless its `.head` shows that it has lost what it had."""
    return bool(log.stat().st_size) or log.with_suffix(".head").exists()


def flush_to_disk(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's own cache. Some file systems offer no more than that."""
    if command := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):
            fcntl.fcntl(descriptor, command)
            return
    os.fsync(descriptor)


def write_whole(path: Path, text: str | bytes) -> None:
    """Replace a file so that a crash leaves the old text or the new, never a part."""
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(handle, "wb") as file:
            file.write(text.encode() if isinstance(text, str) else text)
            file.flush()
            flush_to_disk(handle)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def cannot_write(folder: Path) -> str | None:
    """Why a small file cannot be written in the folder, or in the nearest one above it that exists."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.isdir(path))
    try:
        with tempfile.TemporaryFile(dir=nearest) as file:
            file.write(bytes(1 << 17))
    except OSError as error:
        return error.strerror or str(error)
    return None
