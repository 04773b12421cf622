"""A task's private clone, which borrows the project's objects and has no remote."""

import asyncio
import re
import secrets
import tempfile
from collections.abc import Collection, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from surrogate.core.work import Finding
from surrogate.workspace import cloning, filters
from surrogate.workspace import tree_scripts as scripts
from surrogate.workspace.confined_git import ConfinedGit
from surrogate.workspace.hooks import users_hooks
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import GIT_SECONDS, GitError, Project, checked, fields
from surrogate.workspace.removal import remove_folder
from surrogate.workspace.run_config import RunConfig

_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_COMMIT = ("commit", "--quiet", "--no-gpg-sign", "--allow-empty-message", "--cleanup=whitespace", "--file=-")


@dataclass(frozen=True, slots=True)
class Committed:
    """With `rejected`, nothing was committed: `commit` is the old HEAD, and the work is still in the tree."""

    commit: str
    rejected: str | None = None


class Tree:
    """Holds no state, so a new one serves for a tree that an earlier process made."""

    def __init__(
        self, launcher: Launcher, run_config: RunConfig, project: Project, copy: Sequence[str] = ()
    ) -> None:
        self.path, self.run_config, self.project = run_config.cwd, run_config, project
        self.git = ConfinedGit(launcher, run_config)
        self._launcher, self._copy = launcher, copy

    async def create(self, commit: str, branch: str) -> dict[str, str]:
        """Replaces whatever is at the path. Gives the git filters that could not run there, with why."""
        start = await self.project.resolve(commit)
        if start is None:
            raise GitError(f"{self.project.path} has no commit {commit}")
        await self.remove()
        try:
            self.path.mkdir(parents=True)
        except OSError as error:
            raise GitError(f"cannot create {self.path}: {error}") from error
        broken = await cloning.clone(self.git, self.project, self.path, start, branch, self._copy)
        await cloning.copy_untracked(self.git, self.project, self.path, start, self._copy)
        return broken

    async def head(self) -> str:
        return await self._id("reading HEAD", "git rev-parse --verify HEAD")

    async def has_uncommitted(self) -> bool:
        flags = ("--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty")
        return bool((await self.git("--no-optional-locks", "status", *flags)).stdout)

    async def fingerprint(self) -> str:
        """The same for the same files, committed or not. Ignored files do not count."""
        return await self._id("reading the tree", scripts.FINGERPRINT, _key())

    async def merge(self, commit: str) -> tuple[str, ...]:
        """Gives the conflicted paths, whose markers stay for a worker to resolve."""
        done = await self.git(
            "merge", "--ff", "--no-edit", "--no-gpg-sign", "--end-of-options", commit, check=False
        )
        if done.ok:
            await self.git.script("updating submodules", scripts.SYNC_SUBMODULES)
            return ()
        conflicted = fields(await self.git("diff-files", "-z", "--name-only", "--diff-filter=U"))
        if not conflicted:
            checked(done, "git merge", self.path)
        return tuple(dict.fromkeys(conflicted))

    async def abort_merge(self) -> None:
        await self.checkpoint(f"before-abort-{_key()}")
        await self.git.script("aborting the merge", '[ ! -f "$dir/MERGE_HEAD" ] || git reset -q --hard')

    async def commit(self, message: str, *, hooks: bool) -> Committed:
        """Commit what is left.

        With `hooks`, it can be refused: by a hook, for conflict markers, or for files that it would miss.
        """
        if hooks and (objections := await self.git.script("staging", scripts.OBJECTIONS)):
            return Committed(await self.head(), objections)
        rejected = None
        if staged := await self.git.script("staging", scripts.STAGE):
            if not hooks:
                await self.git.script("committing", 'git "$@"', *_COMMIT, input=message)
            elif rejected := await self._commit_with_hooks(message):
                # A formatter refuses the commit whose files it has just mended.
                again = await self.git.script("staging", scripts.STAGE)
                if again != staged:
                    rejected = await self._commit_with_hooks(message) if again else None
        return Committed(await self._id("committing", scripts.SCRUBBED, "HEAD"), rejected)

    async def rehearse_commit(self) -> str | None:
        """Why the user's hooks refuse a commit that changes nothing and has the last one's message."""
        message = (await self.git("log", "-1", "--no-merges", "--format=%B", "HEAD", "--")).stdout
        return await self._commit_with_hooks(message, "--allow-empty")

    async def uncommit(self, start: str, prefix: str) -> None:
        """Drop the commits whose subjects begin so. Each change goes into the next commit that is made."""
        await self.git.script("taking commits back", scripts.UNCOMMIT, start, prefix)

    async def move_onto(self, commit: str, before: str, after: str) -> tuple[str, ...]:
        """Go to `commit`, and make there the change from `before` to `after`, uncommitted.

        Gives the conflicted paths, whose markers stay for a worker to resolve.
        """
        await self.restore(commit)
        conflicted = await self.git.script("applying the work", scripts.APPLY_CHANGE, before, after)
        return tuple(dict.fromkeys(conflicted.split("\0")[:-1]))

    async def update_branches(self) -> None:
        """Bring the tree's copies of the user's branches up to date."""
        listed = await self.project.git(
            "for-each-ref", "--format=update %(refname) %(objectname)", "refs/heads"
        )
        rows = [row for row in listed.stdout.splitlines() if not row.startswith("update refs/heads/night/")]
        # A branch that has replaced a folder of branches cannot be written, and is no reason to stop.
        with suppress(GitError):
            await self.git.script(
                "updating branches", scripts.UPDATE_BRANCHES, input="".join(f"{row}\n" for row in rows)
            )

    async def publish(
        self, branch: str, commit: str = "HEAD", *, base: str | None = None, waived: Collection[str] = ()
    ) -> str:
        """Make the commit the project's `night/` branch. Raises `BranchInUse` if the user took it over.

        With the `base` that a worker began at, its large files and its commits in submodules come along, and
        `NeedsTheUser` is raised for what the user's own commit would have stored in another form.
        """
        tip = await self._id("reading the work", scripts.SCRUBBED, commit)
        if not self._in_place():
            await self._send(tip)
            if base and tip != base:
                tip = await self._deliver(branch, base, tip, waived)
        await self.project.set_branch(branch, tip)
        return tip

    async def checkpoint(self, name: str) -> str:
        """A commit on top of HEAD with every file that is not ignored, kept under `refs/surrogate/`."""
        return await self._id("the checkpoint", scripts.CHECKPOINT, _key(), _ref(name))

    async def restore(self, commit: str) -> None:
        """Go back to a commit or a checkpoint. What is there now is pinned first."""
        script = scripts.RESTORE + scripts.SYNC_SUBMODULES
        await self.git.script("restoring", script, key := _key(), _ref(f"before-restore-{key}"), commit)

    async def revert_paths(self, base: str, paths: Sequence[str]) -> None:
        """Make the paths as they are in `base`, uncommitted. What is there now is pinned first."""
        if paths:
            key, listed = _key(), "".join(f"{path}\0" for path in paths)
            await self.git.script(
                "reverting", scripts.REVERT, key, _ref(f"before-revert-{key}"), base, input=listed
            )

    async def clear_stale_locks(self) -> None:
        """Only for when none of the task's processes is alive. Locks in the user's checkout are theirs."""
        if not self._in_place() and self.path.is_dir():
            await self.git.script("clearing locks", scripts.CLEAR_LOCKS)

    async def mend_after_power_cut(self, branch: str, last_saved: str) -> bool:
        """Says whether it had to. Commits since `last_saved` may then be uncommitted changes again."""
        return bool(await self.git.script("mending the tree", scripts.DROP_EMPTY_FILES, branch, last_saved))

    async def remove(self) -> None:
        if self.project.path.resolve().is_relative_to(self.path.resolve()):
            raise GitError(f"{self.path} holds your own checkout, which is never replaced or removed")
        try:
            await asyncio.to_thread(remove_folder, self.path)
        except OSError as error:
            raise GitError(f"cannot remove {self.path}: {error}") from error

    async def _send(self, tip: str) -> None:
        with tempfile.TemporaryFile() as pack:
            await self.git.script("packing the work", scripts.PACK, tip, output=pack)
            pack.seek(0)
            await self.project.receive(pack, tip)

    async def _deliver(self, branch: str, base: str, tip: str, waived: Collection[str]) -> str:
        shared = await self.project.git("merge-base", f"refs/heads/{branch}", tip, check=False)
        # What is on the branch already has been through this, and so has the base.
        since = shared.stdout.strip() or base
        since = since if since == base or await self.project.is_ancestor(base, since) else base
        if versions := await filters.filtered_versions(self.project, base, since, tip):
            tip = await self._filtered(versions, base, since, tip, waived)
        await filters.deliver_large_files(self.git, self.project, since, tip)
        for path, (before, after) in (await self.project.moved_submodules(since, tip)).items():
            await self._deliver_submodule(branch, path, before, after, waived)
        return tip

    async def _filtered(
        self, versions: list[tuple[str, str, str]], base: str, since: str, tip: str, waived: Collection[str]
    ) -> str:
        """If only earlier commits hold a file in the wrong form, the new commits become one."""
        trial = self._at(
            Path(self.run_config.environment()["TMPDIR"], f"base-{_key()}"), self.project, self._copy
        )
        try:
            unfit = await filters.unfit_blobs(trial.git, versions, await trial.create(base, "base"))
        finally:
            await trial.remove()
        found = {it[0]: filters.unfiltered(*it) for it in versions if it[0] in unfit}
        found = {blob: finding for blob, finding in found.items() if finding.key not in waived}
        if not found:
            return tip
        kept = {row.split()[2] for row in fields(await self.project.git("ls-tree", "-rz", tip))}
        if left := [finding for blob, finding in found.items() if blob in kept]:
            why = "; ".join(finding.evidence for finding in left[:5])
            raise filters.NeedsTheUser(f"{why}. Nothing of it has reached the task's branch.", left)
        await self._send(tip := await self._id("joining commits", scripts.JOIN, since, tip))
        return tip

    async def _deliver_submodule(
        self, branch: str, path: str, before: str | None, after: str, waived: Collection[str]
    ) -> None:
        """New commits go to a branch of the same name in the user's checkout of the submodule."""
        module = self.project.inner(path)
        if (module.path / ".git").exists():
            if (self.path / path / ".git").exists() and not await module.has_on_a_ref(after):
                await self._at(self.path / path, module).publish(branch, after, base=before, waived=waived)
        elif (key := f"nested:{after}") not in waived and await self.git.script(
            "reading a nested repository", scripts.ONLY_HERE, path, after
        ):
            why = f"{path} is a repository of its own, whose commit {after[:8]} is only in the task's tree."
            raise filters.NeedsTheUser(why, [Finding(key=key, kind="submodule", path=path, evidence=why)])

    def _at(self, path: Path, project: Project, copy: Sequence[str] = ()) -> "Tree":
        return Tree(self._launcher, replace(self.run_config, cwd=path), project, copy)

    async def _commit_with_hooks(self, message: str, *flags: str) -> str | None:
        async with nullcontext(()) if self._in_place() else users_hooks(self.git, self.project) as options:
            done = await self.git.with_hooks(*options, *_COMMIT, *flags, input=message)
        if done.timed_out:
            await self.clear_stale_locks()
            return f"The commit's hooks did not finish within {GIT_SECONDS} s.\n{done.stdout}"
        # Git exits 1 when a hook refuses, and 128 when it fails itself.
        if done.code == 1:
            return done.stdout.strip() or "A git hook refused the commit and gave no reason."
        if not done.ok:
            checked(done, "git commit", self.path)
        return None

    async def _id(self, what: str, script: str, *args: str) -> str:
        found = await self.git.script(what, script, *args)
        if not _OBJECT_ID.fullmatch(found):
            raise GitError(f"{what} in {self.path} gave {found[:80]!r}, which is no object id")
        return found

    def _in_place(self) -> bool:
        return self.path.resolve() == self.project.path.resolve()


def _key() -> str:
    return secrets.token_hex(6)


def _ref(name: str) -> str:
    return "refs/surrogate/checkpoints/" + quote(name, safe="").replace(".", "%2E").replace("~", "%7E")
