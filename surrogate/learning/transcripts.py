"""Streaming the user's past conversations for what they typed or chose."""

import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from surrogate.agents.claude import user as claude_user
from surrogate.agents.opencode import user as opencode_user
from surrogate.core.language.sentences import asks
from surrogate.core.question import Question
from surrogate.core.secrets import mask, secrets_in
from surrogate.core.text import head, printable, tail
from surrogate.learning import opencode_history
from surrogate.learning.dialects import (
    AgentSaid,
    Chose,
    Item,
    Row,
    Setting,
    Typed,
    claude_items,
    codex_items,
    opencode_items,
)
from surrogate.learning.signals import Signal, choices, why_it_teaches_nothing
from surrogate.store.home import Home

# Longer lines hold images or tool results, and parsing one would take several times its size.
LONGEST_LINE = 4_000_000
LONGEST_MESSAGE = 1000
MOST_A_RUN = 2000
# In every brief. A worker that runs in the user's own setup, as under Orca, is known by it.
BRIEF_MARK = "A surrogate rules on your questions"

_NOT_TYPED = ("<", "[Request interrupted", "Caveat:", "This session is being continued", "Base directory for")
# Blocks that the agent's program adds, and code or output that the user pasted.
_INSERTED = re.compile(r"<([a-z]+[-_][a-z_-]+)[^<>]{0,200}>.*?(?:</\1>|\Z)|```.*?(?:```|\Z)", re.DOTALL)
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

Dialect = Callable[[Row, dict[str, str]], Iterator[Item]]


@dataclass(kw_only=True)
class Bookmark:
    """How far a file was read, and what the rows after that depend on."""

    # In bytes, or for a conversation in a database the time of its last change.
    offset: int = 0
    folder: str | None = None
    unattended: bool = False
    # Our own worker's conversation.
    ours: bool = False
    # The question that the agent's last words ended in.
    asked: str = ""


@dataclass(kw_only=True)
class History:
    signals: dict[str, Signal] = field(default_factory=dict)
    bookmarks: dict[str, Bookmark] = field(default_factory=dict)
    files: int = 0
    size: int = 0
    damaged: int = 0
    too_long: int = 0
    unreadable: int = 0

    @property
    def is_full(self) -> bool:
        return len(self.signals) >= MOST_A_RUN


def sources() -> dict[Path, tuple[str, Dialect]]:
    """Where each agent keeps its conversations. A subagent's lie deeper than Claude Code's pattern."""
    codex = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
    return {
        claude_user.folder() / "projects": ("*/*.jsonl", claude_items),
        codex / "sessions": ("**/*.jsonl", codex_items),
        codex / "archived_sessions": ("**/*.jsonl", codex_items),
    }


def conversations() -> list[tuple[Path, Dialect]]:
    return [
        (path, dialect)
        for folder, (pattern, dialect) in sources().items()
        for path in folder.glob(pattern)
        if path.is_file()
    ]


def places() -> list[str]:
    return [*map(str, sources()), str(opencode_user.database())]


def count_conversations() -> int:
    count = len(conversations())
    # Reading reports a database that cannot be opened.
    with suppress(sqlite3.Error), opencode_history.opened(opencode_user.database()) as database:
        count += len(opencode_history.sessions(database))
    return count


def read_history(home: Home, bookmarks: Mapping[str, Bookmark], *, typed: bool) -> History:
    """What is new since the bookmarks, from the newest file back. With `typed` off, only picked options."""
    history, secrets = History(), secrets_in(os.environ.items())
    for path, dialect in sorted(conversations(), key=lambda pair: -pair[0].stat().st_mtime):
        name, size = printable(str(path)), path.stat().st_size
        old = bookmarks.get(name, Bookmark())
        bookmark = history.bookmarks[name] = replace(old) if old.offset <= size else Bookmark()
        if bookmark.offset < size and not bookmark.ours and not history.is_full:
            try:
                with path.open("rb") as file:
                    _TranscriptReader(home, history, bookmark, printable(path.stem), secrets, typed).read(
                        file, dialect
                    )
            except OSError:
                history.unreadable += 1
    if not (path := opencode_user.database()).exists():
        return history
    try:
        with opencode_history.opened(path) as database:
            for session in opencode_history.sessions(database):
                name = printable(f"{path}#{session.id}")
                bookmark = history.bookmarks[name] = replace(bookmarks.get(name, Bookmark()))
                if bookmark.offset < session.updated and not bookmark.ours and not history.is_full:
                    reader = _TranscriptReader(home, history, bookmark, session.id, secrets, typed)
                    reader.read_session(database, session)
    except sqlite3.Error:
        history.unreadable += 1
    return history


