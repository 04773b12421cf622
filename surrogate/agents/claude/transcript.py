"""Claude Code's transcripts: where a conversation stands, and copies that end earlier.

The format is Claude Code's own, which is one reason why its version is pinned.
"""

import json
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from surrogate.agents.claude.user import as_object


@dataclass(frozen=True)
class TranscriptState:
    # The permission mode in which a call was deferred, if one still waits.
    deferred_in: str | None = None


def before_call(session: str, call: str) -> str:
    return f"{session}/before/{call}"


def after_message(session: str, message: str) -> str:
    return f"{session}/after/{message}"


def standing(folder: Path, session: str) -> TranscriptState | None:
    """None if there is nothing to resume."""
    begun = False
    deferred: dict[str, Any] = {}
    for row in _rows(_find(folder, session)):
        begun = begun or row.get("type") == "user"
        attachment = as_object(row.get("attachment"))
        if attachment.get("type") == "hook_deferred_tool":
            deferred = attachment
        elif any(block.get("tool_use_id") == deferred.get("toolUseID", "") for block in _blocks(row)):
            deferred = {}
    return TranscriptState(deferred.get("permissionMode", "default") if deferred else None) if begun else None


def fork(folder: Path, cursor: str, into: Path) -> str | None:
    """The id of a copy that ends at the cursor, if that can be found. A bare session id copies it all."""
    session, _, rest = cursor.partition("/")
    side, _, mark = rest.partition("/")
    if (source := _find(folder, session)) is None:
        return None
    copy, lines = str(uuid.uuid4()), []
    for row in _rows(source):
        if side == "before" and any(block.get("id") == mark for block in _blocks(row)):
            break
        lines.append(json.dumps(row | {"sessionId": copy}) + "\n")
        if side == "after" and row["uuid"] == mark:
            break
    else:
        if mark:
            return None
    target = into / source.parent.name / f"{copy}.jsonl"
    if not _is_inside(target, into):
        return None
    target.parent.mkdir(exist_ok=True)
    with target.open("x", encoding="utf-8") as file:
        file.writelines(lines)
    return copy


def _find(folder: Path, session: str) -> Path | None:
    paths = (path for path in folder.glob("*/*.jsonl") if path.stem == session and path.is_file())
    return next((path for path in paths if _is_inside(path, folder)), None)


def _is_inside(path: Path, folder: Path) -> bool:
    """A worker can write in the folder, so a link that leads out of it is not followed."""
    return path.resolve().is_relative_to(folder.parent.resolve() / folder.name)


def _rows(path: Path | None) -> Iterator[dict[str, Any]]:
    """The conversation itself, without the bookkeeping between its rows or a row that a crash tore."""
    if path is None:
        return
    with path.open("rb") as file:
        for line in file:
            try:
                row = as_object(json.loads(line))
            except ValueError:
                continue
            if "uuid" in row:
                yield row


def _blocks(row: dict[str, Any]) -> list[dict[str, Any]]:
    content = as_object(row.get("message")).get("content")
    return [*map(as_object, content)] if isinstance(content, list) else []
