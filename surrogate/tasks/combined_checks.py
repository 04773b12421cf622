"""Running the tasks' checks on their combination."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from surrogate.core.mandate import TaskSpec
from surrogate.core.night.state import Night, Task
from surrogate.core.text import tail
from surrogate.tasks.place import Places, TaskPlace
from surrogate.verify import grading
from surrogate.verify.check_runner import CheckRunner, Trial
from surrogate.verify.edits import listed
from surrogate.verify.runs import Run, new_failures
from surrogate.workspace.tree import Tree
from surrogate.workspace.tree_scripts import SYNC_SUBMODULES

_OUTPUT_SHOWN = 2000
_CHECK_OUT = f"""\
git unpack-objects -q
git reset -q --hard "$1"
{SYNC_SUBMODULES}
"""


@dataclass
class Tested:
    """A line for each check. `broken` holds those that the combination itself is to blame for."""

    lines: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    # The set-up fails on the base alone, so no task is to blame.
    base_is_broken: bool = False


@dataclass
class CombinedChecks:
    night: Night
    places: Places
    tip: str
    # The git objects of the combination that the project lacks.
    pack: IO[bytes]
    _on_the_base: dict[str, Trial] = field(default_factory=dict)

    def runner(self, place: TaskPlace, tree: Path) -> CheckRunner:
        """With an owner of its own, so that ending the task's worker does not end it."""
        runner = place.check_runner(tree)
        return replace(runner, run_config=replace(runner.run_config, owner=f"{place.spec.id}:combination"))

    def covered_by(self, work: Task, tasks: Sequence[Task]) -> Tested | None:
        """What the checks of one verdict showed, if they passed and are all that the tasks have."""
        checks = work.verdict.checks if work.verdict else ()
        own = self.places[work.spec.id].spec
        specs = self._merged([self.night.tasks[own.id], *tasks])
        if checks and all(check.passed for check in checks) and specs == [own]:
            counts = (f" ({check.counts})" * bool(check.counts) for check in checks)
            return Tested([f"`{check.command}` passed{n}." for check, n in zip(checks, counts, strict=True)])
        return None

    async def run(self, tasks: Sequence[Task], commit: str) -> Tested:
        async def check_out(tree: Tree) -> None:
            self.pack.seek(0)
            await tree.git.script("checking the combination out", _CHECK_OUT, commit, input=self.pack)

        specs = self._merged(tasks)
        tested = Tested(lines=[] if specs else ["No check was run: these tasks have no `done_when`."])
        for spec in specs:
            place = self.places[spec.id]
            runner = replace(self.runner(place, place.folder / f"take-{os.getpid()}"), spec=spec)
            trial, base = await runner.trial(self.tip, check_out), Trial()
            # The base matters only for telling whose a failure is.
            if trial.setup_error or not all(run.passed for run in trial.runs):
                base = self._on_the_base.get(repr(spec)) or await runner.trial(self.tip)
                self._on_the_base[repr(spec)] = base
            if trial.setup_error:
                tested.broken.append(f"The checks could not be run, since {trial.setup_error}")
                tested.base_is_broken |= bool(base.setup_error)
            for at, run in enumerate(trial.runs):
                _note(tested, grading.Pair(run, base.runs[at] if base.runs else None), tasks)
        return tested

    def _merged(self, tasks: Sequence[Task]) -> list[TaskSpec]:
        """One spec for each way of setting a tree up, with every check of the tasks that use it."""
        specs: dict[str, TaskSpec] = {}
        for spec in (self.places[task.id].spec for task in tasks if task.spec.done_when):
            own = spec.id if "SURROGATE_TASK" in repr((spec.done_when, spec.setup)) else ""
            surroundings = (spec.setup, spec.teardown, spec.copy, spec.services, spec.read)
            key = repr((surroundings, sorted(spec.env.items()), own))
            first = specs.get(key, spec)
            specs[key] = replace(first, done_when=tuple(dict.fromkeys(first.done_when + spec.done_when)))
        return list(specs.values())


def _note(tested: Tested, pair: grading.Pair, tasks: Sequence[Task]) -> None:
    run = pair.now
    if run.passed:
        tested.lines.append(grading.good_news([pair]))
        return
    waived = {key for task in tasks for key in task.waived}
    fresh = [failure for failure in grading.failures_to_repair(pair, "") if failure.key not in waived]
    if fresh or _passed_alone(run, tasks):
        names = new_failures(run, pair.base) or run.failures
        which = f": {listed(names)}" if names else ""
        output = tail(run.output.strip(), _OUTPUT_SHOWN)
        tested.broken.append(f"`{run.command}` fails on the combination{which}\n{output}".strip())
    else:
        which = f" ({listed(run.failures)})" if run.failures else ""
        tested.lines.append(
            f"`{run.command}` fails{which}, as on the base or as you accepted. Nothing new fails."
        )


def _passed_alone(run: Run, tasks: Sequence[Task]) -> bool:
    """A check that a task turned green, and that fails again, fails as on the base and is still broken."""
    checks = (check for task in tasks if task.verdict for check in task.verdict.checks)
    return any(check.command == run.command and check.passed and not check.passed_on_base for check in checks)
