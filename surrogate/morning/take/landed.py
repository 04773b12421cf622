"""Recognising a task's work in a branch of the user's, however it got there."""

import tempfile
from pathlib import Path

from surrogate.core.night.state import Task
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


async def base_tip(project: Project, task: Task, began_at: str) -> tuple[str, str]:
    """The name and the commit of the task's base as it is now."""
    base = task.spec.base
    if base not in (None, "HEAD") and (tip := await project.resolve(base or "")):
        return base or "", tip
    # The checkout may have moved to something else since bedtime, such as a night's branch.
    branch, head = await project.current_branch() or "HEAD", await project.resolve("HEAD")
    if head and not branch.startswith("night/") and await project.is_ancestor(began_at, head):
        return branch, head
    return began_at[:12], began_at


async def has_landed(launcher: Launcher, project: Project, task: Task, tip: str) -> bool:
    """Whether the work was merged, rebased or squashed into `tip`."""
    if not (task.start and task.commit and await project.resolve(task.commit)):
        return False
    for commit in (task.commit, task.taken and await project.resolve(task.taken.commit)):
        if commit and await project.is_ancestor(commit, tip):
            return True
    if await project.is_ancestor(tip, task.start):
        return False
    with tempfile.TemporaryDirectory() as scratch:
        run_config = RunConfig(
            "landed", project.path, {"GIT_INDEX_FILE": str(Path(scratch, "index"))}, USER_CONFIG
        )
        argv = ["/bin/sh", "-c", _SAME_CHANGE, "sh", task.start, task.commit, tip]
        done = await launcher.run(argv, run_config, timeout=GIT_SECONDS, sweep=False)
    return checked(done, "comparing the work with its base", project.path).stdout == "same\n"
