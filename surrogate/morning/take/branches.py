"""The branch that `take` makes: its name, and the commands that push it and open a pull request."""

import shlex
from itertools import count
from pathlib import Path

from surrogate.core.errors import BadInput, Problem
from surrogate.core.night.state import Night
from surrogate.tasks.bases import Base
from surrogate.workspace.project import Project

# Begins the reflog entry of a branch that `take` made.
_MADE = "surrogate take"


async def check_name(project: Project, night: Night, name: str) -> None:
    valid = await project.git("check-ref-format", "--branch", name, check=False)
    if valid.stdout.strip() != name or not valid.ok or name.startswith("night/"):
        raise BadInput(Problem(f"{name!r} cannot name a branch of yours", "try --branch morning"))
    if _collides(name, await project.branches()) and not await _left_by_a_crash(project, night, name):
        raise _in_use(project, name)


async def create(
    project: Project, night: Night, wanted: str | None, commit: str, contents: str
) -> tuple[str, str]:
    """Gives its name and commit. By `contents`, the branch of a take that was killed is found again."""
    used = await project.branches()
    for number in count(1):
        name = wanted or f"take-{night.id}" + f"-{number}" * (number > 1)
        if not _collides(name, used):
            break
        if await _left_by_a_crash(project, night, name) == contents:
            return name, await project.resolve(f"refs/heads/{name}") or commit
        if wanted:
            raise _in_use(project, name)
    entry = f"{_MADE} {night.id} {contents}"
    await project.clear_dead_lock(f"refs/heads/{name}")
    await project.git("update-ref", "--create-reflog", "-m", entry, f"refs/heads/{name}", commit, "")
    return name, commit


def _collides(name: str, used: tuple[str, ...]) -> bool:
    """Git keeps branches as paths, so `a` also blocks `a/b`."""
    return any(f"{name}/".startswith(f"{other}/") or other.startswith(f"{name}/") for other in used)


def _in_use(project: Project, name: str) -> BadInput:
    return BadInput(Problem(f"{name} is in use in {project.path}", "give --branch a new name"))


async def _left_by_a_crash(project: Project, night: Night, name: str) -> str | None:
    """The contents of a branch that a take of this night made, and that the log does not know."""
    if any(task.taken and task.taken.branch == name for task in night.tasks.values()):
        return None
    last = await project.git("log", "--walk-reflogs", "-1", "--format=%gs", f"refs/heads/{name}", check=False)
    return last.stdout.strip().partition(f"{_MADE} {night.id} ")[2] or None


async def how_to_publish(base: Base, name: str, title: str, text: Path) -> list[str]:
    project = base.project
    remotes = (await project.git("remote")).stdout.split()
    tracked = await project.git("config", f"branch.{base.name}.remote", check=False)
    pushed_to = await project.git("config", "remote.pushDefault", check=False)
    choices = (pushed_to.stdout.strip(), tracked.stdout.strip(), "origin", *remotes)
    remote = next((choice for choice in choices if choice in remotes), "origin")
    # A night's branch is not on the remote, and neither is a bare commit.
    target = base.name.removeprefix(f"{remote}/")
    is_branch = not target.startswith("night/") and await project.resolve(f"refs/heads/{target}")
    opening = ["gh", "pr", "create", "--head", name, *(("--base", target) if is_branch else ())]
    opening += ["--title", title, "--body-file", str(text)]
    return [
        f"The text of a pull request is in {text}",
        "To push the branch and open it" + (":" if remotes else ", once the project has a remote:"),
        "  " + shlex.join(["git", "-C", str(project.path), "push", "-u", remote, name]),
        f"  (cd {shlex.quote(str(project.path))} && {shlex.join(opening)})",
    ]
