"""How much has changed in the worktrees that `tf isolate` made for a change."""

from surrogate.core.text import head, one_line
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


async def sizes(git: ConfinedGit, change: str) -> str:
    try:
        rows = await git.script("diff", _SIZES, change)
    except GitError:
        return ""
    return head(one_line("; ".join(rows.splitlines())), 1000)
