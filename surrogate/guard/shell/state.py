"""What a shell would know at one point of a command: where it is, and its variables."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from surrogate.guard.disk import Disk
from surrogate.guard.verdict import UNKNOWN, Denied, Unclear, too_much

MAX_STEPS = 20_000
MAX_NESTING = 100
MAX_PATH = 4096
CPU_SECONDS = 5

_NUMBERS = ("$", "!", "?", "#", "RANDOM", "BASHPID", "SECONDS", "UID", "LINENO", "EPOCHSECONDS")


class State:
    def __init__(self, disk: Disk, cwd: str) -> None:
        self.disk = disk
        # The first folder is the likely one. The others are where a failed or skipped `cd` leaves us.
        self.folders: tuple[str, ...] = (os.path.realpath(cwd),)
        self.variables = {
            **dict.fromkeys(_NUMBERS, "1"),
            "PPID": "$PPID",
            "USER": "user",
            "SHELL": "/bin/sh",
            "HOME": disk.user_home,
            "TMPDIR": disk.temp,
            "SURROGATE_HOME": disk.home,
            **disk.policy.env,
        }
        self.branches: dict[str, str] = {}  # what the command has checked out, by repository
        self.trusting = False
        self.discards = False  # it throws away edits of the worker's own
        self._vacated: set[str] = set()
        self._moved_away: set[tuple[str, str]] = set()
        self._steps = self._nesting = 0
        self._deadline = time.thread_time() + CPU_SECONDS

    def lookup(self, name: str) -> str:
        return self.folders[0] if name == "PWD" else self.variables.get(name, UNKNOWN)

    def step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise too_much("too long to check")
        self.check_time()

    def check_time(self) -> None:
        if time.thread_time() > self._deadline:
            raise too_much("too slow to check")

    @contextmanager
    def trust(self) -> Iterator[None]:
        """Within a project's own script or a program's text, what is unclear is let pass."""
        before, self.trusting = self.trusting, True
        try:
            with suppress(Unclear):
                yield
        finally:
            self.trusting = before

    @contextmanager
    def deeper(self) -> Iterator[None]:
        self.step()
        if self._nesting >= MAX_NESTING:
            raise too_much("nested too deep")
        self._nesting += 1
        try:
            yield
        finally:
            self._nesting -= 1

    @contextmanager
    def apart(self, variables: dict[str, str] | None = None) -> Iterator[None]:
        """A child process: its `cd` and its variables end with it."""
        saved = self.folders, self.variables
        self.variables = self.variables | (variables or {})
        try:
            yield
        finally:
            self.folders, self.variables = saved

    @contextmanager
    def perhaps(self) -> Iterator[None]:
        """Code that may not run: afterwards either state is possible."""
        folders, before = self.folders, dict(self.variables)
        yield
        self.may_be_in(folders)
        for name, held in before.items():
            if held and self.variables.get(name) != held and not self._is_spare(held):
                self.variables[name] = held  # of two values, the one that could do harm counts

    def _is_spare(self, word: str) -> bool:
        try:
            self.delete(word)
        except (Denied, ValueError):
            return False
        return True

    def may_be_in(self, folders: tuple[str, ...]) -> None:
        self.folders = tuple(dict.fromkeys(self.folders + folders))
        if len(self.folders) > 16:
            self.folders = (UNKNOWN,)

    def enter(self, folder: str) -> None:
        self.variables["OLDPWD"] = self.folders[0]
        paths = self.absolute(folder)
        known = (path if path[0] == UNKNOWN else self.disk.real(path.replace(UNKNOWN, "*")) for path in paths)
        self.folders = tuple(dict.fromkeys(known))

    def absolute(self, word: str) -> list[str]:
        if word.startswith(("/", UNKNOWN)):
            return [word]
        return [os.path.join(folder, word) for folder in self.folders]

    def paths(self, word: str, line: str, *, follow: bool = True) -> Iterator[str]:
        """The real paths that a word may name. If that cannot be told, `line` may be crossed."""
        for path in self.absolute(word):
            if path[0] == UNKNOWN:
                raise Unclear(line, f"The guard cannot tell which file `{word}` is")
            if len(path) > MAX_PATH:
                raise too_much(f"about a path longer than {MAX_PATH} characters")
            guess = path.replace(UNKNOWN, "_" if self.trusting else "*")
            for found in self.disk.expand(guess, follow=follow):
                self.step()
                yield found

    def read(self, word: str) -> str:
        path = self.absolute(word)[0]
        return "" if UNKNOWN in path else self.disk.read(self.disk.real(path))

    def written(self, word: str) -> str | None:
        """The text that this very command has put in a file."""
        path = self.absolute(word)[0]
        return self.disk.texts.get(self.disk.real(path)) if self.disk.texts and UNKNOWN not in path else None

    def pipe_holding(self, text: str) -> str:
        name = f"/dev/fd/{100 + len(self.disk.texts)}"
        self.disk.texts[name] = text
        return name

    def is_folder(self, word: str) -> bool:
        path = os.path.normpath(self.absolute(word)[0])
        return path in self.disk.made or os.path.isdir(path)

    def write(self, word: str, text: str | None = None, *, follow: bool = True) -> None:
        """Check a write. With `text`, the file is replaced by it, and to empty a file is to delete it."""
        for path in self.paths(word, "outside", follow=follow):
            self.disk.check_write(path)
            if text is None or path.startswith("/dev/"):
                continue
            self.disk.texts[path] = text
            if not text.strip() and os.path.isfile(path) and os.path.getsize(path):
                self.disk.check_delete(path)

    def delete(self, word: str) -> None:
        for path in self.paths(word, "delete", follow=False) if word else ():
            self.disk.check_delete(path)

    def move(self, source: str, target: str) -> None:
        """A rename within the tree is no deletion. A move out of it is, unless the command moves it back."""
        disk = self.disk
        for old in list(self.paths(source, "delete", follow=False)):
            disk.check_write(old)
            for new in list(self.paths(target, "outside", follow=False)):
                disk.check_write(new)
                if (new, old) in self._moved_away:
                    self._moved_away.remove((new, old))
                elif disk.zone(old) != "tree" or old == disk.tree or not disk.is_users(old):
                    disk.check_delete(old)
                elif disk.zone(new) == "tree" and not disk.ignored(new):
                    if {
                        disk.relative(old),
                        disk.relative(new),
                    } <= disk.policy.tracked and new not in self._vacated:
                        disk.check_delete(new)  # one of the user's files over another
                    self._vacated.add(old)
                    disk.renamed.add(new)
                elif not self._is_spare(old):
                    self._moved_away.add((old, new))

    def finish(self) -> None:
        for path, _ in self._moved_away:
            what = f"Moving {self.disk.relative(path)} out of the project's files deletes it"
            raise Denied("delete", what, "Copy it, or rename it within the tree.")
