"""Git's content filters, such as LFS, git-crypt and nbstripout, in a task's tree and on the way out of it.

The task's git has the user's own filter commands, and runs them in the sandbox. There a filter may fail, or a
worker may go round it, and no harm is done. So before work reaches a branch, each new version of a filtered
file is tried in a fresh tree of the base, where attributes and programs are beyond the worker's reach.
"""

import hashlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from surrogate.core.text import printable, tail
from surrogate.core.work import Finding
from surrogate.workspace.confined_git import ConfinedGit
from surrogate.workspace.gitfiles import common_dir
from surrogate.workspace.output import tells_of_failed_write
from surrogate.workspace.project import GitError, Project, checked, fields

_POINTER = b"version https://git-lfs"
_OID_LINE = "+oid sha256:"

# Takes pairs of a blob and its path, and prints the blobs that are not as their filter stores them.
# A filter that salts what it stores gives another blob each time, but it does undo its own.
_UNFIT = """\
xargs -0 -n 2 sh -c '
    plain=$(mktemp) && trap "rm -f $plain" EXIT
    git cat-file --filters --path="$2" "$1" > "$plain" &&
        again=$(git hash-object --path="$2" --stdin < "$plain") &&
        { [ "$again" = "$1" ] || [ "$(git hash-object --no-filters "$plain")" != "$1" ]; } || echo "$1"
' sh
"""
_REQUIRE = """\
for name; do
    git config "filter.$name.required" true
    for step in clean smudge; do
        [ -n "$(git config "filter.$name.$step")" ] || git config "filter.$name.$step" cat
    done
done
"""
_SWITCH_OFF = """\
for name; do
    for step in clean smudge process; do git config "filter.$name.$step" ""; done
    git config "filter.$name.required" false
done
"""


class NeedsTheUser(GitError):
    """Git cannot do at night what it would do by day. The task is held on the findings."""

    def __init__(self, why: str, findings: Sequence[Finding]) -> None:
        super().__init__(why)
        self.findings = tuple(findings)


async def defined_filters(project: Project) -> dict[str, set[str]]:
    """The user's filters by name, each with the steps that it has."""
    done = await project.git(
        "config", "-z", "--get-regexp", r"^filter\..*\.(clean|smudge|process)$", check=False
    )
    found: dict[str, set[str]] = {}
    for key, _, command in (row.partition("\n") for row in fields(done)):
        name, _, step = key.removeprefix("filter.").rpartition(".")
        found.setdefault(name, set()).update([step] if command else [])
    return {name: steps for name, steps in found.items() if steps}


async def check_out(
    git: ConfinedGit, project: Project, folder: str, target: Sequence[str], filters: dict[str, set[str]]
) -> dict[str, str]:
    """Check out through the filters. Those that fail are switched off, and given with what they said."""
    smudging, broken = [name for name, steps in filters.items() if steps != {"clean"}], dict[str, str]()
    while True:
        strict = [word for name in smudging for word in ("-c", f"filter.{name}.required=true")]
        done = await git("-C", folder, *strict, "checkout", "-qf", *target, "--", check=False)
        if done.ok or not smudging or tells_of_failed_write(done.stderr):
            break
        failed = [name for name in smudging if f"filter {name} failed" in done.stderr] or smudging
        await git.script("switching filters off", f'cd "./$1"; shift\n{_SWITCH_OFF}', folder, *failed)
        broken |= dict.fromkeys(failed, tail(printable(done.stderr).strip(), 600))
        smudging = [name for name in smudging if name not in failed]
    checked(done, "git checkout", project.path)
    # Git says so and exits 0, and the file would then count as deleted.
    if "unable to read" in done.stderr:
        fix = "check it out there once, so that a partial clone fetches them"
        raise GitError(f"{project.path} lacks files of the task's base: {fix}.\n{tail(done.stderr, 300)}")
    if "lfs" in smudging and _lfs_store(project).is_dir() and (left := await _pointers(git, project, folder)):
        broken["lfs"] = f"the content of {', '.join(left[:3])} is not in your clone: run `git lfs fetch`"
    return broken


