"""Single keys and typed lines from the user's terminal."""

import contextlib
import os
import select
import sys
import termios
from collections.abc import Iterator

import click
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from surrogate.core.night.state import Decision
from surrogate.morning.replies import UserReply, typed_reply

CTRL_C, CTRL_D, ESCAPE = b"\x03", b"\x04", b"\x1b"
_LOCAL_MODES, _CONTROL_CHARACTERS = 3, 6


def is_attended() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def show(card: list[str]) -> None:
    console = Console(highlight=False)
    console.print(Text("\n" + card[0], style="bold"))
    for line in card[1:]:
        text = Text(line.lstrip(), style="cyan" if line.startswith("  │") else "")
        text.highlight_regex(r"^(Leaning|Answered):.*", "bold")
        console.print(Padding.indent(text, len(line) - len(line.lstrip())))


def ask_for_reply(decision: Decision) -> UserReply | None:
    """One typed line, in which numbers name options. An empty one decides nothing."""
    options = decision.question.options
    numbers = "option numbers" if decision.question.multiple else "an option's number"
    text = read_line(f"Your answer ({f'{numbers}, or ' if options else ''}your own words; empty to leave it)")
    return typed_reply(decision, text)


def read_line(prompt: str) -> str:
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401 - importing it gives `input` line editing
    try:
        return input(f"{prompt}: ").strip()
    except EOFError:
        raise click.Abort from None


class Keyboard:
    """While it is open, Ctrl-C is a key like any other, so it cannot cut a write short."""

    def __enter__(self) -> "Keyboard":
        self._fd = sys.stdin.fileno()
        self._lines = termios.tcgetattr(self._fd)
        self._keys = termios.tcgetattr(self._fd)
        self._keys[_LOCAL_MODES] &= ~(termios.ICANON | termios.ECHO | termios.ISIG)
        self._keys[_CONTROL_CHARACTERS][termios.VMIN] = 1
        self._keys[_CONTROL_CHARACTERS][termios.VTIME] = 0
        termios.tcsetattr(self._fd, termios.TCSANOW, self._keys)
        return self

    def __exit__(self, *error: object) -> None:
        termios.tcsetattr(self._fd, termios.TCSANOW, self._lines)

    @contextlib.contextmanager
    def typing(self) -> Iterator[None]:
        termios.tcsetattr(self._fd, termios.TCSANOW, self._lines)
        try:
            yield
        finally:
            termios.tcsetattr(self._fd, termios.TCSANOW, self._keys)

    def key(self) -> str:
        while (byte := os.read(self._fd, 1)) == ESCAPE:
            self._skip_sequence()
        if byte in (CTRL_C, CTRL_D, b""):
            raise KeyboardInterrupt
        return byte.decode("ascii", "replace").lower()

    def _skip_sequence(self) -> None:
        """Delete sends `ESC [ 3 ~`, whose 3 must not pick an option."""
        opening = self._next_byte()
        if opening in (b"[", b"O"):
            while b"" < self._next_byte() < b"@":
                pass

    def _next_byte(self) -> bytes:
        return os.read(self._fd, 1) if select.select([self._fd], [], [], 0.1)[0] else b""
