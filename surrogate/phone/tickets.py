"""Which holds a button or a sent message stands for.

A button's ticket is a random token that works for one hold, and so once. Only its hash is kept.
"""

import secrets
import time
from contextlib import suppress
from pathlib import Path

from surrogate.phone.channels import key_of
from surrogate.store.home import Home, write_whole

KEPT_SECONDS = 60 * 86400


def new_ticket(home: Home, *hold_ids: str) -> str:
    ticket = secrets.token_urlsafe(16)
    keep(home, ticket, *hold_ids)
    return ticket


def keep(home: Home, ticket: str | tuple[str, str], *hold_ids: str) -> None:
    """A pair is a channel's key and a message's id there. No button can pass for one."""
    write_whole(_file(home, ticket), " ".join(hold_ids))


def holds_of(home: Home, ticket: str | tuple[str, str]) -> list[str]:
    with suppress(FileNotFoundError):
        return _file(home, ticket).read_text().split()
    return []


def use_up(home: Home, ticket: str) -> None:
    _file(home, ticket).unlink(missing_ok=True)


def forget_old(home: Home) -> None:
    for path in (home.phone / "tickets").glob("*"):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                path.unlink()


def _file(home: Home, ticket: str | tuple[str, str]) -> Path:
    return home.phone / "tickets" / key_of(ticket)