@dataclass
class _TranscriptReader:
    home: Home
    history: History
    bookmark: Bookmark
    conversation: str
    secrets: set[str]
    typed: bool

    def read(self, file: BinaryIO, dialect: Dialect) -> None:
        history, bookmark = self.history, self.bookmark
        start, calls = file.seek(bookmark.offset), dict[str, str]()
        while not (history.is_full or bookmark.ours) and (line := file.readline(LONGEST_LINE)):
            if len(line) == LONGEST_LINE and not line.endswith(b"\n"):
                history.too_long += 1
                while line and not line.endswith(b"\n"):
                    line = file.readline(LONGEST_LINE)
            elif line.strip():
                try:
                    for item in dialect(json.loads(line), calls):
                        self._take(item)
                except _DAMAGE:
                    history.damaged += 1
                    if not line.endswith(b"\n"):
                        # The agent may still be writing it.
                        break
            bookmark.offset = file.tell()
        bookmark.asked = self._context(bookmark.asked)
        history.files += 1
        history.size += bookmark.offset - start

    def read_session(self, database: sqlite3.Connection, session: opencode_history.OpenCodeSession) -> None:
        """Always to its end, since its parts are not in the order of the time that the bookmark keeps."""
        history, bookmark = self.history, self.bookmark
        self._take(session.setting)
        for part, message in opencode_history.parts(database, session.id, bookmark.offset):
            history.size += len(part)
            try:
                for item in opencode_items(opencode_history.row_of(part, message)):
                    self._take(item)
            except _DAMAGE:
                history.damaged += 1
        bookmark.offset, bookmark.asked = session.updated, self._context(bookmark.asked)
        history.files += 1

    def _take(self, item: Item) -> None:
        bookmark = self.bookmark
        match item:
            case Setting(folder, unattended):
                bookmark.unattended = unattended
                if folder and not bookmark.folder:
                    bookmark.ours = Path(folder).is_relative_to(self.home.root)
                    bookmark.folder = printable(folder)
            case AgentSaid(text) if text.strip():
                bookmark.asked = text[-4 * LONGEST_MESSAGE :] if asks(text) else ""
            case Typed(_, text) if BRIEF_MARK in text:
                bookmark.ours = True
            case Typed() | Chose() if bookmark.unattended or bookmark.ours:
                pass
            case Typed(mark, text) if self.typed and text.strip():
                asked, bookmark.asked = self._context(bookmark.asked), ""
                words = self._clean(_INSERTED.sub("", text[: 20 * LONGEST_MESSAGE]))
                if words and not text.lstrip().startswith(_NOT_TYPED):
                    question = Question(text=asked, form="prose") if asked else None
                    self._keep(
                        mark, Signal(id="", kind="typed", occasion="", answer=words, question=question)
                    )
            case Chose(mark, question, answer):
                options = tuple(map(self._clean, question.options[:20]))
                question = replace(question, text=self._clean(question.text), options=options)
                picked = tuple(map(self._clean, choices(answer)[:20]))
                said = picked[0] if len(picked) == 1 else picked
                self._keep(mark, Signal(id="", kind="chose", occasion="", answer=said, question=question))

    def _keep(self, mark: str, signal: Signal) -> None:
        if not why_it_teaches_nothing(signal):
            name = sha256(ascii((mark or self.conversation, signal)).encode()).hexdigest()[:12]
            occasion, project = f"conversation {self.conversation[-8:]}", _project(self.bookmark.folder)
            self.history.signals[name] = replace(signal, id=name, occasion=occasion, project=project)

    def _clean(self, text: str) -> str:
        # Masked before it is cut, as half a secret would not be recognised.
        return head(printable(mask(text[: 20 * LONGEST_MESSAGE], self.secrets)).strip(), LONGEST_MESSAGE)

    def _context(self, text: str) -> str:
        return tail(printable(mask(text, self.secrets)).strip(), LONGEST_MESSAGE // 2)


def _project(folder: str | None) -> str | None:
    """The repository that the folder is in, if it is still there."""
    places = (Path(folder), *Path(folder).parents) if folder else ()
    return next((os.path.realpath(place) for place in places if os.path.exists(place / ".git")), None)
