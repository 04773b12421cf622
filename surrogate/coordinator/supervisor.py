"""Runs a detached night, and starts its coordinator again when that dies or its disk has room again.

Given a home and no night, as autostart does, it takes up every night that was cut short. With `--standby` for
a night, it and its coordinator load while the night is being prepared, and then read its id from their input.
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


def command(home: Home, *night: str) -> list[str]:
    return [sys.executable, "-P", "-m", "surrogate.coordinator.supervisor", str(home.root), *night]


def output_file(home: Home, night: str) -> Path:
    return home.run_dir(night) / "output.txt"


def detach(home: Home, night: str, output: IO[bytes] | int) -> subprocess.Popen[bytes]:
    # Not through the launcher: this one must outlive us.
    return subprocess.Popen(
        command(home, night),
        stdin=subprocess.PIPE if night == STANDBY else subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        cwd="/",
        start_new_session=True,
    )


@contextmanager
def standing_by(home: Home) -> Iterator[subprocess.Popen[bytes]]:
    """A supervisor that is ended again unless `hand_over` gives it a night. If we die first, it leaves."""
    standby = detach(home, STANDBY, subprocess.DEVNULL)
    try:
        yield standby
    finally:
        if standby.stdin and not standby.stdin.closed:
            with suppress(OSError):
                os.killpg(standby.pid, signal.SIGKILL)
            standby.communicate()


def hand_over(standby: subprocess.Popen[bytes], night: str) -> bool:
    """False if the process has gone meanwhile."""
    assert standby.stdin
    with suppress(BrokenPipeError), standby.stdin:
        os.write(standby.stdin.fileno(), night.encode())
        return True
    return False


def await_night(home: Home) -> str:
    """The other end of `hand_over`. From then on, what this process prints is kept with the night."""
    if not (night := sys.stdin.read()):
        sys.exit()
    with output_file(home, night).open("ab") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    return night


def supervise(home: Home, night: str) -> int:
    resume = [sys.executable, "-P", "-m", "surrogate", "--home", str(home.root), "resume", "--supervised"]
    standby = subprocess.Popen([*resume, STANDBY], stdin=subprocess.PIPE) if night == STANDBY else None
    night = await_night(home) if standby else night
    resume += ["--night", night]
    size_before = home.log(night).stat().st_size
    code = standby.wait() if standby and hand_over(standby, night) else subprocess.call(resume)
    for restart in range(RESTARTS):
        # If nothing was logged, the user's own resume has yet to happen.
        began = home.log(night).stat().st_size > size_before
        if 0 <= code < CRASHED or (code == LOG_FAILED and not began):
            return code
        time.sleep(2**restart / 4)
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
    supervisors = [subprocess.Popen(command(home, night)) for night in presence.cut_short(home)]
    return max((abs(supervisor.wait()) for supervisor in supervisors), default=0)


if __name__ == "__main__":
    given = Home(Path(sys.argv[1]))
    sys.exit(supervise(given, sys.argv[2]) if sys.argv[2:] else supervise_all(given))
