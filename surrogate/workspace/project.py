"""Git on the user's repository. It never touches their checkout, index or branches, nor runs their hooks."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Collection, Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Literal

from surrogate.core.errors import SurrogateError
from surrogate.core.text import head, printable, tail
from surrogate.core.work import FileChange
from surrogate.workspace.gitfiles import USER_CONFIG, common_dir
from surrogate.workspace.launcher import CompletedRun, Launcher
from surrogate.workspace.run_config import RunConfig

GIT_SECONDS = 600
GIT_OUTPUT_LIMIT = 256 << 20
# Larger files are data or generated.
LARGEST_TEXT = 1_000_000
# Git's output is copied several times as it is read, so much text is read in pieces of this size.
_BATCH_BYTES = 2_000_000
PLAIN_GIT = (
    "git",
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "core.fsmonitor=false",
    "-c",
    "core.quotePath=false",
)

# By default git does not wait for the disk, and a power cut would leave empty files in the user's repository.
_DURABLE = ("-c", "core.fsync=loose-object,reference", "-c", "core.fsyncMethod=batch")
_ENV = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
_DIFF = ("--literal-pathspecs", "diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv")
_STATUS: dict[str, Literal["added", "deleted", "renamed"]] = {"A": "added", "D": "deleted", "R": "renamed"}
_SUBMODULE = "160000"
# Our entries in a branch's reflog, which tell our last move from the user's.
_OUR_MOVE = "surrogate: night work"
_NOT_SAVED_DEFAULTS = ":(top,exclude).surrogate/project.yaml"


class GitError(SurrogateError):
    """A git call failed or ran out of time."""


class BranchInUse(GitError):
    """The user has a night's branch checked out, or has put work of their own on it."""


def checked(done: CompletedRun, what: str, where: Path) -> CompletedRun:
    if done.timed_out:
        raise GitError(f"{what} in {where} did not finish within {GIT_SECONDS} s")
    if done.truncated:
        raise GitError(f"{what} in {where} printed more than {GIT_OUTPUT_LIMIT >> 20} MB")
    if not done.ok:
        why = tail(printable(done.stderr or done.stdout).strip(), 2000) or f"exit {done.code}"
        raise GitError(f"{what} failed in {where}: {why}")
    return done


def git_name(args: Sequence[str]) -> str:
    return "git " + next((word for word in args if not word.startswith("-")), "")


def fields(done: CompletedRun) -> list[str]:
    """The output of a git call with `-z`."""
    return done.stdout.split("\0")[:-1]


