"""What else `clean` can remove, besides trees: the branches of landed work, and the shared caches."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from surrogate.coordinator.control import is_running
from surrogate.core.night import combining
from surrogate.core.night.state import Night, Task
from surrogate.store.home import Home
from surrogate.tasks.bases import Base, is_in_base, present_base
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import GitError, Project


@dataclass(frozen=True)
class LandedBranch:
    project: Path
    name: str
    commit: str
    base: str


def disk_use(*folders: Path) -> int:
    """In bytes. A file with several names counts once."""
    blocks: dict[int, int] = {}
    for folder in folders:
        for parent, _, files in os.walk(folder):
            for path in (parent, *(os.path.join(parent, name) for name in files)):
                with suppress(OSError):
                    status = os.lstat(path)
                    blocks[status.st_ino] = status.st_blocks
    return 512 * sum(blocks.values())


def night_using_caches(home: Home) -> str | None:
    return next((night_id for night_id in home.nights() if is_running(home, night_id)), None)


def landed_branches(night: Night) -> list[LandedBranch]:
    """The night's branches whose work is in its base. Being taken is not enough, and work set aside stays."""

    async def look() -> list[LandedBranch]:
        async with Launcher() as launcher:
            bases = {task.id: await _base_with(launcher, night, task) for task in night.tasks.values()}
            ours = [
                (base, each.branch, each.commit)
                for task in night.tasks.values()
                if (base := bases[task.id])
                for each in (task, *combining.fittings_of(night, task))
            ]
            for combined in night.combinations.values():
                found = [bases[member.task] for member in combined.members]
                if found and all(found) and found[0]:
                    ours.append((found[0], combined.branch, combined.commit))
            return [
                LandedBranch(base.project.path, name, commit, base.name)
                for base, name, commit in ours
                if name and commit and await _is_untouched(base.project, name, commit)
            ]

    return asyncio.run(look())


async def _base_with(launcher: Launcher, night: Night, task: Task) -> Base | None:
    project = Project(launcher, Path(task.spec.project))
    if not combining.has_work_to_take(task) or not project.path.is_dir():
        return None
    with suppress(GitError):
        base = await present_base(launcher, project, night, task)
        # A pull request is merged on the remote, and the local branch may lag.
        tracked = await project.resolve(f"{base.name}@{{upstream}}")
        for each in (base, *([Base(project, f"{base.name}@{{upstream}}", tracked)] if tracked else ())):
            if not each.name.startswith("night/") and await is_in_base(launcher, each, night, task):
                return each
    return None


async def _is_untouched(project: Project, name: str, commit: str) -> bool:
    checkouts = (await project.git("worktree", "list", "--porcelain")).stdout.split("\n")
    return (
        await project.resolve(f"refs/heads/{name}") == commit and f"branch refs/heads/{name}" not in checkouts
    )


def remove_branches(branches: list[LandedBranch]) -> list[LandedBranch]:
    """Gives those that were removed. One that has moved since it was listed stays."""

    async def remove() -> list[LandedBranch]:
        async with Launcher() as launcher:
            removed = []
            for branch in branches:
                project = Project(launcher, branch.project)
                if await _is_untouched(project, branch.name, branch.commit):
                    await project.git("update-ref", "-d", f"refs/heads/{branch.name}", branch.commit)
                    removed.append(branch)
            return removed

    return asyncio.run(remove())
