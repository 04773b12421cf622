"""Connecting for a task: checking the host and its address, then going direct or by the user's proxy."""

import asyncio
import base64
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import h11
import psutil

from surrogate.core import hosts
from surrogate.core.hosts import LOCALHOST, Address, HostPattern
from surrogate.workspace.access import Network

CHUNK = 1 << 18
_CONNECT_SECONDS = 30
_PORTS = {"http": 80, "https": 443}


class HostNotAllowed(Exception):
    """Its argument is the pattern that would allow the connection."""


@dataclass(frozen=True)
class Connection:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    # Set when the other end is the user's HTTP proxy, which wants whole URLs, and these headers.
    proxy_headers: list[tuple[bytes, bytes]] | None = None


class Outbound:
    """`env` has the user's own proxy settings."""

    def __init__(self, network: Network, env: Mapping[str, str]) -> None:
        self._is_closed = network.closed
        self._allowed = [hosts.parse_pattern(pattern) for pattern in network.allowed]
        self._agents = [hosts.parse_pattern(pattern) for pattern in network.agent_hosts]
        self._proxies: dict[str, str] = {}
        self.use_proxies_of(env)

    @property
    def machine_ports(self) -> list[int]:
        """The ports of this machine's loopback that the task may reach."""
        patterns = (*self._allowed, *self._agents)
        return sorted({pattern.port for pattern in patterns if pattern.host == LOCALHOST and pattern.port})

    def use_proxies_of(self, env: Mapping[str, str]) -> None:
        for kind in ("http", "https", "all", "no"):
            if value := env.get(f"{kind}_proxy") or env.get(f"{kind.upper()}_PROXY"):
                self._proxies[kind] = value

    async def connect(self, host: str, port: int, *, tunnel: bool) -> Connection:
        """`host` is canonical. Raises HostNotAllowed before anything is sent, even a look-up of the name."""
        trusted = not self._is_closed or any(pattern.covers(host, port) for pattern in self._agents)
        if not trusted and not any(pattern.covers(host, port) for pattern in self._allowed):
            raise HostNotAllowed(hosts.pattern_for(host, port))
        async with asyncio.timeout(_CONNECT_SECONDS):
            if proxy := self._proxy_for(host, port, tunnel):
                return await _through(proxy, host, port, tunnel)
            addresses = await _resolve(host, port)
            for address in () if trusted or host == LOCALHOST else addresses:
                if not hosts.may_resolve_to(self._allowed, host, port, address, is_own=_is_own(address)):
                    raise HostNotAllowed(hosts.pattern_for(hosts.canonical_host(str(address)) or host, port))
            return await _first_to_answer(addresses, port)

    def _proxy_for(self, host: str, port: int, tunnel: bool) -> SplitResult | None:
        url = self._proxies.get("https" if tunnel else "http") or self._proxies.get("all")
        if not url or host == LOCALHOST or proxy_bypass_environment(f"{host}:{port}", self._proxies):
            return None
        return urlsplit(url if "://" in url else f"http://{url}")


async def _resolve(host: str, port: int) -> list[Address]:
    if host == LOCALHOST:
        names = ["127.0.0.1", "::1"]
    else:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        names = [str(entry[4][0]) for entry in found]
    return list(dict.fromkeys(filter(None, map(hosts.address_in, names))))


def _is_own(address: Address) -> bool:
    own = (entry.address for entries in psutil.net_if_addrs().values() for entry in entries)
    return address in map(hosts.address_in, own)


async def _first_to_answer(addresses: list[Address], port: int) -> Connection:
    """By the addresses that were checked, since a second look-up could give others."""
    failure: OSError = OSError("the name has no address")
    for address in addresses:
        try:
            async with asyncio.timeout(None if address == addresses[-1] else 3):
                return Connection(*await asyncio.open_connection(str(address), port, limit=CHUNK))
        except OSError as error:
            failure = error
    raise failure


async def _through(proxy: SplitResult, host: str, port: int, tunnel: bool) -> Connection:
    """The user's proxy looks the name up. Behind one, this machine often cannot."""
    user, password = unquote(proxy.username or ""), unquote(proxy.password or "")
    if proxy.scheme.startswith("socks"):
        from python_socks import ProxyError, ProxyType
        from python_socks.async_.asyncio import Proxy

        kind = ProxyType.SOCKS4 if proxy.scheme.startswith("socks4") else ProxyType.SOCKS5
        try:
            socks = Proxy(kind, proxy.hostname or "", proxy.port or 1080, user, password, rdns=True)
            return Connection(
                *await asyncio.open_connection(sock=await socks.connect(host, port), limit=CHUNK)
            )
        except ProxyError as error:
            raise OSError(f"your proxy refused: {error}") from None
    reader, writer = await asyncio.open_connection(
        proxy.hostname, proxy.port or _PORTS.get(proxy.scheme), ssl=proxy.scheme == "https", limit=CHUNK
    )
    login = [(b"proxy-authorization", b"Basic " + base64.b64encode(f"{user}:{password}".encode()))]
    if not tunnel:
        return Connection(reader, writer, login if user else [])
    try:
        await _ask_for_tunnel(reader, writer, str(HostPattern(host, port)).encode(), login if user else [])
    except BaseException:
        writer.close()
        raise
    return Connection(reader, writer)


async def _ask_for_tunnel(
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
    target: bytes,
    headers: list[tuple[bytes, bytes]],
) -> None:
    http = h11.Connection(h11.CLIENT)
    writer.write(
        http.send(h11.Request(method="CONNECT", target=target, headers=[(b"host", target), *headers]))
    )
    try:
        http.receive_data(await reader.readuntil(b"\r\n\r\n"))
        reply = http.next_event()
    except (EOFError, asyncio.LimitOverrunError, h11.ProtocolError):
        raise OSError("your proxy gave no reply that could be read") from None
    if not isinstance(reply, h11.Response) or reply.status_code // 100 != 2:
        raise OSError(f"your proxy answered {getattr(reply, 'status_code', 'in part')}")
