"""Making a task's clone.

It is what `git clone --shared` would make, put together by hand: the sandbox sees the project's objects, but
not its refs or config. Files are copied from outside the sandbox, before any program of the task's has run.
"""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from surrogate.workspace import filters
from surrogate.workspace.confined_git import COPIED, START, ConfinedGit
from surrogate.workspace.copied import matches
from surrogate.workspace.gitfiles import common_dir, git_dir
from surrogate.workspace.hooks import hooks_folder
from surrogate.workspace.own_code import link_programs, relocate
from surrogate.workspace.project import GitError, Project, fields

_CLONE = f"""\
cd "./$1"
GIT_DEFAULT_REF_FORMAT=files git init -q --template= --object-format="$2"
mkdir -p .git/info .git/hooks
printf '%s\\n' "$3" > .git/objects/info/alternates
cat > .git/packed-refs
git update-ref {START} "$4"
"""
# What shapes the user's checkout, and so the task's.
_SHAPE = r"^(core\.sparsecheckout(cone)?|extensions\.partialclone|remote\..*\.promisor)$"
# With a promisor, git bears with the objects that a partial clone lacks. This one is no remote.
_PARTIAL = "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tpartialclone = none\n"
_GITS_OWN = ("config", "config.worktree", "index", "logs", "lfs", "modules", "worktrees", "fetch_head", "..")
_SHA1_LENGTH = 40


async def clone(
    git: ConfinedGit, project: Project, tree: Path, commit: str, branch: str, copy: Sequence[str] = ()
) -> dict[str, str]:
    """Clone into `tree`, the task's or a folder of it. Gives the filters that could not run, with why.

    The user's branches and tags come along, for `git diff main` and for versions made from tags.
    """
    folder = os.path.relpath(tree, git.path)
    source = common_dir(project.path)
    listed = await project.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags")
    # Other tasks' branches stay behind, and so does any whose name would clash with ours.
    left = (" refs/heads/night/", f" refs/heads/{branch.partition('/')[0]}/")
    rows = listed.stdout.split("\n")[:-1]
    refs = "".join(f"{row}\n" for row in rows if not any(name in f"{row}/" for name in left))
    hashes = "sha1" if len(commit) == _SHA1_LENGTH else "sha256"
    await git.script("cloning", _CLONE, folder, hashes, str(source / "objects"), commit, input=refs)
    shape = fields(
        await project.git("config", "-z", "--type=bool-or-str", "--get-regexp", _SHAPE, check=False)
    )
    try:
        _copy_git_files(project.path, tree, dict(row.partition("\n")[::2] for row in shape), copy)
    except OSError as error:
        raise GitError(f"cannot copy files from {source} into the task's tree: {error}") from error
    target = ("-B", branch, commit) if branch else ("--detach", commit)
    broken = await filters.check_out(git, project, folder, target, await filters.defined_filters(project))
    if await project.read(commit, ".gitmodules") is not None:
        broken |= await _clone_submodules(git, project, tree, commit)
    return broken


def is_filter_state(pattern: str) -> bool:
    """`copy: [.git/git-crypt]` names such a folder. Git's own, whose config may hold a login, never come."""
    parts = PurePosixPath(pattern).parts
    return len(parts) == 2 and parts[0] == ".git" and parts[1].lower() not in _GITS_OWN


def _copy_git_files(checkout: Path, tree: Path, shape: dict[str, str], copy: Sequence[str]) -> None:
    """What a checkout depends on: shallow, sparse and partial clones, attributes, filters' state."""
    source, config = common_dir(checkout), ""
    for name in ("shallow", "info/attributes"):
        _copy_file(source / name, tree / ".git" / name)
    for pattern in copy:
        if is_filter_state(pattern):
            # git-crypt keeps a key for each worktree.
            name = Path(pattern).name
            _copy(next(filter(Path.exists, [git_dir(checkout) / name]), source / name), tree / ".git" / name)
    if shape.get("core.sparsecheckout") == "true":
        _copy_file(git_dir(checkout) / "info/sparse-checkout", tree / ".git/info/sparse-checkout")
        cone = shape.get("core.sparsecheckoutcone") == "true"
        config += f"[core]\n\tsparsecheckout = true\n\tsparsecheckoutcone = {cone}\n"
    if any(not key.startswith("core.") and value != "false" for key, value in shape.items()):
        config += _PARTIAL
    with (tree / ".git/config").open("a") as file:
        file.write(config)


async def _clone_submodules(git: ConfinedGit, project: Project, tree: Path, commit: str) -> dict[str, str]:
    """Those that the user has checked out. The others stay empty, as they are for the user."""
    broken: dict[str, str] = {}
    for row in fields(await project.git("ls-tree", "-rz", commit)):
        entry, _, path = row.partition("\t")
        _, kind, pinned = entry.split()
        if kind != "commit" or not (project.path / path / ".git").exists():
            continue
        if (tree / path).resolve() == tree / path and await (module := project.inner(path)).resolve(pinned):
            (tree / path).mkdir(parents=True, exist_ok=True)
            broken |= await clone(git, module, tree / path, pinned, "")
            await git("-C", str(tree), "submodule", "--quiet", "init", "--", path, check=False)
    return broken


async def copy_untracked(
    git: ConfinedGit, project: Project, tree: Path, commit: str, copy: Sequence[str]
) -> None:
    """Bring what git does not track: hooks, excludes and the `copy` files."""
    source, tree = project.path.resolve(), tree.resolve()
    wanted = [path for pattern in copy for path in matches(source, pattern)]
    hooks, in_checkout = await hooks_folder(project)
    if in_checkout:
        await git("config", "core.hooksPath", str(in_checkout))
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
            if (tree / name).resolve() == tree / name:
                relocate(tree / name, source, tree)
        link_programs(source, tree)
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
