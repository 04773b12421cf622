"""How the user's commands reach a night: through its coordinator if one runs, else under its lock."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.night.events import UserAct
from surrogate.core.text import tail
from surrogate.store.home import Home
from surrogate.store.journal import NightInUse, night_lock

ACTS: TypeAdapter[list[UserAct]] = TypeAdapter(list[UserAct])
# A coordinator holds the lock without listening only while it starts or comes to rest.
PATIENCE = 120


def address_file(home: Home, night: str) -> Path:
    """Names the folder of the night's sockets, which lies elsewhere since a socket's path must be short."""
    return home.run_dir(night) / "sockets"


def _connect(home: Home, night: str) -> socket.socket | None:
    line = socket.socket(socket.AF_UNIX)
    try:
        line.connect(f"{address_file(home, night).read_text()}/control")
    except OSError:
        line.close()
        return None
    return line


def is_running(home: Home, night: str) -> bool:
    line = _connect(home, night)
    if line:
        line.close()
    return line is not None


def submit(home: Home, night_id: str, acts: Sequence[UserAct]) -> None:
    """Log the user's acts, or raise BadInput. A rewind that they call for is done when this returns."""
    deadline = time.monotonic() + PATIENCE
    while not _through_coordinator(home, night_id, acts):
        from surrogate.coordinator.night_runner import apply_without_coordinator

        try:
            apply_without_coordinator(home, night_id, acts)
            break
        except NightInUse:
            if time.monotonic() > deadline:
                raise


def _through_coordinator(home: Home, night: str, acts: Sequence[UserAct]) -> bool:
    line = _connect(home, night)
    if line is None:
        return False
    with line:
        try:
            line.sendall(ACTS.dump_json(list(acts)))
            line.shutdown(socket.SHUT_WR)
            text = line.makefile("rb").read()
        except OSError:
            text = b""
    reply = json.loads(text or "{}")
    if reply.get("refused"):
        raise BadInput(*map(Problem, reply["refused"]))
    if reply.get("error"):
        raise SurrogateError(reply["error"])
    return bool(reply.get("logged"))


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
