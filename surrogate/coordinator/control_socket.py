"""Where a running coordinator listens for the user's acts, and the caller's end of that socket."""

import json
import socket
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.night.events import UserAct
from surrogate.store.home import Home

# A request is a list of acts. The reply has `logged`, `refused` (the reasons) or `error`.
ACTS: TypeAdapter[list[UserAct]] = TypeAdapter(list[UserAct])


def address_file(home: Home, night: str) -> Path:
    """Names the folder of the night's sockets, which lies elsewhere since a socket's path must be short."""
    return home.run_dir(night) / "sockets"


def _connect(home: Home, night: str) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(f"{address_file(home, night).read_text()}/control")
    except OSError:
        connection.close()
        return None
    return connection


def is_running(home: Home, night: str) -> bool:
    connection = _connect(home, night)
    if connection:
        connection.close()
    return connection is not None


def send_to_coordinator(home: Home, night: str, acts: Sequence[UserAct]) -> bool:
    """Whether a coordinator logged the acts. False if none runs, or it is just leaving."""
    connection = _connect(home, night)
    if connection is None:
        return False
    with connection:
        try:
            connection.sendall(ACTS.dump_json(list(acts)))
            connection.shutdown(socket.SHUT_WR)
            text = connection.makefile("rb").read()
        except OSError:
            text = b""
    reply = json.loads(text or "{}")
    if reply.get("refused"):
        raise BadInput(*map(Problem, reply["refused"]))
    if reply.get("error"):
        raise SurrogateError(reply["error"])
    return bool(reply.get("logged"))
