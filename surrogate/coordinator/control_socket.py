"""Where a running coordinator listens for the user's acts, and the caller's end of that socket."""

import json
import logging
import shutil
import socket
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

from pydantic import TypeAdapter

from surrogate.core.errors import ActRefused, Problem, SurrogateError
from surrogate.core.night.events import UserAct
from surrogate.store import presence
from surrogate.store.home import Home, write_whole
from surrogate.workspace.sockets import short_address

# How long a coordinator may take to show that it is alive. The act itself may take longer.
ANSWER_SECONDS = 15
# A longer wait is explained. Unless the caller sets logging up, that goes to standard error.
SAY_AFTER_SECONDS = 5
WAITS = logging.getLogger("surrogate.waits")
_IN_TMP = "surrogate-"


@cache
def request_format() -> TypeAdapter[list[UserAct]]:
    """A request is a list of acts. The reply has `logged`, `refused` (the reasons) or `error`."""
    return TypeAdapter(list[UserAct])


def address_file(home: Home, night: str) -> Path:
    """Names the folder of the night's sockets."""
    return home.run_dir(night) / "sockets"


@contextmanager
def socket_folder(home: Home, night: str) -> Iterator[Path]:
    """In the home, which nothing cleans during a night. In /tmp only if the home's disk has no sockets."""
    address, folder = address_file(home, night), home.run_dir(night) / "s"
    with suppress(OSError):
        if (left_by_a_crash := Path(address.read_text())).name.startswith(_IN_TMP):
            shutil.rmtree(left_by_a_crash)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700, parents=True)
    try:
        with socket.socket(socket.AF_UNIX) as trial, short_address(folder / "trial") as name:
            trial.bind(name)
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix=_IN_TMP, dir="/tmp")).resolve()
    try:
        write_whole(address, str(folder))
        yield folder
    finally:
        address.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _connected(home: Home, night: str) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(ANSWER_SECONDS)
        with short_address(Path(address_file(home, night).read_text(), "control")) as address:
            connection.connect(address)
        yield connection


def is_running(home: Home, night: str) -> bool:
    try:
        with _connected(home, night):
            return True
    except OSError as error:
        # A coordinator that takes no calls, as when it is suspended, lets its queue fill up.
        return isinstance(error, BlockingIOError | TimeoutError)


def require_an_answer(home: Home, night: str, consequence: str = "") -> None:
    """Raise if a coordinator holds the night and does not take a call."""
    problem = presence.suspension(home, night)
    try:
        if problem is None:
            with _connected(home, night) as connection:
                # It hangs up on an empty request.
                connection.shutdown(socket.SHUT_WR)
                connection.recv(1)
    except (BlockingIOError, TimeoutError):
        pid = presence.holder(home, night) or "PID"
        fix = f"try again; or end it with `kill -9 {pid}`, which loses nothing, and run `surrogate resume`"
        problem = Problem(f"the coordinator of night {night} has not answered for {ANSWER_SECONDS} s", fix)
    except OSError:
        return
    if problem:
        raise SurrogateError(str(replace(problem, what=f"{problem.what}. {consequence}".strip())))


def _read_reply(home: Home, night: str, connection: socket.socket) -> bytes:
    text = b""
    connection.settimeout(SAY_AFTER_SECONDS)
    for waits in count():
        try:
            while part := connection.recv(1 << 16):
                text += part
            break
        except TimeoutError:
            require_an_answer(home, night, "It has your request, and may still act on it.")
            if not waits:
                WAITS.warning("Waiting for night %s, which is stopping or rewinding a task...", night)
    return text


def send_to_coordinator(home: Home, night: str, acts: Sequence[UserAct]) -> bool:
    """Whether a coordinator logged the acts. False if none runs, or it is just leaving."""
    # First, or a suspended coordinator would act on the request long after we had given up.
    require_an_answer(home, night, "Nothing was changed.")
    try:
        with _connected(home, night) as connection:
            connection.sendall(request_format().dump_json(list(acts)))
            connection.shutdown(socket.SHUT_WR)
            text = _read_reply(home, night, connection)
    except OSError:
        text = b""
    reply = json.loads(text or "{}")
    if reply.get("refused"):
        raise ActRefused(*map(Problem, reply["refused"]))
    if reply.get("error"):
        raise SurrogateError(reply["error"])
    return bool(reply.get("logged"))
