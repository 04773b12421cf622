"""Runs a detached night, and starts its coordinator again when that dies or its disk has room again.

Given a home and no night, as autostart does, it takes up every night that was cut short.
"""

import subprocess
import sys
import time
from pathlib import Path

from surrogate.store import presence
from surrogate.store.home import Home, cannot_write

RESTARTS = 5
# `resume` uses 1 and 2 for refusals, which another try would only repeat.
CRASHED, LOG_FAILED = 70, 74
LONGEST_WAIT_FOR_ROOM = 24 * 3600


def supervise(home: Home, night: str) -> int:
    surrogate = [sys.executable, "-P", "-m", "surrogate", "--home", str(home.root)]
    resume = [*surrogate, "resume", "--night", night, "--supervised"]
    size_before = home.log(night).stat().st_size
    code = subprocess.call(resume)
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
    command = [sys.executable, "-P", "-m", "surrogate.coordinator.supervisor", str(home.root)]
    supervisors = [subprocess.Popen([*command, night]) for night in presence.cut_short(home)]
    return max((abs(supervisor.wait()) for supervisor in supervisors), default=0)


if __name__ == "__main__":
    given = Home(Path(sys.argv[1]))
    sys.exit(supervise(given, sys.argv[2]) if sys.argv[2:] else supervise_all(given))
