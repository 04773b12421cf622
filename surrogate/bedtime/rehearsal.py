"""Running each task's set-up and checks on its base, in a fresh tree, while the user is still awake."""

import re
from dataclasses import dataclass, field

from surrogate.bedtime.record import Rehearsed, digest, read_record, updating_record
from surrogate.bedtime.scratch import scratch_runner
from surrogate.core.mandate import TaskSpec
from surrogate.core.night.events import NightOpened
from surrogate.core.secrets import mask
from surrogate.core.text import one_line, tail
from surrogate.store.home import Home
from surrogate.tasks.confirmed import known_secrets
from surrogate.verify.runs import Run
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import fields

MOST_REMEMBERED = 200
# Lock files, and the manifests that stand in for them in a project that has none.
_LOCK_FILE = re.compile(
    r"[\t/](?:[^/]*[.-]lock(?:b|file|\.json|\.yaml)?|npm-shrinkwrap\.json|go\.sum|Package\.resolved"
    r"|[^/]*requirements[^/]*\.txt|requirements/[^/]*\.txt|pyproject\.toml|package\.json|pom\.xml"
    r"|build\.gradle(?:\.kts)?)$"
)


@dataclass(frozen=True)
class RehearsalResult:
    """It stands for every task with the same project, base and commands."""

    spec: TaskSpec
    setup_error: str = ""
    failing: dict[str, str] = field(default_factory=dict)
    remembered: bool = False


def worth_rehearsing(opened: NightOpened) -> list[TaskSpec]:
    """One task for each way of setting up and checking. One that works in place has no fresh tree."""
    distinct: dict[str, TaskSpec] = {}
    for spec in sorted(opened.mandate.tasks, key=lambda spec: bool(spec.depends_on)):
        if (spec.setup or spec.done_when) and not spec.in_place:
            distinct.setdefault(digest(_commands(spec), opened.bases[spec.id]), spec)
    return list(distinct.values())


async def rehearse(home: Home, opened: NightOpened, spec: TaskSpec, launcher: Launcher) -> RehearsalResult:
    """A pass counts until the lock files change. A failing check, only while the base is the same."""
    commit = opened.bases[spec.id]
    with scratch_runner(home, opened.mandate, spec, launcher) as runner:
        files = fields(await runner.project.git("ls-tree", "-rz", commit))
        key = digest(_commands(spec), opened.mandate.sandbox, list(filter(_LOCK_FILE.search, files)))
        for earlier in read_record(home).rehearsed:
            if earlier.key == key and (earlier.commit == commit or not earlier.failing):
                return RehearsalResult(spec, failing=earlier.failing, remembered=True)
        trial = await runner.trial(commit)
    secrets = known_secrets(opened.mandate)
    if trial.setup_error:
        return RehearsalResult(spec, setup_error=mask(trial.setup_error, secrets))
    failing = {mask(run.command, secrets): mask(_why(run), secrets) for run in trial.runs if not run.passed}
    # A missing program may be installed by the next try.
    if not any(run.did_not_run for run in trial.runs):
        with updating_record(home) as record:
            others = [earlier for earlier in record.rehearsed if earlier.key != key]
            record.rehearsed = [*others, Rehearsed(key, commit, failing)][-MOST_REMEMBERED:]
    return RehearsalResult(spec, failing=failing)


def _commands(spec: TaskSpec) -> tuple[object, ...]:
    return spec.project, spec.setup, spec.done_when, spec.teardown, spec.copy, spec.env


def _why(run: Run) -> str:
    last_line = one_line(run.output.strip().rpartition("\n")[2])
    return str(run.results.counts or tail(last_line, 200) or f"exit {run.code}")
