"""Finding each task's repository and base commit, and a branch name that is free."""

import os
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path

from surrogate.core.ids import task_branch
from surrogate.core.mandate import TaskSpec
from surrogate.core.naming import suggestion
from surrogate.store.document import Node
from surrogate.store.home import Home
from surrogate.tasks.project_files import ProjectFiles, accepted_files
from surrogate.workspace.by_day import read_path
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project


@dataclass(frozen=True)
class Origin:
    root: Path
    files: ProjectFiles
    commit: str = ""
    branches: tuple[str, ...] = ()
    dirty: bool = False
    warnings: list[str] = field(default_factory=list)
    checked_out: str | None = None


async def find_origin(home: Home, launcher: Launcher, task: TaskSpec, written: Node) -> Origin:
    folder, at = Path(os.path.realpath(task.project)), written.at("project")
    if task.on and not os.path.exists(folder):
        # The path is that server's.
        return Origin(Path(task.project), ProjectFiles())
    if not os.path.isdir(folder):
        what = "is not a folder" if os.path.exists(folder) else "does not exist"
        fix = "correct the path; a relative one starts at the mandate's folder"
        raise at.wrong(f"the project {task.project} {what}", fix)
    root = await Project(launcher, folder).root()
    if task.in_place and root != folder:
        return Origin(folder, await accepted_files(home, Project(launcher, folder), "", None))
    make_one = f"run `git init` and make a first commit in {shlex.quote(str(folder))}, or correct the path"
    if root is None:
        raise at.wrong(f"the project {folder} is not a git repository, or git will not open it", make_one)
    project = Project(launcher, root)
    commit, branches = await project.resolve(task.base or "HEAD"), await project.branches()
    if commit is None and task.base and branches:
        raise written.at("base").wrong(
            f"{root} has no branch or commit `{task.base}`", suggestion(task.base, branches)
        )
    if commit is None and not task.in_place:
        raise at.wrong(f"the repository {root} has no commit yet", "commit something first")
    files = await accepted_files(home, project, commit or "", task.base)
    origin = Origin(root, files, commit or "", branches, await project.is_dirty(), list(files.warnings))
    origin = replace(origin, checked_out=await project.current_branch())
    if root != folder:
        if not (await project.git("ls-tree", origin.commit, "--", f":(literal){folder}")).stdout:
            raise at.wrong(f"the project {folder} is not a git repository, nor committed in {root}", make_one)
        origin.warnings.append(f"{folder} is part of {root}: commands run, and paths start, at that root")
    return origin


def check_branch(night: str, task: TaskSpec, origin: Origin, written: Node) -> None:
    """Git keeps branches as paths, so `night` blocks everything under `night/`."""
    wanted = task_branch(night, task.id)
    for branch in () if task.in_place else origin.branches:
        if f"{wanted}/".startswith(f"{branch}/") or branch.startswith(f"{wanted}/"):
            rename = shlex.join(["git", "-C", str(origin.root), "branch", "-m", branch, f"old-{branch}"])
            other_id = ", or give the task another id" if branch.startswith(wanted) else ""
            what = f"the branch `{branch}` in {origin.root} collides with this task's branch `{wanted}`"
            raise written.at("id").wrong(what, f"rename it with `{rename}`{other_id}")


def check_read(home: Home, task: TaskSpec, written: Node) -> None:
    """`read` shows a folder that a task needs, and is no way to open all that the sandbox hides."""
    root = Path(task.project)
    for path in task.read:
        found = read_path(path, root).resolve()
        if any(kept.resolve().is_relative_to(found) for kept in (Path.home(), home.root, root)):
            what = f"`read`: {path} holds your home folder, the surrogate's, or the project's own checkout"
            raise written.at("read").wrong(
                what, "name the very folders that the task needs, such as ../shared"
            )
        if found.is_relative_to(home.root.resolve()):
            raise written.at("read").wrong(f"`read`: {path} is in the surrogate's home", "leave it out")
        if not os.path.isabs(os.path.expanduser(path)) and not path.startswith("../"):
            raise written.at("read").wrong(f"`read`: {path} is inside the project", f"write `copy: [{path}]`")
        if Path(path).parts.count("..") >= len(root.parts):
            raise written.at("read").wrong(f"`read`: {path} climbs above the root", "write its full path")
