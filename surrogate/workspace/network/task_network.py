"""One task's network while it is open: its sockets, and what a launch needs in order to use it."""

import asyncio
import resource
import socket
import subprocess
import sys
from collections.abc import Callable, Coroutine, Mapping
from contextlib import closing, suppress

from surrogate.workspace.access import Network, NetworkEntry
from surrogate.workspace.network.namespace import NetworkNamespace
from surrogate.workspace.network.outbound import CHUNK, Connection, Outbound
from surrogate.workspace.network.proxy import Proxy

# Further connections wait, so that one task cannot use up the descriptors that the log needs.
MOST_CONNECTIONS = 128
_DESCRIPTORS = 8192


class TaskNetwork:
    """Raises OSError if it cannot be made. A launch then fails, and never runs with the network open."""

    def __init__(self, network: Network, env: Mapping[str, str], tell: Callable[[str, bool], None]) -> None:
        _allow_more_descriptors()
        self._network, self._outbound = network, Outbound(network, env)
        self._proxy, self._room = Proxy(self._outbound, tell), asyncio.Semaphore(MOST_CONNECTIONS)
        self._jobs: set[asyncio.Task[None]] = set()
        self._namespace: NetworkNamespace | None = None
        self._in_use: frozenset[int] | None = None
        if network.closed and sys.platform == "linux":
            self._namespace = NetworkNamespace([*self._outbound.machine_ports, 0])
            self._listeners = self._namespace.listeners
        else:
            self._listeners = [socket.create_server(("127.0.0.1", 0))]
            self._in_use = _listening_ports() if network.closed else None
        self.port: int = self._listeners[-1].getsockname()[1]
        for listener in self._listeners:
            listener.setblocking(False)
            self._start(self._accept(listener))

    def entry(self, env: Mapping[str, str], other_proxies: set[int]) -> NetworkEntry:
        """For a launch that would otherwise have these variables."""
        self._outbound.use_proxies_of(env)
        own = frozenset({self.port, *self._outbound.machine_ports, *self._network.own_ports})
        return NetworkEntry(
            env=_proxy_settings(self.port, env),
            enter=tuple(self._namespace.enter) if self._namespace else (),
            open_ports=own,
            closed_ports=None if self._in_use is None else (self._in_use | other_proxies) - own,
        )

    async def close(self) -> None:
        jobs = list(self._jobs)
        for job in jobs:
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)
        for listener in self._listeners:
            listener.close()
        if self._namespace:
            self._namespace.close()

    def _start(self, work: Coroutine[None, None, None]) -> None:
        self._jobs.add(job := asyncio.create_task(work))
        job.add_done_callback(self._jobs.discard)

    async def _accept(self, listener: socket.socket) -> None:
        port = listener.getsockname()[1]
        while await self._room.acquire():
            try:
                accepted, _ = await asyncio.get_running_loop().sock_accept(listener)
            except OSError:
                self._room.release()
                await asyncio.sleep(0.1)
            else:
                self._start(self._serve(accepted, port))

    async def _serve(self, accepted: socket.socket, port: int) -> None:
        try:
            with suppress(OSError):
                client = Connection(*await asyncio.open_connection(sock=accepted, limit=CHUNK))
                with closing(client.writer):
                    await (
                        self._proxy.serve(client) if port == self.port else self._proxy.relay(client, port)
                    )
        finally:
            self._room.release()


def _proxy_settings(port: int, env: Mapping[str, str]) -> dict[str, str]:
    url = f"http://127.0.0.1:{port}"
    settings = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), url)
    # The task's own servers, and the relays to this machine's, are reached directly.
    settings["no_proxy"] = "localhost,127.0.0.1,::1,0.0.0.0"
    java = " ".join(f"-D{kind}.proxyHost=127.0.0.1 -D{kind}.proxyPort={port}" for kind in ("http", "https"))
    return {
        **settings,
        **{name.upper(): value for name, value in settings.items()},
        # These outrank a proxy in npm's own settings, and Yarn reads only its own.
        **dict.fromkeys(("npm_config_proxy", "npm_config_https_proxy"), url),
        **dict.fromkeys(("YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"), url),
        **{name: f"{env.get(name, '')} {java}".strip() for name in ("MAVEN_OPTS", "GRADLE_OPTS")},
        "NODE_USE_ENV_PROXY": "1",
    }


def _listening_ports() -> frozenset[int] | None:
    """On macOS, where the loopback is shared. None if they cannot be told."""
    with suppress(OSError, subprocess.SubprocessError):
        argv = ["/usr/sbin/netstat", "-an", "-p", "tcp"]
        return ports_in(subprocess.run(argv, capture_output=True, text=True, timeout=20, check=True).stdout)
    return None


def ports_in(netstat: str) -> frozenset[int] | None:
    rows = [row for row in map(str.split, netstat.splitlines()) if row[5:6] == ["LISTEN"]]
    # Our own proxy listens, so an empty list is one that the system has kept from us.
    return frozenset(int(port) for row in rows if (port := row[3].rpartition(".")[2]).isdigit()) or None


def _allow_more_descriptors() -> None:
    """macOS allows a process 256 unless it asks."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < _DESCRIPTORS:
        with suppress(ValueError, OSError):
            wanted = _DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _DESCRIPTORS)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
