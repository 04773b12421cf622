"""`add --tonight`: planning a goal as one more task of a night that has begun."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from surrogate.bedtime.detect import detect
from surrogate.bedtime.goals import NOTES, Goals
from surrogate.bedtime.issues import with_issues
from surrogate.bedtime.prompter import launched
from surrogate.coordinator.control import is_running, resume_detached, submit
from surrogate.core.errors import BadInput, Problem
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.naming import unused_id
from surrogate.core.night.events import TaskAdded
from surrogate.core.night.state import Night
from surrogate.core.secrets import mask
from surrogate.store.home import Home
from surrogate.store.journal import now
from surrogate.store.log import read_night
from surrogate.tasks.confirmed import confirmed_mandate
from surrogate.tasks.night_secrets import known_secrets, refuse_secrets
from surrogate.tasks.plan import plan_night
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project

# What describes the project, and not one task. A new task gets each if the project's tasks agree on it.
_OF_THE_PROJECT = "base setup teardown copy env done_when services read network databases exclusive"


def join_night(
    home: Home, night_id: str | None, goals: Goals, given: dict[str, Any], warnings: list[str]
) -> tuple[str, list[TaskSpec]]:
    """Gives the night and its new tasks, masked. `given` has the keys that the user set with flags."""
    night = read_night(home, night_id) if night_id else _running_night(home, goals.tasks[0].project)
    mandate, added, names = confirmed_mandate(home, night), list[TaskAdded](), list[str]()
    refuse_secrets(mandate, [command for commands in given.values() for command in commands])
    notes, secrets = NOTES + goals.notes if goals.notes else "", known_secrets(mandate)

    async def plan(launcher: Launcher) -> None:
        for spec in goals.mandate(in_order=False).tasks:
            wanted = replace(spec, id=unused_id(spec.id, [*night.tasks, *names]), goal=spec.goal + notes)
            if earlier := _added_already(night, wanted.project, mask(wanted.goal, secrets), given):
                warnings.append(f"{earlier} was added with this goal already, and is not added again")
            else:
                added.append(await _planned(home, mandate, with_issues(wanted, warnings), given, launcher))
            names.append(earlier or wanted.id)

    launched(plan)
    submit(home, night.id, added)
    # It may have come to rest meanwhile.
    resume_detached(home, night.id)
    tasks = read_night(home, night.id).tasks
    return night.id, [tasks[name].spec for name in names]


def _added_already(night: Night, project: str, goal: str, given: dict[str, Any]) -> str | None:
    """The task that this very command added before it was killed. One that came to nothing does not count."""
    same = {"project": project, "goal": goal, **given}.items()
    for task in (night.tasks[event.spec.id] for event in night.amendments if isinstance(event, TaskAdded)):
        in_vain = task.state in ("failed", "dropped", "skipped")
        if not in_vain and all(getattr(task.spec, key) == value for key, value in same):
            return task.id
    return None


def _running_night(home: Home, project: str) -> Night:
    """The latest that is running, and of several one that has this project."""
    nights = [read_night(home, name) for name in reversed(home.nights()) if is_running(home, name)]
    if not nights:
        fix = "`surrogate start` begins one. `--night ID` joins one that is at rest"
        raise BadInput(Problem("no night is running", fix))
    return next((n for n in nights if any(spec.project == project for spec in n.mandate.tasks)), nights[0])


async def _planned(
    home: Home, mandate: Mandate, spec: TaskSpec, given: dict[str, Any], launcher: Launcher
) -> TaskAdded:
    siblings = [task for task in mandate.tasks if task.project == spec.project and not task.in_place]
    like = (siblings or mandate.tasks)[0]
    agreed = {
        key: value
        for key in _OF_THE_PROJECT.split()
        if siblings and (value := getattr(like, key, None)) and "${{" not in repr(value)
        if all(getattr(task, key) == value for task in siblings)
    }
    # Its agent is one that has passed the night's self-test.
    spec = replace(spec, agent=like.agent, model=like.model, **(agreed | given))
    opened = (await plan_night(home, replace(mandate, tasks=(spec,), grants=()), launcher, now())).opened
    spec, base = opened.mandate.tasks[0], opened.bases[spec.id]
    if not spec.done_when and "done_when" not in given:
        found = (await detect(Project(launcher, Path(spec.project)), base)).recipe
        spec = replace(spec, done_when=found.done_when, setup=given.get("setup", spec.setup or found.setup))
    return TaskAdded(task=spec.id, spec=spec, base=base, like=like.id)
