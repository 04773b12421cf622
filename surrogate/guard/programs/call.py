"""One program as a command would start it, and the register of handlers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from surrogate.guard.patterns import has_option
from surrogate.guard.verdict import UNKNOWN, Denied

if TYPE_CHECKING:
    from surrogate.guard.shell.walk import Shell


class Options:
    """Arguments as getopt reads them. `valued` names the options that take a value."""

    def __init__(self, args: Sequence[str], valued: str = "", *, stop: bool = False) -> None:
        self.given: list[tuple[str, str]] = []
        self.words: list[str] = []
        self.after_dashes: list[str] | None = None
        takes, rest = valued.split(), list(reversed(args))
        while rest:
            arg = rest.pop()
            if arg == "--":
                self.after_dashes = rest[::-1]
                break
            if arg[:1] != "-" or arg == "-":
                self.words.append(arg)
                if stop:
                    break
            elif arg.startswith("--") or arg.partition("=")[0] in takes:
                name, equals, value = arg.partition("=")
                self.given.append((name, rest.pop() if name in takes and not equals and rest else value))
            else:
                self._cluster(arg, takes, rest)
        self.words += reversed(rest)

    def _cluster(self, arg: str, takes: list[str], rest: list[str]) -> None:
        for place, letter in enumerate(arg[1:], 2):
            if f"-{letter}" in takes:
                self.given.append((f"-{letter}", arg[place:] or (rest.pop() if rest else "")))
                return
            self.given.append((f"-{letter}", ""))

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.given if name in wanted]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def value(self, names: str, default: str = "") -> str:
        return [default, *self.values(names)][-1]


@dataclass
class Call:
    shell: "Shell"
    path: str  # as written
    args: list[str]
    stdin: str | None  # None: nothing is piped in
    name: str = ""

    def options(self, valued: str = "", *, stop: bool = False) -> Options:
        return Options(self.args, valued, stop=stop)

    def has(self, *options: str) -> bool:
        return has_option(self.args, *options)

    def rehearses(self, *options: str) -> bool:
        """Whether it only shows its help or, by one of these options, what it would do."""
        undone = self.has("--dry-run=none", "--dry-run=false", "--no-dry-run")
        return self.args[-1:] in (["--help"], ["-h"]) or (self.has(*options) and not undone)

    def run(self, argv: Sequence[str], folder: str = "") -> str:
        """Start another program, as a wrapper does."""
        with self.shell.apart():
            if folder:
                self.shell.enter(folder)
            return self.shell.run(argv, self.stdin)

    def script(self, text: str) -> str:
        with self.shell.apart():
            return self.shell.script(text, self.stdin)

    def crosses(self, line: str, how: str) -> Denied:
        shown = [arg if len(arg) <= 40 else "…" for arg in self.args[:5]]
        return Denied(line, f"`{' '.join([self.name, *shown])}` {how}")

    @property
    def input_text(self) -> str:
        """What is piped in, with the text of a file that was given by `<`."""
        text = self.stdin or ""
        return self.shell.read(text[1:]) if self.reads_file else text

    @property
    def reads_file(self) -> bool:
        text = self.stdin or ""
        return len(text) > 1 and text[0] == UNKNOWN and UNKNOWN not in text[1:] and "\n" not in text


# A handler raises Denied, or gives the program's output. None: unknown, and the rule tables still apply.
Handler = Callable[[Call], str | None]
HANDLERS: dict[str, Handler] = {}


def handles(*programs: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        for program in " ".join(programs).split():
            assert program not in HANDLERS, program
            HANDLERS[program] = handler
        return handler

    return register
