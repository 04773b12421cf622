"""What a sandboxed process may see and change, whatever enforces it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Access = Literal["hidden", "readable", "writable"]


@dataclass(frozen=True, kw_only=True)
class Network:
    """What a task may reach, as patterns of `core.hosts`. Launches with an equal value share one network."""

    task: str
    allowed: tuple[str, ...] = ()
    agent_hosts: tuple[str, ...] = ()
    own_ports: range = range(0)
    # False leaves the machine's network open, and uses the proxy only to learn which hosts are asked for.
    closed: bool = True


@dataclass(frozen=True, kw_only=True)
class NetworkEntry:
    """How one launch gets into its task's network."""

    env: Mapping[str, str]
    # On Linux, the command that joins the namespace.
    enter: tuple[str, ...]
    # On macOS, the ports of the shared loopback that it may and may not reach. None closes all others.
    open_ports: frozenset[int]
    closed_ports: frozenset[int] | None


@dataclass(frozen=True, kw_only=True)
class Sandbox:
    """The rule on the deepest path wins; a path under no rule is read-only.

    Of two rules on one path, `writable` beats `readable`, which beats `hidden`.
    """

    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    temp: Path
    # A writable HOME in place of the user's.
    home: Path | None = None
    # None is the machine's own.
    network: Network | None = None


class Rules:
    """A sandbox's rules on real paths, as the disk stands now.

    Paths are strings here: this runs before every git call, and pathlib is several times slower.
    """

    def __init__(self, sandbox: Sandbox, always_hidden: Iterable[str]) -> None:
        self._open = [
            os.path.abspath(path) for path in filter(None, (*sandbox.writable, sandbox.temp, sandbox.home))
        ]
        self._followed: dict[str, str] = {}
        self.links: dict[str, str] = {}
        found: dict[str, Access] = {}
        groups: list[tuple[Access, Iterable[str | Path]]] = [
            ("hidden", (*always_hidden, *sandbox.hidden)),
            ("readable", sandbox.readable),
            ("writable", self._open),
        ]
        for access, paths in groups:
            for path in paths:
                if os.path.exists(path) and (real := self._follow(os.path.abspath(path))) not in ("", "/"):
                    found[real] = access
        self.paths = dict(sorted(found.items()))

    def at(self, path: str) -> Access | None:
        while path and path not in self.paths:
            path = path.rpartition("/")[0]
        return self.paths.get(path)

    def _follow(self, path: str) -> str:
        """The real path, noting each link on the way; empty if a worker could have planted one."""
        if path not in self._followed:
            self._followed[path] = self._step(*os.path.split(path))
        return self._followed[path]

    def _step(self, parent: str, name: str) -> str:
        if not name:
            return "/"
        if not (folder := self._follow(parent)):
            return ""
        path = os.path.normpath(os.path.join(folder, name))
        if not os.path.islink(path):
            return path
        if any(path.startswith(os.path.realpath(root) + "/") for root in self._open):
            return ""
        self.links[path] = os.readlink(path)
        return self._follow(os.path.join(folder, self.links[path]).rstrip("/") or "/")
