"""The one way in which a user's act reaches a night, and sending a night on in the background.

An act goes through the night's coordinator if one runs, and is otherwise applied here under the night's lock.
Nothing here prints.
"""

import asyncio
import subprocess
import sys
import time
from collections.abc import Sequence

from surrogate.coordinator.control_socket import is_running, send_to_coordinator
from surrogate.core.errors import SurrogateError
from surrogate.core.night.events import UserAct
from surrogate.core.text import tail
from surrogate.store.home import Home
from surrogate.store.journal import NightInUse, night_lock

__all__ = ["is_running", "resume_detached", "submit", "submit_async", "wait_for_rest"]

# A coordinator holds the lock without listening only while it starts or comes to rest.
PATIENCE = 120


def submit(home: Home, night_id: str, acts: Sequence[UserAct]) -> None:
    """Log all of the acts, or none and raise BadInput. A rewind that they call for is done on return."""
    deadline = time.monotonic() + PATIENCE
    while not send_to_coordinator(home, night_id, acts):
        # Slow to import, and `status` and `holds` never need it.
        from surrogate.coordinator.night_runner import apply_without_coordinator

        try:
            apply_without_coordinator(home, night_id, acts)
            break
        except NightInUse:
            if time.monotonic() > deadline:
                raise


async def submit_async(home: Home, night_id: str, acts: Sequence[UserAct]) -> None:
    """`submit`, for a caller with an event loop, which goes on while this waits for the lock or for git."""
    await asyncio.to_thread(submit, home, night_id, acts)


def wait_for_rest(home: Home, night: str) -> None:
    """Until the coordinator has written its report and let go of the night."""
    with night_lock(home, night):
        pass


def resume_detached(home: Home, night_id: str) -> None:
    """Have the night go on in the background. Returns once its coordinator is up, or has finished."""
    if is_running(home, night_id):
        return
    output = home.run_dir(night_id) / "output.txt"
    output.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with output.open("ab") as file:
        earlier = file.tell()
        # Not through the launcher: this one must outlive us.
        supervisor = subprocess.Popen(
            [sys.executable, "-P", "-m", "surrogate.coordinator.supervisor", str(home.root), night_id],
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            cwd="/",
            start_new_session=True,
        )
    while supervisor.poll() is None and not is_running(home, night_id):
        time.sleep(0.05)
    if supervisor.returncode and not is_running(home, night_id):
        said = output.read_bytes()[earlier:].decode(errors="replace").strip().removeprefix("Error: ")
        raise SurrogateError(f"night {night_id} could not go on: {tail(said, 2000)}")
