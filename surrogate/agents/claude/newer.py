"""Using the user's own Claude Code when it is newer than the pinned one, and passes the self-test.

The service refuses a new model to an old client, so the pin alone would lock users out of new models.
"""

import asyncio
import json
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

from surrogate.agents.claude import binary, user
from surrogate.agents.worker import Turn
from surrogate.core.mandate import TaskSpec
from surrogate.guard.policy import Policy
from surrogate.store.home import Home, write_whole
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig, task_run_config
from surrogate.workspace.sandbox_check import sandbox_problem

SelfTest = Callable[[Turn, Path], Awaitable[str | None]]


@dataclass(frozen=True)
class ChosenClient:
    program: Path | None
    # Why the user's newer one is not used.
    passed_over: str = ""


_CHOICES: WeakKeyDictionary[Launcher, dict[str, asyncio.Task[ChosenClient]]] = WeakKeyDictionary()


async def choose(launcher: Launcher, self_test: SelfTest) -> ChosenClient:
    """An update in the night is tested in its turn, and tasks that start together share one test."""
    pinned, own = binary.find(), binary.users_own()
    if own is None or pinned is None or own.resolve() == pinned.resolve():
        return ChosenClient(pinned)
    found = own.stat()
    identity, choices = (
        f"{own.resolve()} {found.st_size} {found.st_mtime_ns}",
        _CHOICES.setdefault(launcher, {}),
    )
    if identity not in choices:
        choices[identity] = asyncio.create_task(_compare(own, pinned, identity, launcher, self_test))
    return await asyncio.shield(choices[identity])


async def _compare(
    own: Path, pinned: Path, identity: str, launcher: Launcher, self_test: SelfTest
) -> ChosenClient:
    said = await launcher.run([str(own), "--version"], RunConfig("claude-version", Path("/")), timeout=30)
    version = said.stdout.partition(" ")[0].strip()
    if not said.ok or _numbers(version) <= _numbers(binary.pinned_version()):
        return ChosenClient(pinned)
    record, passed = Home.locate().root / "claude-client.json", {"passed": f"{identity} {version}"}
    if user.read_object(record) == passed:
        return ChosenClient(own)
    with tempfile.TemporaryDirectory(prefix="surrogate-self-test-", ignore_cleanup_errors=True) as folder:
        fault = await self_test(await _trial_turn(Path(folder).resolve(), launcher), own)
    if fault:
        return ChosenClient(
            pinned, f"your Claude Code {version} is not used, since it failed the self-test: {fault}"
        )
    if record.parent.is_dir():
        with suppress(OSError):
            write_whole(record, json.dumps(passed))
    return ChosenClient(own)


async def _trial_turn(folder: Path, launcher: Launcher) -> Turn:
    project, tree, home = folder / "project", folder / "tree", folder / "home"
    for repository in (project, tree):
        await launcher.run(["git", "init", "-q", str(repository)], RunConfig(folder.name, folder), timeout=60)
    run_config = task_run_config(
        owner=folder.name,
        tree=tree,
        project=project,
        task_dir=home / "task",
        home=home,
        caches=home / "caches",
        sandboxed=await sandbox_problem(launcher) is None,
    )
    temp = Path(run_config.env["TMPDIR"])
    return Turn(
        night="trial",
        spec=TaskSpec(id="self-test", project=str(project), goal="self-test"),
        run_config=run_config,
        policy=Policy(
            worktree=tree, project=project, home=home, base="", branch="", tracked=frozenset(), temp=temp
        ),
        state_dir=home / "task" / "agent",
        brief="",
        message="",
    )


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.partition("-")[0].split(".") if part.isdecimal()]
