"""Runs a detached night, and starts its coordinator again when that dies or its disk has room again.

A shell waits for the coordinator, which costs next to nothing, and becomes this program only if that fails.
Both read the night's id from their input, so a coordinator can load while its night is being prepared.
Given a home alone, as autostart does, this program takes up every night that was cut short.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from surrogate.store import presence
from surrogate.store.home import Home, cannot_write

RESTARTS = 5
# `resume` uses 1 and 2 for refusals, which another try would only repeat.
CRASHED, LOG_FAILED = 70, 74
LONGEST_WAIT_FOR_ROOM = 24 * 3600
STANDBY = "--standby"
_MODULE = "surrogate.coordinator.supervisor"
_WAIT = (
    'home=$1; shift; "$@"; code=$?; '
    f'[ $code -ge {CRASHED} ] || exit $code; exec "$1" -P -m {_MODULE} "$home" $code'
)

Supervisor = subprocess.Popen[bytes]


def autostart_command(home: Home) -> list[str]:
    return [sys.executable, "-P", "-m", _MODULE, str(home.root)]


def output_file(home: Home, night: str) -> Path:
    return home.run_dir(night) / "output.txt"


def _resume(home: Home, *flags: str) -> list[str]:
    return [
        sys.executable,
        "-P",
        "-m",
        "surrogate",
        "--home",
        str(home.root),
        "resume",
        "--supervised",
        *flags,
    ]


def _spawn(home: Home, output: IO[bytes] | int | None, *flags: str) -> Supervisor:
    # Not through the launcher: this one must outlive us.
    return subprocess.Popen(
        ["/bin/sh", "-c", _WAIT, "surrogate-supervisor", str(home.root), *_resume(home, *flags)],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        cwd="/",
        start_new_session=True,
    )


@contextmanager
def standing_by(home: Home) -> Iterator[Supervisor]:
    """One that is ended again unless `detach` gives it a night. If we die first, it leaves."""
    standby = _spawn(home, subprocess.DEVNULL, STANDBY)
    try:
        yield standby
    finally:
        if standby.stdin and not standby.stdin.closed:
            with suppress(OSError):
                os.killpg(standby.pid, signal.SIGKILL)
            standby.communicate()


def detach(home: Home, night: str, output: IO[bytes] | None, standby: Supervisor | None = None) -> Supervisor:
    line = f"{night} {home.log(night).stat().st_size}\n"
    is_ready = standby is not None and standby.poll() is None
    supervisor = standby if standby and is_ready else _spawn(home, output, "--night", night)
    assert supervisor.stdin
    with suppress(BrokenPipeError), supervisor.stdin:
        # One for a coordinator that stands by, and one for whoever starts it again.
        supervisor.stdin.write(2 * line.encode())
    return supervisor


def await_night(home: Home) -> tuple[str, int]:
    """Its id, and its log's size when it was detached. From now on, what we print is kept with the night."""
    # Unbuffered, so that the second line stays in the pipe.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as pipe:
        night, _, size = pipe.readline().decode().partition(" ")
    if not night:
        sys.exit()
    with suppress(OSError), output_file(home, night).open("ab") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    return night, int(size)


def restart(home: Home, code: int) -> int:
    """`code` is that of the coordinator that has just failed."""
    night, size_before = await_night(home)
    resume = _resume(home, "--night", night)
    for attempt in range(RESTARTS):
        # If nothing was logged, the user's own resume has yet to happen.
        began = home.log(night).stat().st_size > size_before
        if 0 <= code < CRASHED or (code == LOG_FAILED and not began):
            return code
        time.sleep(2**attempt / 4)
        if code == LOG_FAILED:
            _wait_for_room(home)
        code = subprocess.call([*resume, "--after-crash"] if began else resume)
    if not 0 <= code < CRASHED:
        from surrogate.phone.outbox import notify

        advice = f"Its coordinator died {RESTARTS + 1} times. `surrogate resume --night {night}` tries again."
        notify(home, f"Night {night} died", advice)
    return code


def _wait_for_room(home: Home) -> None:
    deadline = time.monotonic() + LONGEST_WAIT_FOR_ROOM
    while cannot_write(home.state) and time.monotonic() < deadline:
        time.sleep(2)


def supervise_all(home: Home) -> int:
    supervisors = [detach(home, night, None) for night in presence.cut_short(home)]
    return max((abs(supervisor.wait()) for supervisor in supervisors), default=0)


if __name__ == "__main__":
    given = Home(Path(sys.argv[1]))
    sys.exit(restart(given, int(sys.argv[2])) if sys.argv[2:] else supervise_all(given))