async def _pointers(git: ConfinedGit, project: Project, folder: str) -> list[str]:
    """The files that are only pointers in the tree, while the user's own have their content."""
    rows = (await git("-C", folder, "lfs", "ls-files", check=False)).stdout.splitlines()
    names = [name for _, mark, name in (row.split(" ", 2) for row in rows) if mark == "-"]

    def has_content(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(len(_POINTER)) != _POINTER

    return [name for name in names if (project.path / name).is_file() and has_content(project.path / name)]


def cannot_run(broken: dict[str, str]) -> NeedsTheUser:
    told = [f"The git filter `{name}` cannot run in the task's tree: {why}" for name, why in broken.items()]
    fix = (
        "Its files would be left as they are stored. A mandate's `read` shows a filter its program, and "
        "`copy: [.git/NAME]` hands it state such as a key."
    )
    findings = [
        Finding(key=f"filter:{name}", kind="filter", path=None, evidence=why)
        for name, why in zip(broken, told, strict=True)
    ]
    return NeedsTheUser("\n".join([*told, fix]), findings)


async def filtered_versions(project: Project, base: str, since: str, tip: str) -> list[tuple[str, str, str]]:
    """The blob, path and filter of each new version of a file that is filtered in `base`."""
    if not (defined := await defined_filters(project)):
        return []
    log = ("log", "--format=", "-z", "--raw", "-c", "--no-abbrev", "--no-renames", "--no-show-signature")
    words = fields(await project.git(*log, f"{since}..{tip}"))
    versions = {
        (row.split()[-2], path)
        for row, path in zip(words[::2], words[1::2], strict=True)
        # The new mode stands before the ids, of which a merge has one for each parent.
        if row.split()[row.count(":")].startswith("100")
    }
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        await project.git("-c", "core.splitIndex=false", "read-tree", base, env=index)
        paths = "".join(f"{path}\0" for _, path in versions)
        rows = fields(
            await project.git("check-attr", "--cached", "-z", "--stdin", "filter", input=paths, env=index)
        )
    filter_of = dict(zip(rows[::3], rows[2::3], strict=True))
    return sorted((blob, path, filter_of[path]) for blob, path in versions if filter_of[path] in defined)


async def unfit_blobs(
    base_tree: ConfinedGit, versions: Sequence[tuple[str, str, str]], broken: dict[str, str]
) -> set[str]:
    """Of `filtered_versions`, those that the user's own commit would have stored in another form."""
    unfit = {blob for blob, _, name in versions if name in broken}
    if tried := [version for version in versions if version[2] not in broken]:
        pairs = "".join(f"{blob}\0{path}\0" for blob, path, _ in tried)
        script = f"export GIT_LFS_SKIP_SMUDGE=1\n{_REQUIRE}{_UNFIT}"
        names = {name for _, _, name in tried}
        unfit |= set((await base_tree.script("trying the filters", script, *names, input=pairs)).split())
    return unfit


def unfiltered(blob: str, path: str, name: str) -> Finding:
    why = f"{path} was not stored through the git filter `{name}`, which failed or was left out"
    return Finding(key=f"unfiltered:{blob}", kind="filter", path=path, evidence=why)


async def deliver_large_files(git: ConfinedGit, project: Project, since: str, tip: str) -> None:
    """Bring the content behind new LFS pointers into the project's own store, checked against its hash."""
    held = await git.script("listing large files", 'find "$dir/lfs/objects" -type f 2> /dev/null || :')
    oids = {path.rpartition("/")[2] for path in held.splitlines()}
    if not oids:
        return
    log = ("log", "--format=", "-p", "-m", "--text", "--no-textconv", "--no-ext-diff", "--no-color")
    patch = (await project.git(*log, "-G^oid sha256:", f"{since}..{tip}")).stdout
    store = _lfs_store(project, (await project.git("config", "lfs.storage", check=False)).stdout.strip())
    for oid in oids & {line.removeprefix(_OID_LINE) for line in patch.splitlines()}:
        name = f"{oid[:2]}/{oid[2:4]}/{oid}"
        if not oid.isalnum() or (target := store / name).exists():
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=target.parent) as file:
            await git.script("reading a large file", 'cat "$dir/lfs/objects/$1"', name, output=file.file)
            file.seek(0)
            if hashlib.file_digest(file, "sha256").hexdigest() != oid:
                raise GitError(f"the LFS object {oid} in the task's tree is damaged")
            os.chmod(file.name, 0o644)
            os.link(file.name, target)


def _lfs_store(project: Project, storage: str = "") -> Path:
    return common_dir(project.path) / (storage or "lfs") / "objects"
