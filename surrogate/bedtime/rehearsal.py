"""Running each task's set-up, checks and a commit on its base, in a fresh tree, while the user is awake."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from surrogate.bedtime.record import Rehearsed, digest, read_record, updating_record
from surrogate.bedtime.scratch import scratch_runner
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.night.events import NightOpened
from surrogate.core.secrets import mask
from surrogate.core.text import head
from surrogate.store.home import Home
from surrogate.tasks.night_secrets import known_secrets
from surrogate.verify.check_runner import Trial
from surrogate.verify.differences import Difference, explained, telling_lines
from surrogate.verify.edits import listed
from surrogate.verify.runs import Run
from surrogate.workspace.hooks import hooks_of
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import fields

MOST_REMEMBERED = 200
# Lock files, and the manifests that stand in for them in a project that has none.
_LOCK_FILE = re.compile(
    r"[\t/](?:[^/]*[.-]lock(?:b|file|\.json|\.yaml)?|npm-shrinkwrap\.json|go\.sum|Package\.resolved"
    r"|[^/]*requirements[^/]*\.txt|requirements/[^/]*\.txt|pyproject\.toml|package\.json|pom\.xml"
    r"|build\.gradle(?:\.kts)?|\.gitattributes|\.pre-commit-config\.yaml)$"
)


@dataclass(frozen=True)
class RehearsalResult:
    """It stands for every task with the same project, base and commands. Its texts hold no secret."""

    spec: TaskSpec
    # What it is remembered under.
    key: str
    # None if it was not run, since an earlier one is remembered.
    trial: Trial | None = None
    setup_error: str = ""
    # By command: why it failed, and how many tests it skipped.
    failing: dict[str, str] = field(default_factory=dict)
    skipping: dict[str, str] = field(default_factory=dict)
    # What git's hooks and filters will do wrong tonight.
    git_faults: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.setup_error and not self.failing

    @property
    def tests_passed(self) -> int:
        return sum(run.tests_passed for run in self.trial.runs) if self.trial else 0


def worth_rehearsing(opened: NightOpened) -> list[TaskSpec]:
    """One task for each way of setting up and checking. One that works in place has no fresh tree."""
    distinct: dict[str, TaskSpec] = {}
    for spec in sorted(opened.mandate.tasks, key=lambda spec: bool(spec.depends_on)):
        if not spec.in_place and (
            spec.setup or spec.done_when or spec.services or hooks_of(Path(spec.project))
        ):
            distinct.setdefault(digest(surroundings(spec), opened.bases[spec.id]), spec)
    return list(distinct.values())


def surroundings(spec: TaskSpec) -> tuple[object, ...]:
    """Tasks that have these in common are rehearsed once."""
    services = [vars(service) for service in spec.services]
    commands = spec.setup, spec.done_when, spec.teardown
    return spec.project, *commands, spec.copy, spec.env, services, spec.read, spec.network


async def rehearse(
    home: Home, mandate: Mandate, spec: TaskSpec, commit: str, launcher: Launcher
) -> RehearsalResult:
    """A pass counts until the lock files change. A failing check, only while the base is the same."""
    with scratch_runner(home, mandate, spec, launcher) as runner:
        locks = list(filter(_LOCK_FILE.search, fields(await runner.project.git("ls-tree", "-rz", commit))))
        key = digest(
            surroundings(spec),
            mandate.sandbox,
            mandate.network,
            mandate.pass_env,
            locks,
            hooks_of(Path(spec.project)),
        )
        for earlier in read_record(home).rehearsed:
            if earlier.key == key and (earlier.commit == commit or not earlier.failing):
                return RehearsalResult(spec, key, failing=earlier.failing)
        trial = await runner.rehearsal(commit)
    result = _result(spec, key, trial, known_secrets(mandate))
    # What is missing may be installed by the next try, and a warning must come again until then.
    lacks = any(run.did_not_run or run.differences or run.mostly_skipped for run in trial.runs)
    if not (lacks or result.setup_error or result.git_faults):
        with updating_record(home) as record:
            others = [earlier for earlier in record.rehearsed if earlier.key != key]
            record.rehearsed = [*others, Rehearsed(key, commit, result.failing)][-MOST_REMEMBERED:]
    return result


def forget(home: Home, result: RehearsalResult) -> None:
    with updating_record(home) as record:
        record.rehearsed = [earlier for earlier in record.rehearsed if earlier.key != result.key]


def _result(spec: TaskSpec, key: str, trial: Trial, secrets: set[str]) -> RehearsalResult:
    def told(what: list[str], differences: tuple[Difference, ...]) -> str:
        return mask(" | ".join(what) + f". At night, {explained(differences)}" * bool(differences), secrets)

    if trial.setup_error:
        cause = f"\nAt night, {explained(trial.differences)}." * bool(trial.differences)
        return RehearsalResult(spec, key, trial, mask(trial.setup_error + cause, secrets))
    faults = [
        f"the git filter `{name}` cannot run, so tasks will be held: {told(telling_lines(why, 2), ())}"
        for name, why in trial.broken_filters.items()
    ]
    if trial.refusal:
        faults.append(
            f"a commit hook refuses an empty commit: {told(telling_lines(trial.refusal), trial.differences)}"
        )
    runs = {mask(run.command, secrets): run for run in trial.runs}
    return RehearsalResult(
        spec,
        key,
        trial,
        failing={name: told(_why(run), run.differences) for name, run in runs.items() if not run.passed},
        skipping={
            name: told(what, run.differences)
            for name, run in runs.items()
            if run.passed and (what := _skips(run))
        },
        git_faults=tuple(faults),
    )


def _why(run: Run) -> list[str]:
    counts = [str(run.results.counts)] if run.results.counts else []
    return [*counts, *telling_lines(run.output, 2)] or [f"exit {run.code}"]


def _skips(run: Run) -> list[str]:
    if not (counts := run.results.counts) or not counts.skipped:
        return []
    reasons = listed({head(why, 100) for why in run.results.skipped.values() if why}, 2)
    return [f"{counts.skipped} of {counts.total} tests" + f" ({reasons})" * bool(reasons)]
