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

from surrogate.coordinator.control_socket import request_format
from surrogate.coordinator.loop import Coordinator
from surrogate.core.errors import BadInput, SurrogateError
from surrogate.workspace.environment import MARK
from surrogate.workspace.sockets import short_address

# The socket option that names the process at the other end: LOCAL_PEERPID, or SO_PEERCRED.
_PEER = (0, 2) if sys.platform == "darwin" else (socket.SOL_SOCKET, getattr(socket, "SO_PEERCRED", 0))


@asynccontextmanager
async def control_server(sockets: Path, coordinator: Coordinator) -> AsyncIterator[None]:
    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError, asyncio.CancelledError):
            if request := await reader.read():
                writer.write(json.dumps(await _reply(coordinator, request, writer)).encode())
                await writer.drain()
        writer.close()

    with short_address(sockets / "control") as address:
        server = await asyncio.start_unix_server(serve, address)
    try:
        yield
    finally:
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
