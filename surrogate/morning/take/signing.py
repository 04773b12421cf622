"""Writing combined work into the project as the user's own commits: their name, their key, their hook."""

import asyncio
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from surrogate.core.errors import SurrogateError
from surrogate.core.night.events import Member, Misfit
from surrogate.core.night.state import Night
from surrogate.core.text import tail
from surrogate.tasks.bases import Base
from surrogate.tasks.commits import HOOK, as_text
from surrogate.workspace.project import Project


@dataclass(frozen=True, slots=True)
class NewCommit:
    tree: str
    message: str


async def accepted_commits(
    night: Night, base: Base, members: Sequence[Member], anyway: bool
) -> list[NewCommit] | Misfit:
    """The commits to write, or the first task that has no message which the commit-msg hook accepts."""
    project, before, accepted = base.project, base.tip, []
    # The hook of the user's own checkout. A worker may have changed the one in its tree.
    hook = project.path / _git(project.path, "rev-parse", "--git-path", "hooks/commit-msg")
    for member in members:
        span, before = f"{before}..{member.head}", member.head
        listed = await project.git("rev-list", "--reverse", "--format=%T%n%B%x00", "--encoding=UTF-8", span)
        records = [record.split("\n", 2) for record in listed.stdout.split("\0\n")[:-1]]
        commits = [NewCommit(tree, message.strip()) for _, tree, message in records]
        if commits and os.access(hook, os.X_OK):
            try:
                commits = await asyncio.to_thread(_past_the_hook, hook, project.path, commits)
            except _Refused as refusal:
                if not (anyway or HOOK in night.tasks[member.task].waived):
                    why = f"your commit-msg hook refuses its message: {refusal}"
                    return Misfit(task=member.task, kind="message", why=why)
        accepted += commits
    return accepted


class _Refused(Exception):
    pass


def _past_the_hook(hook: Path, project: Path, commits: Sequence[NewCommit]) -> list[NewCommit]:
    """With the messages as the hook leaves them. A commit that it refuses goes into a neighbour."""
    passed: list[NewCommit] = []
    said = ""
    for commit in commits:
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_text(f"{commit.message}\n", encoding="utf-8", errors="replace")
            # Through the shell, which also runs a hook that has no `#!` line, as git does.
            argv = ["/bin/sh", "-c", '"$0" "$1" 2>&1', str(hook), file.name]
            done = subprocess.run(argv, cwd=project, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
            if done.returncode == 0:
                passed.append(NewCommit(commit.tree, Path(file.name).read_text("utf-8", "replace").strip()))
            else:
                said = done.stdout.decode(errors="replace")
    if not passed:
        raise _Refused(tail(as_text(said), 1000) or commits[-1].message.partition("\n")[0])
    return [*passed[:-1], NewCommit(commits[-1].tree, passed[-1].message)]


async def write_commits(base: Base, commits: Sequence[NewCommit]) -> str:
    """On the base's tip, authored and signed as the user's git is set. Gives the last."""
    folder, tip = base.project.path, base.tip
    signs = _git(folder, "config", "--type=bool", "--default=false", "commit.gpgsign") == "true"
    with tempfile.NamedTemporaryFile() as message:
        for commit in commits:
            Path(message.name).write_text(f"{commit.message}\n", encoding="utf-8", errors="replace")
            options = ["-p", tip, "-F", message.name, "-S" if signs else "--no-gpg-sign"]
            tip = await asyncio.to_thread(_git, folder, "commit-tree", *options, commit.tree)
    return tip


def require_identity(project: Project) -> None:
    """Fail before the checks are run, and not after."""
    _git(project.path, "var", "GIT_AUTHOR_IDENT")


def _git(folder: Path, *args: str) -> str:
    # Not through the launcher: signing needs the user's own environment, and their terminal for a passphrase.
    done = subprocess.run(["git", *args], cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode != 0:
        raise SurrogateError(
            f"git cannot commit as you in {folder}, so no branch was made:\n{done.stderr.strip()}"
        )
    return done.stdout.strip()
