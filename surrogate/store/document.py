"""What a user wrote, as a tree of text in which every part knows its line."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from surrogate.core.errors import BadInput, Problem

MAX_BYTES = 1_000_000
MAX_PROBLEMS = 50


@dataclass(frozen=True, slots=True)
class Node:
    """Scalars stay text, so that 7:00, no and 1.10 mean what the key that holds them expects."""

    value: "str | list[Node] | dict[str, Node]"
    file: str | None = None
    line: int | None = None
    # The key that this stands under.
    name: str = ""
    quoted: bool = False
    # Bare lines under a key, which YAML joins into one.
    joined: bool = False

    @property
    def blank(self) -> bool:
        return not self.quoted and self.value in ("", "~", "null", "Null", "NULL")

    @property
    def items(self) -> "list[Node]":
        """One value stands for a list of one."""
        if isinstance(self.value, list):
            return [replace(item, name=self.name) for item in self.value if item.value != "" or item.quoted]
        return [] if self.blank else [self]

    def get(self, key: str) -> "Node | None":
        pairs = self.value.items() if isinstance(self.value, dict) else ()
        return next((node for name, node in pairs if name.lower() == key), None)

    def at(self, *steps: str | int) -> "Node":
        """The part that the keys and indexes lead to, or the nearest one that was written."""
        node = self
        for step in steps:
            inner = node.get(step) if isinstance(step, str) else next(iter(node.items[step:]), None)
            if inner is None:
                break
            node = inner
        return node

    def problem(self, what: str, fix: str) -> Problem:
        return Problem(what, fix, self.file, self.line)

    def wrong(self, what: str, fix: str) -> BadInput:
        return BadInput(self.problem(what, fix))


class Problems:
    """Gathers mistakes, so that the user hears of them all at once."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    def add(self, *problems: Problem) -> None:
        self.found += problems
        if len(self.found) >= MAX_PROBLEMS:
            self.settle()

    @contextmanager
    def gathered(self) -> Iterator[None]:
        try:
            yield
        except BadInput as error:
            self.add(*error.problems)

    def settle(self) -> None:
        if self.found:
            in_order = sorted(dict.fromkeys(self.found), key=lambda p: (p.file or "", p.line or 0))
            raise BadInput(*in_order[:MAX_PROBLEMS]) from None


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return as_text(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        what = f"cannot be read: {error.strerror}"
        raise BadInput(Problem(what, "give the path of a file that you can read", str(path))) from None


def as_text(data: bytes, file: str) -> str:
    if len(data) > MAX_BYTES:
        raise BadInput(
            Problem(f"the file is larger than {MAX_BYTES:,} bytes", "shorten or split it", file, 1)
        )
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        what = "this is a binary file, or text in another encoding than UTF-8"
        raise BadInput(Problem(what, "save it as UTF-8 text", file, line)) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BadInput(Problem("this is a binary file, or UTF-16 text", "save it as UTF-8 text", file, line))
    # Text pasted from a page brings no-break spaces, which a shell would take for part of a word.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ")
