"""Orca's entry in the table of agents."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from surrogate.agents.adapter import Adapter, AgentProbe
from surrogate.agents.orca import cli
from surrogate.agents.orca.probes import OLDEST, probes
from surrogate.agents.orca.worker import OrcaWorker
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.workspace.launcher import Launcher

_PASSED = {
    "orca": "its command is installed",
    "runtime": "Orca is running",
    "version": f"its release is not older than {OLDEST}, nor of a later series",
    "runs": "Orca's orchestration answers",
    "binding": "a night can coordinate a Run from a terminal of its own",
    "projects": "Orca has a project to work in",
    "target": "it is a team-flow project",
}


class OrcaAdapter(Adapter):
    def worker(self, spec: TaskSpec, launcher: Launcher) -> OrcaWorker:
        return OrcaWorker(launcher, is_remote=spec.on is not None)

    def is_in_use(self) -> bool:
        return bool(os.environ.get(cli.PROGRAM_VARIABLE) or shutil.which(cli.program()))

    async def probes(self, launcher: Launcher, project: Path | None) -> list[AgentProbe]:
        return [AgentProbe(name, _PASSED[name], problem) for name, problem in await probes(launcher, project)]

    def warnings(self, mandate: Mandate) -> Iterator[str]:
        tasks = [task for task in mandate.tasks if task.agent == "orca"]
        if local := ", ".join(task.id for task in tasks if not task.on):
            yield (
                f"Orca runs {local} outside the sandbox, with the variables and login of your own terminal: "
                "only the guard hook enforces the red lines there"
            )
        for task in tasks:
            if task.on:
                yield (
                    f"{task.id} runs on the Orca server {task.on}, where red lines and `protect` are a "
                    "request that nothing enforces, and where checks, setup and conditions on files "
                    "cannot be run"
                )
        budgets = [mandate.budget, *(task.budget for task in tasks)]
        if tasks and any(budget.usd or budget.tokens or budget.quota for budget in budgets):
            yield "Orca reports no usage, so only `until` and a `time` budget limit what its workers spend"


ADAPTER = OrcaAdapter()
