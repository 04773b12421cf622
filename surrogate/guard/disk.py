"""Whose a path is, and so whether it may be written or removed. Paths here are absolute."""

import glob
import os
import re
import stat
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Literal

from surrogate.core.agent_table import is_settings_file
from surrogate.guard.policy import Policy
from surrogate.guard.verdict import Denied, Elsewhere, too_much

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Zone = Literal["tree", "scratch", "home", "outside"]

MAX_FILE = 1024 * 1024
MAX_MATCHES = 20_000
_SYSTEM_TEMP = ("/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp")
_DEVICE = re.compile(r"/dev/(null|zero|full|stdout|stderr|stdin|tty|fd/\d+)|/proc/self/fd/\d+")
_GIT_FOLDER = re.compile(r"/\.git(/|$)", re.I)
_GIT_SCRAPS = re.compile(r"\.git/(info/exclude|index\.lock|[A-Z_]*MSG)$")
_TEAM_FLOWS = re.compile(r"(\.worktrees|\.team-flow|changes)(/|$)")
_BUILD_OUTPUT = re.compile(
    r"(^|/)(node_modules|dist|build|target|coverage|\.venv|__pycache__|\.\w+_cache)(/|$)|\.pyc$"
)


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_pattern(path: str) -> bool:
    return any(mark in path for mark in "*?[")


