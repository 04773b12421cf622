"""A task's one way out: an HTTP proxy, and relays to the listed ports of this machine."""

import asyncio
from collections.abc import Callable
from contextlib import closing, suppress
from urllib.parse import urlsplit

import h11

from surrogate.core.hosts import LOCALHOST, HostPattern, canonical_host, pattern_for
from surrogate.core.text import one_line
from surrogate.workspace.network.outbound import CHUNK, Connection, HostNotAllowed, Outbound

_REQUEST_SECONDS = 60
_OURS = (b"host", b"connection", b"proxy-connection", b"proxy-authorization", b"keep-alive")


class Proxy:
    """`tell` hears of each connection: the pattern that allows it or would, and whether it was allowed."""

    def __init__(self, outbound: Outbound, tell: Callable[[str, bool], None]) -> None:
        self._outbound, self._tell = outbound, tell

    async def relay(self, client: Connection, port: int) -> None:
        server = await self._outbound.connect(LOCALHOST, port, tunnel=True)
        with closing(server.writer):
            await _both_ways(client, server)

    async def serve(self, client: Connection) -> None:
        """One request for each connection, so that no later one can name another host unchecked."""
        http = h11.Connection(h11.SERVER)
        try:
            async with asyncio.timeout(_REQUEST_SECONDS):
                request = await _next_event(http, client)
            if not isinstance(request, h11.Request):
                return
            host, port, path = _destination(request)
            server = await self._outbound.connect(host, port, tunnel=request.method == b"CONNECT")
        except HostNotAllowed as refusal:
            self._tell(str(refusal), False)
            await _refuse(client, 403, f"The mandate's `network` does not allow {refusal}")
        except (h11.ProtocolError, ValueError):
            await _refuse(client, 400, "This proxy takes CONNECT, or a request for an http:// address")
        except OSError as error:
            await _refuse(client, 502, f"The host cannot be reached: {str(error) or 'it timed out'}")
        else:
            self._tell(pattern_for(host, port), True)
            with closing(server.writer), suppress(h11.ProtocolError):
                if request.method == b"CONNECT":
                    client.writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                    server.writer.write(http.trailing_data[0])
                    await _both_ways(client, server)
                else:
                    await _forward(http, _rewritten(request, host, port, path, server), client, server)


def _destination(request: h11.Request) -> tuple[str, int, str]:
    target, is_tunnel = request.target.decode(), request.method == b"CONNECT"
    url = urlsplit(f"//{target}" if is_tunnel else target)
    host, port = canonical_host(url.hostname or ""), url.port or (None if is_tunnel else 80)
    if host is None or port is None or url.scheme != ("" if is_tunnel else "http"):
        raise ValueError(target)
    return host, port, (url.path or "/") + (f"?{url.query}" if url.query else "")


def _rewritten(request: h11.Request, host: str, port: int, path: str, server: Connection) -> h11.Request:
    """It names the host that was checked, whatever the client's own headers said."""
    authority = str(HostPattern(host, None if port == 80 else port))
    kept = [(name, value) for name, value in request.headers.raw_items() if name.lower() not in _OURS]
    headers = [(b"Host", authority.encode()), *kept, *(server.proxy_headers or ()), (b"Connection", b"close")]
    target = path if server.proxy_headers is None else f"http://{authority}{path}"
    return h11.Request(method=request.method, target=target, headers=headers)


async def _forward(
    http: h11.Connection, request: h11.Request, client: Connection, server: Connection
) -> None:
    onward = h11.Connection(h11.CLIENT)
    server.writer.write(onward.send(request) or b"")
    if http.they_are_waiting_for_100_continue:
        client.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    await _pass_message(http, client, onward, server)
    await _pass_message(onward, server, http, client)


async def _pass_message(
    source: h11.Connection, sender: Connection, target: h11.Connection, receiver: Connection
) -> None:
    while isinstance(event := await _next_event(source, sender), h11.Event):
        if isinstance(event, h11.InformationalResponse):
            continue
        if isinstance(event, h11.Response):
            headers = [pair for pair in event.headers.raw_items() if pair[0].lower() not in _OURS]
            headers.append((b"Connection", b"close"))
            event = h11.Response(status_code=event.status_code, reason=event.reason, headers=headers)
        receiver.writer.write(target.send(event) or b"")
        await receiver.writer.drain()
        if isinstance(event, h11.EndOfMessage | h11.ConnectionClosed):
            return


async def _next_event(http: h11.Connection, peer: Connection) -> object:
    while (event := http.next_event()) is h11.NEED_DATA:
        http.receive_data(await peer.reader.read(CHUNK))
    return event


async def _refuse(client: Connection, status: int, why: str) -> None:
    """The reason is in the status line too, which is all that most programs show of a refused tunnel."""
    text = one_line(why).encode("ascii", "replace")
    head = b"HTTP/1.1 %d %s\r\nContent-Length: %d\r\nConnection: close\r\n\r\n" % (
        status,
        text,
        len(text) + 1,
    )
    client.writer.write(head + text + b"\n")
    client.writer.write_eof()
    # Closing on a body that is unread would reset the connection, and lose the reason.
    async with asyncio.timeout(2):
        while await client.reader.read(CHUNK):
            pass


async def _both_ways(client: Connection, server: Connection) -> None:
    with suppress(ExceptionGroup):
        async with asyncio.TaskGroup() as group:
            group.create_task(_pump(client.reader, server.writer))
            group.create_task(_pump(server.reader, client.writer))


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while data := await reader.read(CHUNK):
        writer.write(data)
        await writer.drain()
    if writer.can_write_eof():
        writer.write_eof()
    else:
        writer.close()
