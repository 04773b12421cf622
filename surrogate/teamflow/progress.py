"""What the log learns of a team-flow change when a turn ends, since it has no branch of ours to show."""

import asyncio

from surrogate.core.mandate import TaskSpec
from surrogate.core.night.events import Event, Progressed, Warned
from surrogate.core.night.recall import precedent
from surrogate.core.night.state import Night, Task
from surrogate.core.rules.catalog import GATES
from surrogate.core.text import head, one_line
from surrogate.teamflow.files import read_change
from surrogate.teamflow.rules.change import stage
from surrogate.teamflow.rules.disagreements import disagreements
from surrogate.workspace.confined_git import ConfinedGit
from surrogate.workspace.project import GitError

# One worktree for each repository under the root, or a single one among the changes.
_SIZES = """\
for tree in ".worktrees/$1"/* "changes/$1-$1"; do
    [ -f "$tree/.git" ] && base=$(git -C "$tree" merge-base HEAD main-worktree/HEAD) || continue
    size=$(git -C "$tree" diff --no-ext-diff --shortstat "$base") || continue
    printf '%s:%s\\n' "$tree" "${size:- no change}"
done
"""


async def progress_events(night: Night, task: Task, spec: TaskSpec, git: ConfinedGit) -> list[Event]:
    """Where the change stands, after a warning for each new disagreement between its state and the log."""
    points = [hold.question.point for hold in task.holds.values() if hold.question.point]
    held = f", held at {points[0]}" if points else ""
    if spec.on:
        return [Progressed(position=f"not visible from here{held}")]
    change = await asyncio.to_thread(read_change, spec, night.opened.changes.get(task.id, {}))
    answered = [precedent(d) for d in task.decisions if d.question.point in GATES and d.answer is not None]
    found = disagreements(task.spec, change, answered)
    warnings = [Warned(text=text) for text in found if f"{task.id}: {text}" not in night.warnings]
    progressed = Progressed(
        position=head(one_line(change.state.get("state", "exploring")), 40) + held,
        steps=max(0, stage(change.state) - stage(change.at_bedtime)),
        diff=await _worktree_sizes(git, spec.change or ""),
    )
    return [*warnings, progressed]


async def _worktree_sizes(git: ConfinedGit, change: str) -> str:
    """How much has changed in the worktrees that `tf isolate` made for the change."""
    try:
        rows = await git.script("diff", _SIZES, change)
    except GitError:
        return ""
    return head(one_line("; ".join(rows.splitlines())), 1000)
