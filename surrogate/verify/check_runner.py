"""Running a task's checks in a fresh tree, where only what was committed can make them pass."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from surrogate.core.mandate import TaskSpec
from surrogate.core.text import tail
from surrogate.verify import junit
from surrogate.verify.runners import RunResults, plain, read
from surrogate.verify.runs import LONGEST_OUTPUT, Run
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project
from surrogate.workspace.run_config import RunConfig
from surrogate.workspace.scratch import remove_home
from surrogate.workspace.tree import Tree

# The night is stopping, and cannot wait for long.
_HURRIED_TEARDOWN_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Trial:
    """A run for each check, or none and the reason when `setup` failed."""

    runs: tuple[Run, ...] = ()
    setup_error: str = ""


@dataclass(frozen=True)
class CheckRunner:
    """Runs one task's `setup`, `done_when` and `teardown`. `seconds` is the time that each command has."""

    launcher: Launcher
    spec: TaskSpec
    project: Project
    run_config: RunConfig
    seconds: float

    @asynccontextmanager
    async def fresh_tree(self, commit: str, *, copy: Sequence[str]) -> AsyncIterator[Tree]:
        tree = Tree(self.launcher, self.run_config, self.project, copy)
        try:
            await tree.create(commit, "check")
            yield tree
        finally:
            await asyncio.shield(tree.remove())
            await asyncio.shield(asyncio.to_thread(remove_home, self.run_config.sandbox))

    async def trial(self, commit: str, alter: Callable[[Tree], Awaitable[object]] | None = None) -> Trial:
        """`alter` changes the fresh tree before `setup` runs."""
        async with self.fresh_tree(commit, copy=self.spec.copy) as tree:
            if alter:
                await alter(tree)
            return await self._set_up_and_check()

    async def checks(self) -> tuple[Run, ...]:
        """Run `done_when` in the tree as it is. A failure is run once more."""
        runs = []
        for command in self.spec.done_when:
            run = await self._run(command, self.seconds)
            if not run.passed and not run.did_not_run:
                run = run.confirmed_by(await self._run(command, self.seconds))
            runs.append(run)
        return tuple(runs)

    async def _set_up_and_check(self) -> Trial:
        patience = self.seconds
        try:
            for command in self.spec.setup:
                if (run := await self._run(command, self.seconds)).code != 0:
                    return Trial(
                        setup_error=f"`{command}` failed:\n{tail(run.output.strip(), LONGEST_OUTPUT)}"
                    )
            return Trial(await self.checks())
        except asyncio.CancelledError:
            patience = min(patience, _HURRIED_TEARDOWN_SECONDS)
            raise
        finally:
            for command in self.spec.teardown:
                await self._run(command, patience)

    async def _run(self, command: str, seconds: float) -> Run:
        """Run one command, and read the JUnit reports that it leaves."""
        tree, env = self.run_config.cwd, self.run_config.environment()
        temp = Path(env["TMPDIR"])
        asked_for = temp / f"junit-{secrets.token_hex(4)}.xml"
        earlier = junit.reports_in(tree, command)
        run_config = self.run_config.widened(env=junit.asking_pytest(asked_for, env))
        done = await self.launcher.shell(command, run_config, timeout=seconds)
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
