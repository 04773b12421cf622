"""The running coordinator's end of the control socket."""

import asyncio
import json
import os
import socket
import struct
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil
from pydantic import ValidationError

from surrogate.coordinator.control_socket import address_file, request_format
from surrogate.coordinator.loop import LONGEST_NAP, Coordinator
from surrogate.core.errors import BadInput, SurrogateError
from surrogate.store import presence
from surrogate.store.home import Home, write_whole
from surrogate.workspace.environment import MARK
from surrogate.workspace.sockets import short_address

# The socket option that names the process at the other end: LOCAL_PEERPID, or SO_PEERCRED.
_PEER = (0, 2) if sys.platform == "darwin" else (socket.SOL_SOCKET, getattr(socket, "SO_PEERCRED", 0))


@asynccontextmanager
async def control_server(
    home: Home, night: str, sockets: Path, coordinator: Coordinator
) -> AsyncIterator[None]:
    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError, asyncio.CancelledError):
            if request := await reader.read():
                writer.write(json.dumps(await _reply(coordinator, request, writer)).encode())
                await writer.drain()
        writer.close()

    async def listen() -> asyncio.Server:
        with short_address(sockets / "control") as address:
            return await asyncio.start_unix_server(serve, address)

    server = await listen()

    async def keep_listening() -> None:
        """If its folder is cleaned away, no command could find this coordinator."""
        nonlocal server
        while True:
            await asyncio.sleep(LONGEST_NAP.total_seconds())
            with suppress(OSError):
                if not (sockets / "control").exists():
                    sockets.mkdir(mode=0o700, parents=True, exist_ok=True)
                    write_whole(address_file(home, night), str(sockets))
                    presence.note_holder(home, night)
                    presence.mark_unfinished(home, night)
                    server.close()
                    server = await listen()

    keeping = asyncio.create_task(keep_listening())
    try:
        yield
    finally:
        keeping.cancel()
        server.close()
        (sockets / "control").unlink(missing_ok=True)


async def _reply(coordinator: Coordinator, request: bytes, writer: asyncio.StreamWriter) -> dict[str, object]:
    if _from_a_worker(writer):
        return {"error": "only the user can do that, and this call came from a worker"}
    if coordinator.resting:
        return {"logged": False}
    try:
        await coordinator.apply(request_format().validate_json(request))
    except BadInput as error:
        return {"refused": [problem.what for problem in error.problems]}
    except (SurrogateError, ValidationError) as error:
        return {"error": str(error)}
    return {"logged": True}


def _from_a_worker(writer: asyncio.StreamWriter) -> bool:
    """The sandbox hides this socket. This is for nights that run without one."""
    try:
        (pid,) = struct.unpack_from("i", writer.get_extra_info("socket").getsockopt(*_PEER, 12))
        caller = psutil.Process(pid)
        return os.getpid() in [parent.pid for parent in caller.parents()] or MARK in caller.environ()
    except (OSError, psutil.Error):
        return True
