"""Running a task's checks in a fresh tree, where only what was committed can make them pass."""

import asyncio
import errno
import os
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from surrogate.core.errors import SurrogateError
from surrogate.core.mandate import TaskSpec
from surrogate.core.text import tail
from surrogate.verify import junit
from surrogate.verify.differences import DAY_ONLY, Difference, find_differences
from surrogate.verify.runners import RunResults, plain, read
from surrogate.verify.runs import LONGEST_OUTPUT, Run
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.output import tells_of_failed_write
from surrogate.workspace.own_code import in_tree, pointed_at_tree
from surrogate.workspace.project import Project
from surrogate.workspace.run_config import RunConfig
from surrogate.workspace.scratch import remove_home
from surrogate.workspace.services import ServiceNotReady, services_up
from surrogate.workspace.tree import Tree

# The night is stopping, and cannot wait for long.
_HURRIED_TEARDOWN_SECONDS = 10
# A Python in the user's checkout would otherwise write there.
_LEAVES_NO_TRACE = {"PYTHONDONTWRITEBYTECODE": "1"}
# A check that failed has often removed what it wrote, so the disk is no longer quite full.
_LITTLE_ROOM, _FEW_FILES = 10**9, 50_000


@dataclass(frozen=True, slots=True)
class Trial:
    """A run for each check, or none and the reason when `setup` failed or a service did not get ready."""

    runs: tuple[Run, ...] = ()
    setup_error: str = ""
    service_failed: bool = False
    # What the user's hooks said, if a commit was rehearsed and they refused it.
    refusal: str = ""
    # What the set-up, the service or the hooks missed that the user has by day.
    differences: tuple[Difference, ...] = ()
    broken_filters: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class CheckRunner:
    """Runs one task's `setup`, `services`, `done_when` and `teardown`. Each command has `seconds`."""

    launcher: Launcher
    spec: TaskSpec
    project: Project
    run_config: RunConfig
    seconds: float

    @asynccontextmanager
    async def fresh_tree(self, commit: str, *, copy: Sequence[str]) -> AsyncIterator[Tree]:
        async with self._fresh_tree(commit, copy) as (tree, _):
            yield tree

    @asynccontextmanager
    async def _fresh_tree(
        self, commit: str, copy: Sequence[str]
    ) -> AsyncIterator[tuple[Tree, dict[str, str]]]:
        tree = Tree(self.launcher, self.run_config, self.project, copy)
        try:
            yield tree, await tree.create(commit, "check")
        finally:
            await asyncio.shield(tree.remove())
            await asyncio.shield(asyncio.to_thread(remove_home, self.run_config.sandbox))

    async def trial(
        self,
        commit: str,
        alter: Callable[[Tree], Awaitable[object]] | None = None,
        *,
        unconfined: bool = False,
    ) -> Trial:
        """`alter` changes the fresh tree before `setup` runs.

        `unconfined` needs the user's yes. The checks then have no sandbox, and all of our own variables.
        """
        open_config = replace(self.run_config, sandbox=None, inherit_env=True).widened(env=_LEAVES_NO_TRACE)
        async with self.fresh_tree(commit, copy=self.spec.copy) as tree:
            if alter:
                await alter(tree)
            return await self._set_up_and_check(replace(self, run_config=open_config) if unconfined else self)

    async def rehearsal(self, commit: str) -> Trial:
        """A trial, and then a commit with the user's hooks."""
        async with self._fresh_tree(commit, self.spec.copy) as (tree, broken):
            trial = replace(await self._set_up_and_check(self), broken_filters=broken)
            if not trial.setup_error and (refusal := await tree.rehearse_commit()):
                return replace(trial, refusal=refusal, differences=await self._differences(refusal))
            return trial

    async def checks(self) -> tuple[Run, ...]:
        """Run `done_when` in the tree as it is, with the services up. A failure is run once more."""
        runs = []
        async with services_up(self.launcher, self.spec.services, await self._pointed_at_tree()):
            for command in self.spec.done_when:
                run = await self._run(command, self.seconds, is_check=True)
                if not run.passed and not run.did_not_run:
                    run = run.confirmed_by(await self._run(command, self.seconds, is_check=True))
                self._raise_if_out_of_room(run)
                if said := "\n".join([*run.results.skipped.values(), *[run.output] * (not run.passed)]):
                    run = replace(run, differences=await self._differences(said))
                if not run.passed and not run.differences and command in self.spec.day_only:
                    run = replace(run, differences=(Difference(DAY_ONLY),))
                runs.append(run)
        return tuple(runs)

    async def _set_up_and_check(self, checker: "CheckRunner") -> Trial:
        patience = self.seconds
        try:
            for command in self.spec.setup:
                if (run := await self._run(command, self.seconds)).code != 0:
                    self._raise_if_out_of_room(run)
                    error = f"`{command}` failed:\n{tail(run.output.strip(), LONGEST_OUTPUT)}"
                    return Trial(setup_error=error, differences=await self._differences(run.output))
            return Trial(await checker.checks())
        except ServiceNotReady as error:
            differences = await self._differences(str(error))
            return Trial(setup_error=str(error), service_failed=True, differences=differences)
        except asyncio.CancelledError:
            patience = min(patience, _HURRIED_TEARDOWN_SECONDS)
            raise
        finally:
            for command in self.spec.teardown:
                await self._run(command, patience)

    def _raise_if_out_of_room(self, run: Run) -> None:
        """That says nothing of the work. A test may print the same words, so the disk must agree."""
        if run.passed or not tells_of_failed_write(run.output):
            return
        for folder in (self.run_config.cwd, self.run_config.environment()["TMPDIR"]):
            disk, said = os.statvfs(folder), f"{os.strerror(errno.ENOSPC)}: `{run.command}` failed"
            if (free := disk.f_bavail * disk.f_frsize) < _LITTLE_ROOM:
                raise SurrogateError(f"{said}, and only {free // 10**6} MB are free in {folder}")
            # A disk that sets no limit on files counts none.
            if disk.f_files and disk.f_favail < _FEW_FILES:
                raise SurrogateError(f"{said}, and only {disk.f_favail} more files fit in {folder}")

    async def _differences(self, output: str) -> tuple[Difference, ...]:
        return await find_differences(output, self.launcher, self.run_config, self.project.path)

    async def _pointed_at_tree(self) -> RunConfig:
        """Anew for each command, since the set-up may have installed the project somewhere."""
        return await asyncio.to_thread(pointed_at_tree, self.run_config, self.project.path)

    async def _run(self, command: str, seconds: float, *, is_check: bool = False) -> Run:
        """Run one command, and read the JUnit reports that it leaves."""
        run_config = await self._pointed_at_tree()
        tree, env = run_config.cwd, run_config.environment()
        # With no sandbox to hide the checkout, `cd /path/to/it && pytest` would judge the user's own files.
        script = in_tree(command, self.project.path, tree) if is_check and not run_config.sandbox else command
        temp = Path(env["TMPDIR"])
        asked_for = temp / f"junit-{secrets.token_hex(4)}.xml"
        earlier = junit.reports_in(tree, command)
        run_config = run_config.widened(env=junit.asking_pytest(asked_for, command, tree, env))
        done = await self.launcher.shell(script, run_config, timeout=seconds)
        # Without the tree's own path, one task's baseline serves another.
        lines = plain(done.stdout).replace(f"{tree}/", "").replace(str(tree), ".").splitlines(keepends=True)
        output = "".join(line for line in lines if asked_for.name not in line)

        def read_results() -> RunResults:
            reports = [
                path for path, at in junit.reports_in(tree, command).items() if earlier.get(path) != at
            ]
            tests = [test for path in reports for test in junit.read_report(path, tree)]
            tests += junit.read_report(asked_for, temp)
            with suppress(OSError):
                asked_for.unlink()
            return read(output, tests)

        results = await asyncio.to_thread(read_results)
        if done.timed_out:
            output += f"\n[stopped after {seconds:g} s]"
        return Run(
            command=command,
            code=done.code,
            output=output[-2 * LONGEST_OUTPUT :],
            results=results,
            seconds=done.seconds,
        )