class Project:
    def __init__(self, launcher: Launcher, path: Path, logged: Container[str] = ()) -> None:
        """`logged` has the commits that the night has put on its branches."""
        self.path = path
        self._launcher, self._logged = launcher, logged
        self._run_config = RunConfig(f"project:{path}", path, _ENV, USER_CONFIG)

    async def git(
        self,
        *args: str,
        input: str | IO[bytes] = "",
        check: bool = True,
        limit: int = GIT_OUTPUT_LIMIT,
        env: Mapping[str, str] | None = None,
    ) -> CompletedRun:
        run_config = self._run_config.widened(env=env or {})
        done = await self._launcher.run(
            [*PLAIN_GIT, *_DURABLE, *args],
            run_config,
            timeout=GIT_SECONDS,
            input=input,
            limit=limit,
            sweep=False,
        )
        return checked(done, git_name(args), self.path) if check or done.timed_out else done

    def inner(self, path: str) -> "Project":
        """A submodule's checkout."""
        return Project(self._launcher, self.path / path)

    async def root(self) -> Path | None:
        """The top of the checkout, or None if the path is in none."""
        if not self.path.is_dir():
            return None
        top = await self._line("rev-parse", "--show-toplevel")
        return Path(top) if top else None

    async def resolve(self, rev: str) -> str | None:
        return await self._line("rev-parse", "--verify", "--quiet", "--end-of-options", f"{rev}^{{commit}}")

    async def current_branch(self) -> str | None:
        ref = await self._line("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    async def branches(self) -> tuple[str, ...]:
        done = await self.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
        return tuple(done.stdout.split("\n")[:-1])

    async def tracked(self, commit: str) -> frozenset[str]:
        return frozenset(
            fields(await self.git("ls-tree", "-rz", "--full-tree", "--name-only", "--end-of-options", commit))
        )

    async def read(self, commit: str, path: str) -> str | None:
        done = await self.git("cat-file", "blob", "--end-of-options", f"{commit}:{path}", check=False)
        return checked(done, "git cat-file", self.path).stdout if done.ok else None

    async def read_many(self, commit: str, paths: Iterable[str]) -> dict[str, str]:
        names = {f"{commit}:{path}" for path in paths if "\n" not in path}
        texts = sorted([pair async for pair in self.texts(names)])
        return {name.partition(":")[2]: text for name, text in texts}

    async def texts(self, names: Collection[str]) -> AsyncIterator[tuple[str, str]]:
        """Each blob's name and text, read a few at a time. Binary and very large ones are left out."""
        if not names:
            return
        asked = "".join(f"{name}\n" for name in names)
        sizes = await self.git("cat-file", "--batch-check=%(objecttype) %(objectsize)", input=asked)
        rows = zip(names, (row.split() for row in sizes.stdout.splitlines()), strict=True)
        batches: dict[int, list[str]] = {}
        total = 0
        for name, row in rows:
            if row[0] == "blob" and int(row[1]) <= LARGEST_TEXT:
                total += int(row[1])
                batches.setdefault(total // _BATCH_BYTES, []).append(name)
        for batch in batches.values():
            for pair in (await self._texts(batch)).items():
                yield pair

    async def _texts(self, wanted: list[str]) -> dict[str, str]:
        # Sizes are in bytes and the output is text, so a word that no file holds parts the files.
        parting = secrets.token_hex(16)
        done = await self.git("cat-file", f"--batch={parting}", input="".join(f"{name}\n" for name in wanted))
        texts = zip(wanted, done.stdout.split(f"{parting}\n")[1:], strict=True)
        return {name: text[:-1].removeprefix("\ufeff") for name, text in texts if "\0" not in text}

    async def is_dirty(self) -> bool:
        """The `project.yaml` that bedtime saves counts uncommitted too, so it does not stay behind."""
        changed = await self.git(
            "status", "--porcelain", "--untracked-files=normal", "--", ":/", _NOT_SAVED_DEFAULTS
        )
        return bool(changed.stdout)

    async def is_ancestor(self, a: str, b: str) -> bool:
        done = await self.git("merge-base", "--is-ancestor", "--end-of-options", a, b, check=False)
        return done.code != 1 and checked(done, "git merge-base", self.path).ok

    async def set_branch(self, name: str, commit: str) -> None:
        """Move a `night/` branch, backwards too, unless that would disturb or lose work of the user's."""
        if not name.startswith("night/"):
            raise GitError(f"{name} is not under night/, so it is not the surrogate's to move")
        ref = f"refs/heads/{name}"
        old = await self.resolve(ref)
        if old == commit:
            return
        if old:
            await self._refuse_if_in_use(name, old, commit)
        await self.clear_dead_lock(ref)
        await self.git("update-ref", "--no-deref", "--create-reflog", "-m", _OUR_MOVE, ref, commit, old or "")

    async def receive(self, pack: IO[bytes], commit: str) -> None:
        """Take in objects from a task, which is not trusted to have made them well."""
        await self.git("unpack-objects", "--strict", "-q", input=pack)
        await self.git("rev-list", "--objects", "--quiet", commit, "--not", "--branches")

    async def has_on_a_ref(self, commit: str) -> bool:
        done = await self.git("rev-list", "-1", commit, "--not", "--all", check=False)
        return done.ok and not done.stdout

    async def moved_submodules(self, base: str, commit: str) -> dict[str, tuple[str | None, str]]:
        """By path, the commit that each pointed to, if it was there, and the one that it points to now."""
        words = fields(await self.git("diff-tree", "-r", "-z", "--ignore-submodules=none", base, commit))
        rows = {path: row.split() for row, path in zip(words[::2], words[1::2], strict=True)}
        return {
            path: (old if old_mode == f":{_SUBMODULE}" else None, new)
            for path, (old_mode, mode, old, new, _) in rows.items()
            if mode == _SUBMODULE
        }

    async def changes(self, base: str, commit: str) -> tuple[FileChange, ...]:
        done = await self.git(*_DIFF, "-z", "--raw", "--numstat", "--end-of-options", base, commit)
        words = iter(fields(done))
        files: list[tuple[str, str | None, str]] = []
        changes: list[FileChange] = []
        # Every file's raw row comes first, and then its counts in the same order.
        for word in words:
            if word.startswith(":"):
                letter = word.split()[-1][0]
                files.append((letter, next(words) if letter == "R" else None, next(words)))
                continue
            letter, old_path, path = files[len(changes)]
            added, removed = (int(count.replace("-", "0")) for count in word.split("\t")[:2])
            if old_path:
                next(words), next(words)
            changes.append(FileChange(path, _STATUS.get(letter) or "modified", added, removed, old_path))
        return tuple(changes)

    async def patch(self, base: str, commit: str, *, paths: Sequence[str] = (), limit: int) -> str:
        """At most `limit` characters. One that is cut short ends in `…`."""
        args = (*_DIFF, "--patch", "--end-of-options", base, commit, "--", *paths)
        done = await self.git(*args, check=False, limit=max(4 * limit + 4, 4096))
        text = done.stdout if done.ok else checked(done, "git diff-tree", self.path).stdout
        return head(text, limit)

    async def clear_dead_lock(self, ref: str) -> None:
        """A power cut can leave the lock of a branch that we made. A live git holds one for a moment only."""
        if (lock := common_dir(self.path) / f"{ref}.lock").exists():
            await asyncio.sleep(2)
            lock.unlink(missing_ok=True)

    async def _refuse_if_in_use(self, name: str, old: str, new: str) -> None:
        ref = f"refs/heads/{name}"
        if f"branch {ref}" in (await self.git("worktree", "list", "--porcelain")).stdout.split("\n"):
            raise BranchInUse(f"{name} is checked out in {self.path}. Switch to another branch, and resume")
        if await self.is_ancestor(old, new):
            return
        last = await self._line(
            "log", "--walk-reflogs", "-1", "--no-show-signature", "--format=%H %gs", ref, "--"
        )
        # The user may have expired the reflog.
        if last != f"{old} {_OUR_MOVE}" and (last or old not in self._logged):
            raise BranchInUse(
                f"{name} in {self.path} has commits that the task did not make. "
                f"Keep them under another name (`git branch -m {name} NEW`), and resume"
            )

    async def _line(self, *args: str) -> str | None:
        done = await self.git(*args, check=False)
        if done.code in (126, 127):
            checked(done, "git", self.path)
        return done.stdout.removesuffix("\n") if done.ok else None
