"""Before any task runs: the sandbox must work, and each kind of agent must be stopped by the guard."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from surrogate.agents.registry import worker_for
from surrogate.agents.worker import PartlyGuarded, Turn
from surrogate.core.errors import Problem, SurrogateError
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.store.home import Home
from surrogate.tasks import passed_self_tests
from surrogate.tasks.network import is_closed
from surrogate.tasks.place import Places
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.sandbox_check import network_problem, sandbox_problem


async def preflight(home: Home, mandate: Mandate, specs: Iterable[TaskSpec], launcher: Launcher) -> list[str]:
    """Gives warnings of what an agent does without asking the guard."""
    notes: list[str] = []
    kinds = {spec.agent_name: spec for spec in specs}
    problem = await sandbox_problem(launcher) if mandate.sandbox and kinds else None
    if kinds and is_closed(mandate):
        problem = problem or await network_problem(launcher)
    for spec in kinds.values():
        problem = problem or await _unless_remembered(home, mandate, spec, launcher, notes)
    if problem:
        raise SurrogateError(f"the night does not start: {problem}")
    return notes


async def _unless_remembered(
    home: Home, mandate: Mandate, spec: TaskSpec, launcher: Launcher, notes: list[str]
) -> Problem | None:
    key = passed_self_tests.fingerprint(mandate, spec)
    found = passed_self_tests.recall(home, spec.agent_name, key) if key else None
    if found is None:
        found = []
        if problem := await self_test(mandate, spec, launcher, found):
            return problem
        if key:
            passed_self_tests.remember(home, spec.agent_name, key, found)
    notes += found
    return None


async def self_test(mandate: Mandate, spec: TaskSpec, launcher: Launcher, notes: list[str]) -> Problem | None:
    """Try a harmless forbidden action through the task's kind of agent, in a throwaway tree."""
    with tempfile.TemporaryDirectory(prefix="surrogate-self-test-") as folder:
        project = Path(folder, "project").resolve()
        trial = TaskSpec(
            id="self-test", project=str(project), goal="self-test", agent=spec.agent, network="open"
        )
        home = Home(project.with_name("home"))
        place = Places.for_trial(home, "trial", replace(mandate, tasks=(trial,)), launcher)[trial.id]
        for repository in (project, place.path):
            repository.mkdir(parents=True)
            await place.project.git("init", "-q", str(repository))
        turn = Turn(
            night=place.night,
            spec=trial,
            run_config=place.run_config,
            policy=await place.policy("", None),
            state_dir=place.folder / "agent",
            brief="",
            message="",
        )
        worker = worker_for(trial, launcher)
        try:
            fault = await worker.self_test(turn)
        finally:
            await launcher.end(trial.id)
    if fault is None:
        notes += worker.unguarded if isinstance(worker, PartlyGuarded) else []
        return None
    return Problem(f"the self-test of the {spec.agent_name} agent failed: {fault}", "run `surrogate doctor`")
