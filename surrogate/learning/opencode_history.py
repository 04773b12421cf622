"""OpenCode's conversations, which it keeps in one SQLite database, as rows for `dialects`."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from surrogate.learning.dialects import Row, Setting

_SESSIONS = """
    SELECT id, directory, parent_id, permission,
        (SELECT max(time_updated) FROM part WHERE session_id = session.id)
    FROM session ORDER BY time_updated DESC
"""
# A part is rewritten in place, as when its question is answered. What other tools printed is not loaded.
_PARTS = """
    SELECT part.data, message.data FROM part JOIN message ON message.id = part.message_id
    WHERE part.session_id = ? AND part.time_updated > ? AND CASE
        WHEN json_valid(part.data)
        THEN json_extract(part.data, '$.type') = 'text' OR json_extract(part.data, '$.tool') = 'question'
        ELSE 1
    END
    ORDER BY message.time_created, message.id, part.id
"""


class OpenCodeSession(NamedTuple):
    id: str
    setting: Setting
    # When its last part was written, in milliseconds.
    updated: int


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Read-only, and safe while OpenCode runs."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
        yield database


def sessions(database: sqlite3.Connection) -> list[OpenCodeSession]:
    """The newest first. A subagent's has a parent, and `opencode run` forbids its own to ask questions."""
    return [
        OpenCodeSession(name, Setting(folder, bool(parent) or '"question"' in (rules or "")), updated or 0)
        for name, folder, parent, rules, updated in database.execute(_SESSIONS)
    ]


def parts(database: sqlite3.Connection, session: str, since: int) -> Iterator[tuple[str, str]]:
    """Each part that may hold the user's words or a question, and its message, both as JSON."""
    return database.execute(_PARTS, [session, since])


def row_of(part: str, message: str) -> Row:
    return {**json.loads(part), "message": json.loads(message)}
