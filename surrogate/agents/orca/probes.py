"""The read-only probes of Orca and of the project that it is to work on."""

import shlex
import shutil
from pathlib import Path

from surrogate.agents.orca import cli
from surrogate.agents.orca.cli import OrcaError, as_object
from surrogate.core.errors import Problem
from surrogate.workspace.launcher import Launcher

_CONTRACT = "orchestration.contract.v1"
OLDEST, NEWEST_KNOWN = "1.4.178", "1.4.265"
_NAMES = ("orca", "runtime", "version", "runs", "binding", "projects")


async def probes(launcher: Launcher, project: Path | None) -> list[tuple[str, Problem | None]]:
    """`project` is a team-flow project to check as well. A probe that cannot be run counts as a miss."""
    problems = await _of_orca(launcher, project)
    untried = Problem("not tried, since Orca does not answer", "mend that first")
    found = list(zip(_NAMES, [*problems, *[untried] * len(_NAMES)], strict=False))
    return [*found, ("target", _target(project))] if project else found


async def _of_orca(launcher: Launcher, project: Path | None) -> list[Problem | None]:
    orca = cli.program()
    if not shutil.which(orca):
        install = "install Orca (on macOS: `brew install --cask stablyai/orca/orca`)"
        return [Problem(f"`{orca}` is not on PATH", f"{install}, or name it in {cli.PROGRAM_VARIABLE}")]
    try:
        runtime = as_object((await cli.call(launcher, "status")).get("runtime"))
    except OrcaError as error:
        return [None, Problem(str(error), f"run `{orca} open`")]
    if runtime.get("state") != "ready":
        return [None, Problem(f"Orca's runtime is {runtime.get('state')}", f"run `{orca} open`")]
    # A night opens a terminal of its own, so it need not be started in one.
    too_old = Problem("this Orca cannot bind a Run to a coordinator", "update Orca")
    coordinator = None if _CONTRACT in (runtime.get("capabilities") or ()) else too_old
    version = _version_problem(str(runtime.get("appVersion", "")))
    return [
        None,
        None,
        version,
        await _orchestration(launcher),
        coordinator,
        await _projects(launcher, project),
    ]


def _version_problem(version: str) -> Problem | None:
    def numbers(text: str) -> list[int]:
        return [int(part) for part in text.partition("-")[0].split(".") if part.isdecimal()]

    # A build from source calls itself 0.0.0. The probes that follow say what it can do.
    if any(found := numbers(version)) and found < numbers(OLDEST):
        return Problem(f"Orca {version} is older than {OLDEST}", "update Orca")
    if found[:2] > numbers(NEWEST_KNOWN)[:2]:
        what = f"Orca {version} is of a later series than {NEWEST_KNOWN}, the last that this version knows"
        return Problem(what, "update decision-surrogate, or try one small task by day first")
    return None


async def _orchestration(launcher: Launcher) -> Problem | None:
    try:
        await cli.call(launcher, "orchestration run-list")
    except OrcaError as error:
        return Problem(str(error), "update Orca, or turn orchestration on under Settings → Experimental")
    return None


async def _projects(launcher: Launcher, project: Path | None) -> Problem | None:
    add = f"run `{cli.program()} repo add --path {shlex.quote(str(project)) if project else 'PROJECT'}`"
    try:
        listed = await cli.call(launcher, "worktree list", limit=10_000)
    except OrcaError as error:
        return Problem(str(error), add)
    known = {Path(tree["path"]).resolve() for tree in listed["worktrees"]}
    if project and project.resolve() not in known:
        return Problem(f"Orca does not know {project}", add)
    return None if known else Problem("Orca has no project", add)


def _target(project: Path) -> Problem | None:
    if missing := [f"{name}/" for name in (".team-flow", "changes") if not (project / name).is_dir()]:
        what = f"{project} is no team-flow project: it has no {' or '.join(missing)}"
        return Problem(what, "name the project's root, or begin with team-flow's own workflow-start")
    return None
