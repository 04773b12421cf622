"""Finding, watching and ending the processes that a launcher started. Never by name."""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

import psutil

from surrogate.workspace.environment import MARK

# A process that ends while it is being read can give an empty file, hence IndexError.
# On macOS, psutil can raise SystemError for the variables of a process that is not ours.
_GONE = (psutil.Error, OSError, IndexError, SystemError)
_GRACE_SECONDS = 2.0
_GIVE_UP_SECONDS = 10.0
_PROMPTS = "vi vim nvim view nano pico emacs joe micro editor less more most pager"
_SECRET_PROMPTS = ("pinentry", "askpass")


@dataclass(frozen=True, slots=True)
class Activity:
    """Totals for an owner's live processes and the children that they have waited for."""

    cpu_seconds: float
    io_bytes: int
    commands: tuple[str, ...]
    prompt: str | None


def find(mark: str, leaders: Collection[int] = ()) -> list[psutil.Process]:
    """Processes whose mark starts with `mark`, or in a session of `leaders`, and all that stem from them."""
    look = _look_in_proc if psutil.LINUX else _look
    followers = defaultdict(list)
    ours = list(leaders)
    for pid in psutil.pids():
        with suppress(*_GONE):
            parent, marked = look(pid, mark)
            followers[parent].append(pid)
            followers[os.getsid(pid)].append(pid)
            if marked:
                ours.append(pid)
    for pid in ours:
        ours += followers.pop(pid, [])
    found = []
    for pid in set(ours) - {os.getpid()}:
        with suppress(*_GONE):
            found.append(psutil.Process(pid))
    return sorted(filter(is_alive, found), key=lambda process: process.pid)


def end(mark: str, leaders: Collection[int] = ()) -> int:
    """Ask, then force, until none is left. Gives how many there were, the sandbox's own aside."""
    found = find(mark, leaders)
    # Ending bubblewrap would kill what is inside it before that could tidy up.
    asked = [process for process in found if not _is_sandbox(process)]
    for process in asked:
        with suppress(*_GONE):
            process.terminate()
    _wait(asked, _GRACE_SECONDS)
    deadline = time.monotonic() + _GIVE_UP_SECONDS
    while found and time.monotonic() < deadline:
        found = [*filter(is_alive, found), *find(mark, leaders)]
        for process in found:
            with suppress(*_GONE):
                process.kill()
        _wait(found, 1)
    return len(asked)


def activity(processes: Iterable[psutil.Process]) -> Activity:
    cpu, io, commands, prompt = 0.0, 0, [], None
    for process in processes:
        with suppress(*_GONE), process.oneshot():
            cpu += sum(process.cpu_times()[:4])
            if argv := [] if _is_sandbox(process) else process.cmdline():
                commands.append(" ".join(argv))
                prompt = prompt or _prompt(process)
            # macOS has no such counters.
            if hasattr(process, "io_counters"):
                counters = process.io_counters()
                io += getattr(counters, "read_chars", 0) + getattr(counters, "write_chars", 0)
    return Activity(cpu, io, tuple(commands), prompt)


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except _GONE:
        return False


def _look(pid: int, mark: str) -> tuple[int, bool]:
    """A process's parent, and whether it carries the mark."""
    process = psutil.Process(pid)
    with suppress(psutil.AccessDenied, SystemError):
        return process.ppid(), process.environ().get(MARK, "").startswith(mark)
    return process.ppid(), False


def _look_in_proc(pid: int, mark: str) -> tuple[int, bool]:
    """As `_look`, at a fraction of the cost: a night looks at every process many times."""
    parent = int(_read(f"/proc/{pid}/stat").rpartition(b")")[2].split(None, 2)[1])
    with suppress(OSError):
        return parent, f"\0{MARK}={mark}".encode() in b"\0" + _read(f"/proc/{pid}/environ")
    return parent, False


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def _prompt(process: psutil.Process) -> str | None:
    name = process.name()
    asks = name.partition(".")[0] in _PROMPTS.split() or any(word in name for word in _SECRET_PROMPTS)
    return name if asks and process.status() != psutil.STATUS_RUNNING else None


def _is_sandbox(process: psutil.Process) -> bool:
    try:
        return process.name() == "bwrap"
    except _GONE:
        return False


def _wait(processes: list[psutil.Process], seconds: float) -> None:
    # psutil.wait_procs would take the exit codes that asyncio is waiting for.
    deadline = time.monotonic() + seconds
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.01)


def unmarked_orphans(folder: str, since: float) -> list[int]:
    """On macOS, Apple's own programs show no variables, and so no mark. One that was left behind in a task's
    tree is known by its folder and its age, and by having neither parent nor terminal."""
    found = []
    for process in psutil.process_iter():
        with suppress(*_GONE):
            left = process.ppid() == 1 and process.create_time() >= since and not process.terminal()
            if left and f"{process.cwd()}/".startswith(f"{folder}/") and not process.environ():
                found.append(process.pid)
    return found
