"""Who may use the page: whoever has a token, by a name of ours, from our own page, and is no worker.

A token is printed once and never stored. The home keeps only its hash, so a worker finds nothing to read.
"""

import ipaddress
import os
import secrets
from collections.abc import Collection
from contextlib import suppress
from hashlib import sha256
from urllib.parse import urlsplit

import psutil

from surrogate.store.home import Home, write_whole
from surrogate.workspace.environment import MARK

# Each `serve` and `start` makes a new one. Earlier ones go on working, so a bookmark outlasts a restart.
TOKENS_KEPT = 100


def new_token(home: Home) -> str:
    token = secrets.token_urlsafe(24)
    write_whole(home.page / "tokens", "\n".join([*_hashes(home), _hash(token)][-TOKENS_KEPT:]))
    return token


def revoke_tokens(home: Home) -> None:
    (home.page / "tokens").unlink(missing_ok=True)


def is_token(home: Home, given: str) -> bool:
    return _hash(given) in _hashes(home)


def _hash(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


def _hashes(home: Home) -> list[str]:
    with suppress(FileNotFoundError):
        return (home.page / "tokens").read_text().split()
    return []


def is_our_host(header: str, names: Collection[str]) -> bool:
    """Another site's name can be pointed at this machine. A bare address cannot."""
    with suppress(ValueError):
        host = urlsplit(f"//{header}").hostname or ""
        return host in names or bool(ipaddress.ip_address(host))
    return False


def is_from_a_worker(port: int, our_port: int) -> bool:
    """Whether a night's process holds the other end. With no sandbox, it could add a hash of its own."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(MARK) not in (None, os.environ.get(MARK)):
                ends = (
                    (end.laddr.port, end.raddr and end.raddr.port) for end in process.net_connections("tcp")
                )
                if (port, our_port) in ends:
                    return True
    return False
