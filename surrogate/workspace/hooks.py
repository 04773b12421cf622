"""The user's commit hooks in a task's tree: as the user and the base commit have them, and confined."""

import os
import tarfile
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from surrogate.workspace.confined_git import START, ConfinedGit
from surrogate.workspace.gitfiles import common_dir, user_settings
from surrogate.workspace.own_code import installed_folders
from surrogate.workspace.project import Project

COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg")
_LARGEST_HOOK = 200_000
_BASE_COPY = "surrogate-base-hooks"
_NODE_LAUNCHERS = ("npx", "npm", "pnpm", "yarn", "bun", "husky", "lint-staged")

# Puts the user's hooks back in $1, and prints the folder to run. If the task changed tracked hooks, which lie
# under $2, that is a copy of the base's beside them. The rest are pairs of a link to lend and its target.
_PREPARE = f"""\
hooks=$1 top=$2; shift 2
mkdir -p "$hooks" && tar -xf - -C "$hooks"
: > "$dir/surrogate-lent"
lend() {{
    echo "$1" >> "$dir/surrogate-lent"
    grep -qxF "/$1" "$dir/info/exclude" || echo "/$1" >> "$dir/info/exclude"
}}
if [ -n "$top" ] && ! git diff --quiet {START} -- "$top"; then
    copy=$(dirname "$top")/{_BASE_COPY}; copy=${{copy#./}}
    mkdir -p "$top" && rm -rf "$copy" && cp -R "$top" "$copy" && lend "$copy"
    git ls-files -- "$top" | while IFS= read -r file; do rm -f "$copy${{file#"$top"}}"; done
    ! git cat-file -e "{START}:$top" 2> /dev/null || git archive "{START}:$top" | tar -xf - -C "$copy"
    hooks=$copy${{hooks#"$top"}}
fi
while [ $# -gt 0 ]; do
    [ -e "$1" ] || {{ ln -s "$2" "$1" && lend "$1"; }}
    shift 2
done
echo "$hooks"
"""
_CLEAR = 'while IFS= read -r path; do rm -rf "./$path"; done < "$dir/surrogate-lent"'


async def hooks_folder(project: Project) -> tuple[Path, Path | None]:
    """Where the user's git looks for hooks, and its name in the checkout if it lies among the files."""
    checkout = project.path.resolve()
    setting = await project.git("config", "--path", "--get-all", "core.hooksPath", check=False)
    # The last is our own, which keeps hooks from running in the project.
    theirs = setting.stdout.split("\n")[:-2]
    return locate(checkout, theirs[-1] if theirs else "")


def locate(checkout: Path, setting: str) -> tuple[Path, Path | None]:
    folder = checkout / os.path.expanduser(setting) if setting else common_dir(checkout) / "hooks"
    inside = checkout in folder.parents and not {".git", ".."} & set(folder.relative_to(checkout).parts)
    return folder, folder.relative_to(checkout) if inside else None


def hooks_of(checkout: Path) -> str:
    """The text of the commit hooks that the user's git would run there."""
    setting = user_settings(checkout, r"^core\.hookspath$").get("core.hookspath", "")
    return hook_texts(locate(checkout.resolve(), setting)[0])


def hook_texts(folder: Path) -> str:
    """What the commit hooks say. husky's, in `_`, only call their namesakes one folder up."""
    texts = []
    for path in (place / name for place in _with_husky(folder) for name in COMMIT_HOOKS):
        with suppress(OSError), path.open(errors="replace") as file:
            texts.append(file.read(_LARGEST_HOOK))
    return "\n".join(texts)


def installed_for(commands: str, checkout: Path) -> list[Path]:
    """The checkout's virtualenvs and `node_modules` that hooks or filters with this text run from."""
    return [
        folder
        for folder in installed_folders(checkout)
        if str(folder.relative_to(checkout)) in commands
        or (folder.name == "node_modules" and any(name in commands for name in _NODE_LAUNCHERS))
    ]


@asynccontextmanager
async def users_hooks(git: ConfinedGit, project: Project) -> AsyncIterator[tuple[str, ...]]:
    """Gives git's options for a commit that runs them, whatever the worker did to the tree's own."""
    checkout = project.path.resolve()
    folder, inside = await hooks_folder(project)
    if not (texts := hook_texts(folder)) and not inside:
        yield ("-c", "core.hooksPath=.git/hooks")
        return
    tracked = await project.git("ls-files", "-z", "--", str(inside)) if inside else None
    left_to_git = {Path(name).name for name in tracked.stdout.split("\0")} if tracked else set()
    lent = [str(path) for it in installed_for(texts, checkout) for path in (it.relative_to(checkout), it)]
    top = str(_with_husky(inside)[-1]) if inside else ""
    with tempfile.TemporaryFile() as packed:
        with tarfile.open(fileobj=packed, mode="w", dereference=True) as archive:
            for path in folder.glob("*"):
                if path.is_file() and path.name not in left_to_git and path.suffix != ".sample":
                    archive.add(path, path.name, filter=_as_ours)
        packed.seek(0)
        place = str(inside or ".git/hooks")
        to_run = await git.script("preparing the hooks", _PREPARE, place, top, *lent, input=packed)
    try:
        yield ("-c", f"core.hooksPath={to_run}")
    finally:
        await git.script("clearing up after the hooks", _CLEAR)


def _with_husky(folder: Path) -> list[Path]:
    return [folder, folder.parent] if folder.name == "_" and folder.parent.name else [folder]


def _as_ours(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """Or root's tar would try to give the file to its owner."""
    entry.uid, entry.gid, entry.uname, entry.gname = os.getuid(), os.getgid(), "", ""
    return entry
