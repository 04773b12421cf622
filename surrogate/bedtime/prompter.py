"""Talking with a tired user. Where nobody is there to ask, nothing prompts."""

import asyncio
import os
import re
import signal
import sys
import termios
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TypeVar

import click
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from surrogate.core.text import folded, printable
from surrogate.workspace.launcher import Launcher

T = TypeVar("T")
Step = Callable[[Launcher], Awaitable[object]]

_MARGIN = re.compile(r"^ *(?:- |\d+\. )?")
_SPELLED_OUT = {
    "yes": "y",
    "no": "n",
    "edit": "e",
    "explore": "e",
    "wait": "w",
    "是": "y",
    "好": "y",
    "否": "n",
    "不": "n",
}


def launched(work: Callable[[Launcher], Awaitable[T]]) -> T:
    """Each step has an event loop of its own, since inside one Ctrl-C would not end a prompt."""

    async def run() -> T:
        async with Launcher() as launcher:
            return await work(launcher)

    return asyncio.run(run())


def on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _has_keyboard() -> bool:
    """A background job that touched the terminal would be stopped."""
    with suppress(OSError):
        return on_terminal() and os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return on_terminal()


def numbers_in(text: str, highest: int) -> list[int] | None:
    """`1, 3-5` as its numbers. None for anything else, and for a number that is not on offer."""
    found: list[int] = []
    for part in re.split(r"[\s,、]+", folded(text).strip(" .")):
        if not (span := re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", part)):
            return None
        first, last = int(span[1]), int(span[2] or span[1])
        if not 1 <= first <= last <= highest:
            return None
        found += range(first, last + 1)
    return list(dict.fromkeys(found))


class Prompter:
    def __init__(self, attended: bool) -> None:
        self.attended = attended
        self._console = Console(highlight=False)

    def say(self, text: str = "", style: str = "") -> None:
        """A long line wraps under its own indentation."""
        for line in printable(text).split("\n"):
            hanging = len(line) - len(_MARGIN.sub("", line))
            whole = not sys.stdout.isatty() or not line[hanging:]
            room = max(20, self._console.width - hanging)
            rows = [Text(line[hanging:])] if whole else Text(line[hanging:]).wrap(self._console, room)
            for number, row in enumerate(rows):
                margin = " " * hanging if number else line[:hanging]
                self._console.print(Text(margin + row.plain.rstrip(), style), soft_wrap=True)

    def heading(self, text: str) -> None:
        self.say(f"\n{text}", "bold")

    def ask(self, prompt: str) -> str:
        assert self.attended
        with suppress(ImportError):
            import readline  # noqa: F401 - importing it gives `input` line editing
        # readline overlooks a Ctrl-C that comes just as the prompt is drawn, until another signal wakes it.
        before = signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
        try:
            return input(printable(f"{prompt} ")).strip().encode(errors="replace").decode()
        except EOFError:
            raise click.Abort from None
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, before)

    def choose(self, question: str, keys: str, default: str | None = None, *, unlisted: str = "") -> str:
        """One of the letters, shown or `unlisted`. With no default, Enter alone chooses nothing."""
        shown = "/".join(key.upper() if key == default else key for key in keys)
        while True:
            said = folded(self.ask(f"{question} [{shown}]")) or default or ""
            if (key := _SPELLED_OUT.get(said, said)) in tuple(keys + unlisted):
                return key
            self.say(f"Type {' or '.join(keys)}.")

    def confirm(self, question: str, *, default: bool) -> bool:
        return self.choose(question, "yn", "y" if default else "n") == "y"

    def wait_for(self, steps: Mapping[str, Step]) -> list[str]:
        """Run slow steps together. Gives the labels of those that the user skipped."""
        return launched(lambda launcher: self._run(steps, launcher)) if steps else []

    async def _run(self, steps: Mapping[str, Step], launcher: Launcher) -> list[str]:
        running: dict[asyncio.Future[object], str] = {
            asyncio.ensure_future(step(launcher)): label for label, step in steps.items()
        }
        skip: asyncio.Future[object] = asyncio.get_running_loop().create_future()
        try:
            with self._progress(running), self._enter_sets(skip):
                while running and not skip.done():
                    done, _ = await asyncio.wait([*running, skip], return_when=asyncio.FIRST_COMPLETED)
                    for step in done - {skip}:
                        del running[step]
                        step.result()
        finally:
            for step in running:
                step.cancel()
            await asyncio.gather(*running, return_exceptions=True)
        return list(running.values())

    @contextmanager
    def _progress(self, running: Mapping["asyncio.Future[object]", str]) -> Iterator[None]:
        if not self._console.is_terminal:
            for label in running.values():
                click.echo(f"{label}...", err=True)
            yield
            return
        hint = TextColumn("Enter skips" if _has_keyboard() else "", style="dim")
        columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn(), hint)
        with Progress(*columns, console=self._console, transient=True) as progress:
            for step, label in running.items():
                row = progress.add_task(label)
                step.add_done_callback(lambda _, row=row: progress.remove_task(row))  # type: ignore[misc]
            yield

    @contextmanager
    def _enter_sets(self, skip: "asyncio.Future[object]") -> Iterator[None]:
        if not _has_keyboard():
            yield
            return
        loop, keyboard = asyncio.get_running_loop(), sys.stdin.fileno()

        def pressed() -> None:
            os.read(keyboard, 4096)
            loop.remove_reader(keyboard)
            skip.set_result(None)

        modes = termios.tcgetattr(keyboard)
        termios.tcsetattr(keyboard, termios.TCSAFLUSH, [*modes[:3], modes[3] & ~termios.ECHO, *modes[4:]])
        loop.add_reader(keyboard, pressed)
        try:
            yield
        finally:
            loop.remove_reader(keyboard)
            # Flushed, so that what was typed in impatience answers no later question.
            with suppress(termios.error):
                termios.tcsetattr(keyboard, termios.TCSAFLUSH, modes)
