"""Opening the port, and running the page and the phone channels until told to end."""

import asyncio
import errno
import json
import os
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from urllib.parse import urlsplit

import psutil
import uvicorn

from surrogate.core.errors import SurrogateError
from surrogate.serve.actions import Actions
from surrogate.serve.app import Page
from surrogate.serve.listener import Listener
from surrogate.serve.nights import Nights
from surrogate.store.home import Home, write_whole
from surrogate.store.settings import PageSettings

USUAL_PORT = 7845


def serve(home: Home, settings: PageSettings, announce: Callable[[str], None]) -> None:
    """`announce` gets the page's address, without a token, once the port is open."""
    home.create()
    with _listening(settings) as listener:
        address = settings.url or _address(listener)
        record = {"pid": os.getpid(), "began": psutil.Process().create_time(), "address": address}
        write_whole(home.page / "server", json.dumps(record))
        announce(address)
        names = {
            "localhost",
            settings.host.lower(),
            socket.gethostname().lower(),
            urlsplit(address).hostname or "",
        }
        with suppress(KeyboardInterrupt):
            asyncio.run(_run(home, listener, names))


async def _run(home: Home, listener: socket.socket, names: set[str]) -> None:
    nights = Nights(home)
    actions = Actions(nights)
    page = Page(nights, actions, names)

    class Server(uvicorn.Server):
        async def main_loop(self) -> None:
            # Its own wakes ten times a second, which is most of what an idle server would cost.
            while not await self.on_tick(0):
                await asyncio.sleep(1)

        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            page.leaving.set()
            self.force_exit, self.should_exit = self.should_exit, True

    # With no access log, since the first request has the token in its address.
    config = uvicorn.Config(
        page.app(), log_level="error", access_log=False, proxy_headers=False, lifespan="off", ws="none"
    )
    server, replies = Server(config), asyncio.create_task(Listener(nights, actions).run())
    replies.add_done_callback(lambda _: server.handle_exit(signal.SIGTERM, None))
    try:
        await server.serve([listener])
    finally:
        await actions.finish()


def _listening(settings: PageSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    port = USUAL_PORT if settings.port is None else settings.port
    try:
        return socket.create_server((settings.host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and settings.port is None and not settings.url:
            return socket.create_server((settings.host, 0), family=family)
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such host"
        raise SurrogateError(
            f"cannot listen on {settings.host}, port {port}: {why}\n"
            "  Fix: give another --port, or a --host that is an address of this machine"
        ) from None


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        # No phone can open that, so name an address that this machine has on its network.
        known = (one for addresses in psutil.net_if_addrs().values() for one in addresses)
        outward = (one.address for one in known if one.family == socket.AF_INET and one.address[:4] != "127.")
        host = next(outward, "localhost")
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
