"""Replaying tasks' commits in a scratch tree, so that a conflict costs the user's repository nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from surrogate.coordinator.trees import commit_message
from surrogate.core.errors import SurrogateError
from surrogate.core.night.state import Task
from surrogate.verify.edits import listed
from surrogate.workspace.project import fields
from surrogate.workspace.tree import Tree

# Applies each change on top of $1; a change is two commits, from and to. Prints a commit for each,
# or `empty`. At a conflict it prints `conflict` and the paths.
_APPLY = """\
git reset -q --hard "$1"
shift
while [ $# != 0 ]; do
    change=$(git commit-tree --no-gpg-sign -p "$1" -m change "$2^{tree}")
    if ! git cherry-pick --no-commit "$change" >&2; then
        paths=$(git diff-files --name-only --diff-filter=U | uniq)
        [ -n "$paths" ] && printf 'conflict\\n%s\\n' "$paths"
        exit
    fi
    if git diff-index --cached --quiet HEAD --; then
        echo empty
    else
        git commit -q --no-gpg-sign -m replayed
        git rev-parse HEAD
    fi
    shift 2
done
"""


@dataclass(frozen=True, slots=True)
class ReplayedCommit:
    """A commit in the scratch tree, and the message that it is to have."""

    commit: str
    message: str


@dataclass(frozen=True, slots=True)
class _Change:
    before: str
    after: str
    message: str


class Conflict(SurrogateError):
    def __init__(self, task: Task, others: Sequence[Task], base: str, paths: Sequence[str]) -> None:
        side = " and ".join(other.id for other in others) or f"{base} as it is now"
        fix = f"take the others without {task.id}, and then " * bool(others) + f"merge {task.branch} by hand"
        super().__init__(
            f"{task.id} conflicts with {side} in {listed(paths)}. Your repository is as it was.\n  Fix: {fix}"
        )
        self.sides = (task, *others)


async def replay(tree: Tree, base: str, tip: str, tasks: Sequence[Task]) -> list[ReplayedCommit]:
    """Leaves the tree at the last step. Raises `Conflict`, naming both sides."""
    try:
        return await _in_order(tree, base, tip, tasks)
    except Conflict as conflict:
        for joint in tasks if len(conflict.sides) > 1 else ():
            beneath = [t for t in tasks if await tree.project.is_ancestor(t.commit or "", joint.start or "")]
            if all(side in beneath for side in conflict.sides):
                # This task was built on both and settled their conflict, so they come as one with it.
                fork = await tree.project.git("merge-base", tip, joint.commit or "")
                whole = replace(joint, start=fork.stdout.strip())
                rest = [task for task in tasks if task is not joint and task not in beneath]
                return await replay(tree, base, tip, [whole, *rest])
        raise


async def _in_order(tree: Tree, base: str, tip: str, tasks: Sequence[Task]) -> list[ReplayedCommit]:
    steps: list[ReplayedCommit] = []
    tips = [tip]
    for done, task in enumerate(tasks):
        changes = await _own_commits(tree, task)
        commits, conflicted = await _apply(tree, tips[-1], changes)
        if conflicted and len(changes) > 1:
            # A state that the worker passed through may conflict where its last one does not.
            changes = [_whole(task)]
            commits, conflicted = await _apply(tree, tips[-1], changes)
        if conflicted:
            other = await _other_side(tree, task, tasks[:done], tips, conflicted)
            raise Conflict(task, other, base, conflicted)
        applied = zip(commits, changes, strict=True)
        steps += [ReplayedCommit(commit, change.message) for commit, change in applied if commit != "empty"]
        tips.append(steps[-1].commit if steps else tip)
    return steps


def _whole(task: Task) -> _Change:
    return _Change(task.start or "", task.commit or "", commit_message(task))


async def _own_commits(tree: Tree, task: Task) -> list[_Change]:
    """One for each of the task's commits, unless its history is better left behind."""
    span, whole = f"{task.start}..{task.commit}", _whole(task)
    log = await tree.project.git(
        "rev-list", "--reverse", "--format=%P%n%B%x00", "--encoding=UTF-8", span, "--"
    )
    changes: list[_Change] = []
    for record in log.stdout.split("\0\n")[:-1]:
        heading, parents, message = record.split("\n", 2)
        if parents != (changes[-1].after if changes else task.start):
            return [whole]
        changes.append(_Change(parents, heading.removeprefix("commit "), message.strip() or whole.message))
    if len(changes) > 1:
        # A file that was changed and put back was never checked, and may be one that the user refused.
        names = ("diff-tree", "-r", "-z", "--name-only", "--no-commit-id")
        on_the_way = await tree.project.git(*names, "--stdin", input="".join(f"{c.after}\n" for c in changes))
        if set(fields(on_the_way)) - set(fields(await tree.project.git(*names, whole.before, whole.after))):
            return [whole]
    # What was saved as unfinished has turned out to be the end of the work.
    if changes and changes[-1].message == commit_message(replace(task, claim=None)):
        changes[-1] = replace(changes[-1], message=whole.message)
    return changes or [whole]


async def _apply(tree: Tree, onto: str, changes: Sequence[_Change]) -> tuple[list[str], list[str]]:
    ends = [commit for change in changes for commit in (change.before, change.after)]
    commits, _, paths = (await tree.git.script("replaying", _APPLY, onto, *ends)).partition("conflict\n")
    return commits.split(), paths.splitlines()


async def _other_side(
    tree: Tree, task: Task, earlier: Sequence[Task], tips: Sequence[str], paths: Sequence[str]
) -> list[Task]:
    """The last task before whose commits this one still applied. Empty when it is the base that has moved."""
    for other, before in reversed(list(zip(earlier, tips, strict=False))):
        if not (await _apply(tree, before, [_whole(task)]))[1]:
            return [other]
    if not task.spec.depends_on:
        return []
    # It cannot be tried without its upstreams, so go by the files.
    touching = [other for other in earlier if {change.path for change in other.changes} & set(paths)]
    return [o for o in touching if not await tree.project.is_ancestor(o.commit or "", task.start or "")]
