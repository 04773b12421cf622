"""Runs a detached night, and starts its coordinator again when that dies."""

import subprocess
import sys
import time
from pathlib import Path

from surrogate.store.home import Home

RESTARTS = 5
# `resume` uses 1 and 2 for refusals, which another try would only repeat.
CRASHED = 70


def supervise(home: Home, night: str) -> int:
    resume = [sys.executable, "-P", "-m", "surrogate", "--home", str(home.root), "resume", "--night", night]
    size_before = home.log(night).stat().st_size
    code = subprocess.call(resume)
    for restart in range(RESTARTS):
        if 0 <= code < CRASHED:
            return code
        time.sleep(2**restart / 4)
        # If nothing was logged, the user's own resume has yet to happen.
        began = home.log(night).stat().st_size > size_before
        code = subprocess.call([*resume, "--after-crash"] if began else resume)
    if not 0 <= code < CRASHED:
        from surrogate.coordinator.notify import notify

        advice = f"Its coordinator died {RESTARTS + 1} times. `surrogate resume --night {night}` tries again."
        notify(home, f"Night {night} died", advice)
    return code


if __name__ == "__main__":
    sys.exit(supervise(Home(Path(sys.argv[1])), sys.argv[2]))
