"""The one way in which a user's act reaches a night, and sending a night on in the background.

An act goes through the night's coordinator if one runs, and is otherwise applied here under the night's lock.
Nothing here prints, but a long wait is logged as a warning.
"""

import asyncio
import time
from collections.abc import Sequence

from surrogate.coordinator.control_socket import (
    SAY_AFTER_SECONDS,
    WAITS,
    is_running,
    require_an_answer,
    send_to_coordinator,
)
from surrogate.coordinator.supervisor import Supervisor, detach, output_file
from surrogate.core.errors import Problem, SurrogateError
from surrogate.core.night.events import StopRequested, UserAct
from surrogate.core.text import tail
from surrogate.store import presence
from surrogate.store.home import Home
from surrogate.store.journal import LogFailure, NightInUse
from surrogate.store.log import read_night

__all__ = ["is_running", "resume_detached", "submit", "submit_async", "wait_for_rest"]

# A coordinator holds the lock without listening only while it starts or comes to rest.
PATIENCE = 120
LONGEST_STOP = 1800


class _Wait:
    """A wait for whoever holds a night's lock. It is neither silent nor endless."""

    def __init__(self, home: Home, night: str, doing: str) -> None:
        self._home, self._night, self._doing = home, night, doing
        self._began, self._said = time.monotonic(), False

    def go_on(self, seconds: float) -> None:
        time.sleep(0.05)
        waited = time.monotonic() - self._began
        if waited > seconds:
            pid = presence.holder(self._home, self._night) or "PID"
            fix = f"try again; or end it with `kill -9 {pid}`, which loses nothing"
            raise NightInUse(str(Problem(f"after {seconds:g} s, night {self._night} {self._doing}", fix)))
        if waited > SAY_AFTER_SECONDS:
            require_an_answer(self._home, self._night)
            if not self._said:
                WAITS.warning("Waiting for night %s, which %s...", self._night, self._doing)
            self._said = True


def submit(home: Home, night_id: str, acts: Sequence[UserAct]) -> None:
    """Log all of the acts, or none and raise BadInput. A rewind that they call for is done on return."""
    if any(isinstance(act, StopRequested) for act in acts):
        presence.mark_at_rest(home, night_id)
        presence.starting_file(home, night_id).unlink(missing_ok=True)
    wait = _Wait(home, night_id, "is starting or coming to rest")
    while not send_to_coordinator(home, night_id, acts):
        # Slow to import, and `status` and `holds` never need it.
        from surrogate.coordinator.night_runner import apply_without_coordinator

        try:
            apply_without_coordinator(home, night_id, acts)
            break
        except NightInUse:
            wait.go_on(PATIENCE)
        except LogFailure as failure:
            fix = "make room on the disk, and run this command again"
            raise SurrogateError(str(Problem(failure.what, fix))) from None


async def submit_async(home: Home, night_id: str, acts: Sequence[UserAct]) -> None:
    """`submit`, for a caller with an event loop, which goes on while this waits for the lock or for git."""
    await asyncio.to_thread(submit, home, night_id, acts)


def wait_for_rest(home: Home, night: str) -> None:
    """Until the coordinator has written its report and let go of the night."""
    wait = _Wait(home, night, "is saving its work")
    while presence.is_locked(home, night):
        wait.go_on(LONGEST_STOP)


def resume_detached(home: Home, night_id: str, standby: Supervisor | None = None) -> None:
    """Have the night go on in the background. Returns once its coordinator is up, or has finished."""
    if is_running(home, night_id):
        return
    # Slow to import, and `status` and `holds` never need it.
    from surrogate.tasks.logins import missing_login

    if problem := missing_login(home, read_night(home, night_id)):
        raise SurrogateError(str(problem))
    output = output_file(home, night_id)
    output.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with output.open("ab") as file:
        earlier = file.tell()
        supervisor = detach(home, night_id, file, standby)
    wait = _Wait(home, night_id, "is testing its agents")
    while supervisor.poll() is None and not is_running(home, night_id):
        wait.go_on(LONGEST_STOP)
    if supervisor.returncode and not is_running(home, night_id):
        said = output.read_bytes()[earlier:].decode(errors="replace").strip().removeprefix("Error: ")
        raise SurrogateError(f"night {night_id} could not go on: {tail(said, 2000)}")