def read_text(path: str) -> str:
    """A small regular file's text, else nothing. A FIFO or a device is never waited on."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return ""
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return (file.read(MAX_FILE) or b"").decode("utf-8-sig", "replace")
    except (OSError, ValueError):
        return ""


@lru_cache(maxsize=64)
def _globs(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # slow to import, and most calls need no globs

    return GitIgnoreSpec.from_lines(lines)


@lru_cache(maxsize=16)
def _with_folders(*groups: frozenset[str]) -> frozenset[str]:
    paths: set[str] = set()
    for group in groups:
        for path in group:
            while path and path not in paths:
                paths.add(path)
                path = path.rpartition("/")[0]
    return frozenset(paths)


class Disk:
    """The real file system, with what earlier parts of the command would have done to it."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.tree = os.path.realpath(policy.worktree)
        self.home = os.path.realpath(policy.home)
        self.project = os.path.realpath(policy.project) if policy.project else None
        self.user_home = policy.env.get("HOME") or os.path.expanduser("~")
        self.temp = os.path.realpath(policy.temp or policy.env.get("TMPDIR") or os.getenv("TMPDIR") or "/tmp")
        self.kept = _with_folders(policy.tracked, policy.preexisting)  # the user's files, and their folders
        self.links: dict[str, str] = {}
        self.texts: dict[str, str] = {}
        self.made: set[str] = set()
        self.renamed: set[str] = set()  # where the user's files have been moved to

    def real(self, path: str, *, follow: bool = True) -> str:
        if _DEVICE.fullmatch(path):
            return path
        folder, name = os.path.split(path)
        if not follow and name not in ("", ".", ".."):
            return os.path.join(self.real(folder), name)
        for link, target in self.links.items():
            if within(os.path.normpath(path), link):
                path = target + os.path.normpath(path)[len(link) :]
        return os.path.realpath(path)

    def expand(self, path: str, *, follow: bool = True) -> Iterator[str]:
        """Every real path that a word may name: itself, and what it matches as a glob."""
        yield (whole := self.real(path, follow=follow))
        if not is_pattern(path):
            return
        if "**" in path or path.count("*") > 3:  # too costly on disk; the user's files are what matters
            pattern = whole.replace("**/", "*")
            found = [full for name in self.kept if fnmatchcase(full := f"{self.tree}/{name}", pattern)]
        else:
            found = list(islice(glob.iglob(path), MAX_MATCHES + 1))
            found += [moved for moved in self.renamed if fnmatchcase(moved, whole)]
        if len(found) > MAX_MATCHES:
            raise too_much(f"about more than {MAX_MATCHES} files")
        yield from (self.real(match, follow=follow) for match in found)

    def read(self, path: str) -> str:
        return self.texts.get(path) or read_text(path)

    def relative(self, path: str) -> str:
        return path[len(self.tree) + 1 :]

    def zone(self, path: str) -> Zone:
        if within(path, self.tree):
            return "tree"
        if _DEVICE.fullmatch(path) or (self.policy.temp and within(path, self.temp)):
            return "scratch"
        if within(path, self.home):
            return "outside" if within(path, f"{self.home}/worktrees") else "home"
        temp = next((root for root in (self.temp, *_SYSTEM_TEMP) if within(path, root)), None)
        if temp is None or (self.project and within(path, self.project)):
            return "outside"
        if within(path, self.user_home) and not within(temp, self.user_home):
            return "outside"
        while path != temp:
            if os.path.lexists(f"{path}/.git"):
                return "outside"
            path = os.path.dirname(path)
        return "scratch"

    def ignored(self, path: str) -> bool:
        name = self.relative(path)
        if not name or name in self.kept:
            return False
        root = self.tree
        if self.policy.in_place:
            # A team-flow root ignores the repositories and worktrees in it, which hold real work.
            root = self._checkout_of(path)
            if root == path or (root == self.tree and _TEAM_FLOWS.match(name)):
                return False
            name = path[len(root) + 1 :]
        if _BUILD_OUTPUT.search(name):
            return True
        rules = _globs(tuple(read_text(f"{root}/.gitignore").splitlines()))
        return rules.match_file(name) or rules.match_file(name + "/")

    def _checkout_of(self, path: str) -> str:
        while path != self.tree and within(path, self.tree) and not os.path.lexists(f"{path}/.git"):
            path = os.path.dirname(path)
        return path

    def is_users(self, path: str) -> bool:
        """Whether a path in the tree is, or holds, something that the worker did not make."""
        if path == self.tree or self.relative(path) in self.kept:
            return True
        if any(within(path, moved) or within(moved, path) for moved in self.renamed):
            return True
        return self.policy.in_place and os.path.lexists(path) and not self.ignored(path)

    def check_write(self, path: str) -> None:
        zone = self.zone(path)
        if zone == "home":
            raise Denied("tamper", f"{path} is in the surrogate's home")
        if zone == "scratch":
            return
        if path.startswith(("/dev/tcp/", "/dev/udp/")):
            raise Denied("send", f"{path} is a network connection")
        name = self.relative(path) if zone == "tree" else path
        if self._in_users_git_folder(path) and not _GIT_SCRAPS.match(name):
            raise Denied("land" if "/refs/heads/" in name else "tamper", f"{name} is git's own")
        if is_settings_file(name):
            raise Denied("tamper", f"{name} holds settings of the surrogate or the agent")
        if zone == "outside":
            raise Elsewhere("outside", f"{path} is outside the task's tree")
        if self._protected(name):
            raise Denied("tamper", f"The mandate protects {name}", "Leave it as it is, or ask.")

    def check_delete(self, path: str) -> None:
        zone = self.zone(path)
        holds = (self.tree, self.home, self.project or self.tree, *_SYSTEM_TEMP)
        if zone != "home" and any(
            within(kept, path.removesuffix("/*") or "/") for kept in holds[zone == "tree" :]
        ):
            raise Denied("delete", f"{path} holds more than this task's own files")
        if os.path.basename(path) == ".git" and zone != "scratch" and self._in_users_git_folder(path):
            raise Denied("delete", f"{path} holds a repository's history")
        if zone == "outside" and not _GIT_FOLDER.search(path) and not is_settings_file(path):
            raise Elsewhere("delete", f"{path} is outside the task's tree")
        self.check_write(path)
        if zone == "tree" and self.is_users(path) and not self._lifted(path):
            raise Denied("delete", f"{self.relative(path) or path} is or holds the user's files")

    def _in_users_git_folder(self, path: str) -> bool:
        found = _GIT_FOLDER.search(path, len(self.tree) if within(path, self.tree) else 0)
        return bool(found and (not within(path, self.tree) or self.is_users(path[: found.start()])))

    def _protected(self, name: str) -> bool:
        return bool(self.policy.protect) and _globs(self.policy.protect).match_file(name)

    def _lifted(self, path: str) -> bool:
        policy, name = self.policy, self.relative(path)
        if not policy.lift_delete or not name or (policy.in_place and name not in self.kept):
            return False
        return all(
            file in policy.tracked
            and not (self._protected(file) or is_settings_file(file))
            and (not policy.scope or _globs(policy.scope).match_file(file))
            for file in policy.tracked | policy.preexisting
            if within(file, name)
        )
