"""What an overturn undoes, and where that work is kept."""

import asyncio
from pathlib import Path

from surrogate.core.night.state import Decision, Night
from surrogate.morning.cards import built_on
from surrogate.report.words import Words
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import GitError, Project


def account_of_overturn(before: Night, after: Night, ruling: Decision) -> list[str]:
    old, task = before.tasks[ruling.task], after.tasks[ruling.task]
    lines = [f"Built on the old answer: {built_on(before, ruling)}."]
    if ruling.unasked:
        lines = [f"{task.id} goes back to its worker, to change the work to match."]
    elif not ruling.checkpoint:
        lines.append("There is no checkpoint to rewind to, so the worker is asked to undo what rests on it.")
    elif task.rewind:
        lines.append("The tree could not be rewound yet. `surrogate report` says why.")
    elif task.commit:
        for branch in task.side_branches[len(old.side_branches) :]:
            size = asyncio.run(_size(Path(task.spec.project), task.commit, branch))
            lines.append(f"That work{size} is kept on the branch {branch}.")
    if old.taken:
        lines.append(f"Your branch {old.taken.branch} still has the work on the old answer.")
    if stale := [other.id for other in after.dependants(task.id) if other.stale]:
        lines.append(
            f"Now stale: {', '.join(stale)}. `surrogate revise` starts each again from the new work."
        )
    return lines


async def _size(project: Path, rewound: str, side_branch: str) -> str:
    async with Launcher() as launcher:
        try:
            changes = await Project(launcher, project).changes(rewound, f"refs/heads/{side_branch}")
        except GitError:
            # The overturn is done. Only the figure is missing.
            return ""
    added, removed = sum(c.added for c in changes), sum(c.removed for c in changes)
    return f" ({Words('en')('diff.size', n=len(changes), added=added, removed=removed)})"
