"""A task's base as it is now, and whether its work is in a branch already, however it got there."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from surrogate.core.night.combining import base_name, fitted
from surrogate.core.night.state import Night, Task
from surrogate.workspace.gitfiles import USER_CONFIG
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import GIT_SECONDS, Project, checked
from surrogate.workspace.run_config import RunConfig

# Three signs, any of which is enough: the whole change can be undone on the tip; one of the tip's commits is
# the whole change; each of the task's commits has its like there. The last two survive later edits.
_SAME_CHANGE = """\
set -e
start=$1 commit=$2 tip=$3
git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.splitIndex=false "$@"; }
git diff-tree -p --binary "$start" "$commit" > "$GIT_INDEX_FILE.patch"
git read-tree "$tip"
if git apply --cached --check --reverse --whitespace=nowarn "$GIT_INDEX_FILE.patch"; then echo same; exit; fi
id=$(git patch-id --stable < "$GIT_INDEX_FILE.patch" | cut -d' ' -f1)
if [ -n "$id" ] && git rev-list --no-merges -2000 "$tip" "^$commit" | git diff-tree --stdin -p --binary |
    git patch-id --stable | grep -q "^$id"; then echo same; exit; fi
[ -z "$(git rev-list --merges "$start..$commit")" ] || exit 0
[ "$(git cherry "$tip" "$commit" "$start" | cut -c1 | sort -u)" != - ] || echo same
"""


@dataclass(frozen=True)
class Base:
    project: Project
    name: str
    tip: str


async def present_base(launcher: Launcher, project: Project, night: Night, task: Task) -> Base:
    """Wherever the branch has gone since bedtime, also after an amend or a rebase."""
    name, named = base_name(night, task), task.spec.base or "HEAD"
    # A base that is itself unmerged work gives way to the one beneath it, once that has the work.
    is_lasting = named != "HEAD" and not named.startswith(("night/", "take-"))
    beneath = named if is_lasting else night.opened.branches.get(task.spec.project)
    found = [
        Base(project, each, tip)
        for each in dict.fromkeys((name, beneath))
        if each and (tip := await project.resolve(each))
    ]
    if len(found) == 2:
        fork = await project.git("merge-base", found[0].tip, found[1].tip, check=False)
        if fork.ok and await _contains(launcher, project, fork.stdout.strip(), found[0].tip, found[1].tip):
            return found[1]
    return found[0] if found else await _guessed(project, night.opened.bases[task.id])


async def _guessed(project: Project, began_at: str) -> Base:
    """For a branch that was renamed, or that the log does not name: the one that has or had the commit."""
    branch, head = await project.current_branch() or "HEAD", await project.resolve("HEAD")
    if head and not branch.startswith("night/") and await project.is_ancestor(began_at, head):
        return Base(project, branch, head)
    others = (name for name in await project.branches() if not name.startswith(("night/", "take-")))
    for name in sorted(others, key=lambda name: name != branch):
        was_at = await project.git("rev-list", "--walk-reflogs", f"refs/heads/{name}", "--", check=False)
        if began_at in was_at.stdout and (tip := await project.resolve(f"refs/heads/{name}")):
            return Base(project, name, tip)
    return Base(project, began_at[:12], began_at)


async def is_in_base(launcher: Launcher, base: Base, night: Night, task: Task) -> bool:
    """As the task made it, as its worker fitted it, or as part of a combination or a taken branch."""
    project = base.project
    for work in filter(None, (task, fitted(night, task))):
        if await has_landed(launcher, project, work, base.tip):
            return True
    # Squashed together with others, its own change can no longer be told apart.
    wholes = [task.taken.commit] if task.taken else []
    for combined in night.combinations.values():
        if combined.tip != base.tip and any(
            (m.task, m.commit) == (task.id, task.commit) for m in combined.members
        ):
            wholes.append(combined.commit)
    for commit in wholes:
        fork = (await project.git("merge-base", commit, base.tip, check=False)).stdout.strip()
        if fork and await _contains(launcher, project, fork, commit, base.tip):
            return True
    return False


async def has_landed(launcher: Launcher, project: Project, task: Task, tip: str) -> bool:
    """Whether the work was merged, rebased or squashed into `tip`."""
    if not (task.start and task.commit and await project.resolve(task.commit)):
        return False
    taken = task.taken and await project.resolve(task.taken.commit)
    if taken and await project.is_ancestor(taken, tip):
        return True
    return await _contains(launcher, project, task.start, task.commit, tip)


async def _contains(launcher: Launcher, project: Project, start: str, commit: str, tip: str) -> bool:
    if tip == start != commit:
        return False
    if await project.is_ancestor(commit, tip):
        return True
    if await project.is_ancestor(tip, start):
        return False
    with tempfile.TemporaryDirectory() as scratch:
        run_config = RunConfig(
            "landed", project.path, {"GIT_INDEX_FILE": str(Path(scratch, "index"))}, USER_CONFIG
        )
        argv = ["/bin/sh", "-c", _SAME_CHANGE, "sh", start, commit, tip]
        done = await launcher.run(argv, run_config, timeout=GIT_SECONDS, sweep=False)
    return checked(done, "comparing the work with its base", project.path).stdout == "same\n"
