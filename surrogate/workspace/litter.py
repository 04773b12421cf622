"""New files that a worker left behind and that belong in no commit: dumps, huge files, scratch secrets.

Litter stays in the tree, where git is told to ignore it. A worker that does need such a file adds it with
`git add -f`, and from then on it is work.
"""

import asyncio
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from surrogate.core.secrets import mask, secrets_in
from surrogate.core.work import LeftOut
from surrogate.workspace import tree_scripts as scripts
from surrogate.workspace.project import fields
from surrogate.workspace.tree import Tree

MEGABYTE = 1_000_000
# A file that the worker has added itself is more likely meant, so it may be as large as forges accept.
LARGEST_LEFT, LARGEST_ADDED = 10 * MEGABYTE, 50 * MEGABYTE
_BYTES_READ = 64_000

_GENERATED_FOLDERS = frozenset({"__pycache__", "node_modules", ".venv"})
_DUMPS = ("*.dmp", "*.hprof", "*.heapsnapshot", "*.stackdump", "hs_err_pid*.log", "dump.rdb", "vgcore.*")
_BINARY_DUMPS = ("core", "core.[0-9]*", "core.*.[0-9]*", "*.core", "*.dump")
_LEFTOVERS = ("nohup.out", ".ds_store", ".coverage", ".*.sw[op]", "*.rej", "*.*.orig", "npm-debug.log*")
_MAY_HOLD_SECRETS = (
    *(".env", ".env.*", "*.env", ".envrc", ".npmrc", ".pypirc", ".git-credentials", "*.bak", "*.tmp"),
    *(f"*{word}*.{end}" for word in ("secret", "credential", "token") for end in ("txt", "json", "ini")),
    *("credentials", "secrets.y*ml", "secrets.toml", "token", ".token"),
)
_SAMPLES = ("*example*", "*sample*", "*template*", "*.dist", "*test*")

# Three lists of paths, each closed by an empty one: untracked, added since $1, and added by force.
# First, what the worker has locked is opened, since git passes over a folder that it cannot read.
_NEW_FILES = """\
[ -w "$dir" ] || chmod -R u+rwX "$dir"
find . -type d ! -perm -500 -exec chmod u+rx {} \\; 2> /dev/null || :
git ls-files -z --others --exclude-standard; printf '\\0'
git diff-index -z --cached --name-only --find-renames --diff-filter=A "$1" --; printf '\\0'
[ ! -f "$dir/info/exclude" ] || git ls-files -z --cached --ignored --exclude-from="$dir/info/exclude"
"""
_LEAVE_OUT = f"""\
cat > "$dir/surrogate-litter"
mkdir -p "$dir/info"
{{ echo; tr '\\n\\0' '?\\n' < "$dir/surrogate-litter" | sed 's|[][*\\\\ ]|\\\\&|g; s|^|/|'; }} \\
    >> "$dir/info/exclude"
kept_out=$dir/surrogate-litter
{scripts.SCRUBBED}
untrack_copied
"""


async def leave_out_litter(tree: Tree, start: str, earlier: Sequence[LeftOut]) -> tuple[LeftOut, ...]:
    """Keep new litter out of the index and out of every commit. Gives all that is now left out."""
    lists: list[list[str]] = [[]]
    for path in (await tree.git.script("listing new files", _NEW_FILES, start)).split("\0"):
        lists[-1].append(path) if path else lists.append([])
    untracked, added, forced = lists[0], lists[1], set(lists[2])
    limits = dict.fromkeys(untracked, LARGEST_LEFT) | {p: LARGEST_ADDED for p in added if p not in forced}
    suspects = await asyncio.to_thread(_suspects, tree.path, limits)
    if found := await _not_the_project_s(tree, start, suspects) if suspects else []:
        paths = "".join(f"{each.path}\0" for each in found)
        await tree.git.script("leaving litter out", _LEAVE_OUT, "HEAD", input=paths)
    still = [each for each in earlier if each.path not in forced and os.path.lexists(tree.path / each.path)]
    return tuple({each.path: each for each in (*still, *found)}.values())


def _suspects(root: Path, limits: dict[str, int]) -> list[LeftOut]:
    found: dict[str, str] = {}
    for path, limit in limits.items():
        parts = PurePosixPath(path).parts
        depth = next((n for n, part in enumerate(parts[:-1], 1) if part in _GENERATED_FOLDERS), 0)
        if depth:
            found["/".join(parts[:depth])] = "generated files"
            continue
        with suppress(OSError):
            if why := _why_litter(root / path, limit):
                found[path] = why
    return [LeftOut(path, why) for path, why in found.items()]


def _why_litter(path: Path, limit: int) -> str | None:
    def named(patterns: Sequence[str]) -> bool:
        return any(fnmatchcase(path.name.lower(), pattern) for pattern in patterns)

    status = path.lstat()
    if not stat.S_ISREG(status.st_mode):
        return None
    with path.open("rb") as file:
        opening = file.read(_BYTES_READ)
    if named(_DUMPS) or (named(_BINARY_DUMPS) and b"\0" in opening):
        return "a dump"
    if status.st_size > limit:
        return f"{status.st_size / MEGABYTE:,.0f} MB"
    if named(_LEFTOVERS):
        return "a tool's leftover"
    if opening.startswith(b"-----BEGIN") and b"PRIVATE KEY" in opening[:60]:
        return "a private key"
    if named(_MAY_HOLD_SECRETS) and not named(_SAMPLES):
        text = opening.decode("utf-8-sig", "replace")
        settings = (line.partition("=") for line in text.splitlines())
        if mask(text) != text or secrets_in((name, value.strip(" '\"")) for name, _, value in settings):
            return "it holds a secret"
    return None


async def _not_the_project_s(tree: Tree, start: str, suspects: list[LeftOut]) -> list[LeftOut]:
    """Without a folder that the project tracks, a file of its own that was moved, or one for Git LFS."""
    rows = [row.partition("\t") for row in fields(await tree.project.git("ls-tree", "-rtz", start))]
    ids, paths = {entry.split()[-1] for entry, _, _ in rows}, {path for _, _, path in rows}
    litter = []
    for each in suspects:
        if each.path in paths:
            continue
        if (tree.path / each.path).is_file():
            script = 'git hash-object --no-filters -- "$1"; git check-attr filter -- "$1"'
            found, _, attribute = (await tree.git.script("reading a file", script, each.path)).partition("\n")
            if (found in ids and (tree.path / each.path).stat().st_size) or "unspecified" not in attribute:
                continue
        litter.append(each)
    return litter
