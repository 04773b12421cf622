"""Running the tasks' checks on their combination."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from surrogate.core.mandate import TaskSpec
from surrogate.core.night.state import Task
from surrogate.core.text import tail
from surrogate.verify import grading
from surrogate.verify.check_runner import CheckRunner
from surrogate.verify.edits import listed
from surrogate.verify.runs import Run, new_failures
from surrogate.workspace.tree import Tree

_OUTPUT_SHOWN = 2000


@dataclass
class Tested:
    """A line for each check. `broken` holds those that the combination itself is to blame for."""

    lines: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)


def merged_specs(confirmed: Sequence[TaskSpec]) -> list[TaskSpec]:
    """One spec for each way of setting a tree up, with every check of the tasks that use it."""
    specs: dict[str, TaskSpec] = {}
    for spec in (spec for spec in confirmed if spec.done_when):
        own = spec.id if "SURROGATE_TASK" in repr((spec.done_when, spec.setup)) else ""
        key = repr((spec.setup, spec.teardown, spec.copy, sorted(spec.env.items()), own))
        first = specs.get(key, spec)
        specs[key] = replace(first, done_when=tuple(dict.fromkeys(first.done_when + spec.done_when)))
    return list(specs.values())


async def check_combination(
    runners: Sequence[CheckRunner],
    tip: str,
    combine: Callable[[Tree], Awaitable[object]],
    tasks: Sequence[Task],
) -> Tested:
    tested = Tested(lines=[] if runners else ["No check was run: these tasks have no `done_when`."])
    for runner in runners:
        trial = await runner.trial(tip, combine)
        if trial.setup_error:
            tested.broken.append(f"The checks could not be run, since {trial.setup_error}")
            continue
        # The base matters only for telling whose a failure is.
        base = () if all(run.passed for run in trial.runs) else (await runner.trial(tip)).runs
        for at, run in enumerate(trial.runs):
            _note(tested, grading.Pair(run, base[at] if base else None), tasks)
    return tested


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
