"""Making a task's clone.

It is what `git clone --shared` would make, put together by hand: the sandbox sees the project's objects, but
not its refs or config. Files are copied from outside the sandbox, before any program of the task's has run.
"""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from surrogate.workspace.confined_git import COPIED, START, ConfinedGit
from surrogate.workspace.copied import matches
from surrogate.workspace.gitfiles import common_dir
from surrogate.workspace.project import GitError, Project, fields

_CLONE = f"""\
cd "./$1"
GIT_DEFAULT_REF_FORMAT=files git init -q --template= --object-format="$2"
mkdir -p .git/info .git/hooks
printf '%s\\n' "$3" > .git/objects/info/alternates
[ -z "$4" ] || printf %s "$4" > .git/shallow
cat > .git/packed-refs
git update-ref {START} "$5"
if [ -n "$6" ]; then git checkout -q -B "$6" "$5" --; else git checkout -q --detach "$5" --; fi
"""
_SHA1_LENGTH = 40


async def clone(git: ConfinedGit, project: Project, commit: str, branch: str, folder: str = ".") -> None:
    """The user's branches and tags come along, for `git diff main` and for versions made from tags."""
    source = common_dir(project.path)
    listed = await project.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags")
    # Other tasks' branches stay behind, and so does any whose name would clash with ours.
    left = (" refs/heads/night/", f" refs/heads/{branch.partition('/')[0]}/")
    rows = listed.stdout.split("\n")[:-1]
    refs = "".join(f"{row}\n" for row in rows if not any(name in f"{row}/" for name in left))
    shallow = (source / "shallow").read_text("ascii") if (source / "shallow").exists() else ""
    hashes = "sha1" if len(commit) == _SHA1_LENGTH else "sha256"
    await git.script(
        "cloning", _CLONE, folder, hashes, str(source / "objects"), shallow, commit, branch, input=refs
    )
    if await project.read(commit, ".gitmodules") is not None:
        await _clone_submodules(git, project, commit, folder)


async def _clone_submodules(git: ConfinedGit, project: Project, commit: str, folder: str) -> None:
    """Those that the user has checked out. The others stay empty, as they are for the user."""
    for row in fields(await project.git("ls-tree", "-rz", commit)):
        entry, _, path = row.partition("\t")
        _, kind, pinned = entry.split()
        if kind != "commit" or not (project.path / path / ".git").exists():
            continue
        if await (module := project.inner(path)).resolve(pinned):
            await clone(git, module, pinned, "", f"{folder}/{path}")
            await git("-C", folder, "submodule", "--quiet", "init", "--", path, check=False)


async def copy_untracked(
    git: ConfinedGit, project: Project, tree: Path, commit: str, copy: Sequence[str]
) -> None:
    """Bring what git does not track: hooks, excludes and the `copy` files."""
    source, tree = project.path.resolve(), tree.resolve()
    wanted = [path for pattern in copy for path in matches(source, pattern)]
    setting = await project.git("config", "--local", "--includes", "--path", "core.hooksPath", check=False)
    hooks = source / setting.stdout.removesuffix("\n") if setting.ok else common_dir(source) / "hooks"
    in_checkout = source in hooks.parents and not {".git", ".."} & set(hooks.relative_to(source).parts)
    if in_checkout:
        await git("config", "core.hooksPath", str(hooks.relative_to(source)))
        wanted += [hooks] if hooks.exists() else []
    tracked = await project.tracked(commit) if wanted else frozenset()
    folders = {str(parent) for path in tracked for parent in PurePosixPath(path).parents}
    copied = sorted({name for path in wanted for name in _untracked(source, path, tracked, folders)})
    try:
        if not in_checkout and hooks.is_dir():
            skipped = shutil.ignore_patterns("*.sample")
            shutil.copytree(
                hooks, tree / ".git/hooks", ignore=skipped, dirs_exist_ok=True, copy_function=_copy_file
            )
        for name in copied:
            _copy(source / name, tree / name)
        exclude = common_dir(source) / "info/exclude"
        ours = "".join("\n/" + re.sub(r"([][*?\\ ])", r"\\\1", name) for name in copied) + "\n"
        theirs = exclude.read_bytes() if exclude.is_file() else b""
        (tree / ".git/info/exclude").write_bytes(theirs + os.fsencode(ours))
        (tree / ".git" / COPIED).write_bytes(os.fsencode("".join(f"{name}\0" for name in copied)))
    except OSError as error:
        raise GitError(f"cannot copy files from {source} into the task's tree: {error}") from error


def _untracked(source: Path, path: Path, tracked: frozenset[str], folders: set[str]) -> Iterator[str]:
    name = path.relative_to(source)
    # A tracked link or submodule on the way could lead the copy out of the tree.
    if ".git" in name.parts or any(str(part) in tracked for part in (name, *name.parents)):
        return
    if str(name) not in folders:
        yield str(name)
    elif path.is_dir():
        for child in path.iterdir():
            yield from _untracked(source, child, tracked, folders)


def _copy(source: Path, target: Path) -> None:
    """A link that is named is followed, since what it points to is likely hidden from the task."""
    if os.path.lexists(target) or target.parent.resolve() != target.parent:
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, copy_function=_copy_file)
    else:
        _copy_file(source, target)


def _copy_file(source: str | Path, target: str | Path) -> None:
    """Sockets, pipes and broken links are left behind."""
    if os.path.isfile(source):
        shutil.copy2(source, target)
