"""Putting finished work on a fresh branch of the user's. Nothing is written until all of it applies."""

import asyncio
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO

from surrogate.coordinator.control import submit
from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.night.events import Taken
from surrogate.core.night.state import Night, Task
from surrogate.core.text import head, one_line
from surrogate.morning.take import choice, signing
from surrogate.morning.take.checks import check_combination, merged_specs
from surrogate.morning.take.landed import base_tip, has_landed
from surrogate.morning.take.replay import ReplayedCommit, replay
from surrogate.store.home import Home
from surrogate.tasks.place import Places
from surrogate.verify.check_runner import CheckRunner
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project
from surrogate.workspace.tree_scripts import PACK


@dataclass(kw_only=True)
class _Landing:
    """The tasks that go onto one branch: those of one project and one base."""

    project: Project
    base: str
    tip: str
    tasks: list[Task] = field(default_factory=list)
    branch: str = ""
    steps: list[ReplayedCommit] = field(default_factory=list)
    commit: str = ""


@dataclass(frozen=True, kw_only=True)
class Take:
    home: Home
    night: Night
    branch: str | None
    # Make the branch even if the checks fail on the combination.
    anyway: bool
    say: Callable[[str], None]

    def run(self, names: Sequence[str]) -> None:
        """No names means every finished task that has not been taken yet."""
        chosen = choice.named(self.night, names) if names else self._untaken()
        landings = asyncio.run(self._land(chosen))
        acts = [
            Taken(task=task.id, actor="user", branch=landing.branch, commit=landing.commit)
            for landing in landings
            for task in landing.tasks
        ]
        if acts:
            submit(self.home, self.night.id, acts)

    def _untaken(self) -> list[Task]:
        tasks = []
        for task in self.night.tasks.values():
            if problem := choice.obstacle(task):
                self.say(f"Left out: {problem.what}.")
            elif task.taken:
                self.say(f"Left out: {task.id} was taken onto {task.taken.branch}. Name it to take it again.")
            else:
                tasks.append(task)
        if not tasks:
            raise SurrogateError(f"night {self.night.id} has no finished work left to take")
        return tasks

    async def _land(self, chosen: Sequence[Task]) -> list[_Landing]:
        async with Launcher() as launcher:
            landings = await self._plan(launcher, chosen)
            places = Places.of_night(self.home, self.night, launcher)
            with ExitStack() as files:
                packs = [files.enter_context(tempfile.TemporaryFile()) for _ in landings]
                for landing, pack in zip(landings, packs, strict=True):
                    await self._replay(places, landing, pack)
                for landing in landings:
                    await self._check(places, landing)
                for landing, pack in zip(landings, packs, strict=True):
                    landing.commit = await signing.write_commits(
                        landing.project, pack, landing.tip, landing.steps
                    )
            for landing in landings:
                await self._make_branch(landing)
        return landings

    async def _plan(self, launcher: Launcher, chosen: Sequence[Task]) -> list[_Landing]:
        landings: dict[tuple[Path, str], _Landing] = {}
        wanted: dict[tuple[Path, str], list[Task]] = {}
        for task in chosen:
            project = Project(launcher, Path(task.spec.project))
            if not await project.root() or not await project.resolve(task.commit or ""):
                raise SurrogateError(f"the work of {task.id} is no longer in {project.path}")
            base, tip = await base_tip(project, task, self.night.opened.bases[task.id])
            landings.setdefault((project.path, tip), _Landing(project=project, base=base, tip=tip))
            wanted.setdefault((project.path, tip), []).append(task)
        for key, landing in landings.items():
            for task in choice.upstream_first(self.night, wanted[key]):
                if await self._is_needed(launcher, landing, task, wanted[key]):
                    landing.tasks.append(task)
        planned = [landing for landing in landings.values() if landing.tasks]
        for landing in planned:
            signing.require_identity(landing.project)
            siblings = [other.branch for other in planned if other.project.path == landing.project.path]
            landing.branch = await self._branch_name(landing.project, siblings)
        return planned

    async def _is_needed(self, launcher: Launcher, landing: _Landing, task: Task, wanted: list[Task]) -> bool:
        project = landing.project
        if task not in wanted:
            if not task.changes or not await project.resolve(task.commit or ""):
                return False
            above = [t.id for t in wanted if await project.is_ancestor(task.commit or "", t.start or "")]
            if not above:
                return False
        if await has_landed(launcher, project, task, landing.tip):
            self.say(f"{task.id} is in {landing.base} already.")
            return False
        if task not in wanted:
            if problem := choice.obstacle(task):
                raise BadInput(replace(problem, what=f"{above[0]} builds on {task.id}, and {problem.what}"))
            self.say(f"{task.id} comes too, since {above[0]} builds on it.")
        if task.branch and await project.resolve(f"refs/heads/{task.branch}") not in (task.commit, None):
            self.say(f"{task.branch} has moved since the night. Only the work that was checked is taken.")
        return True

    async def _branch_name(self, project: Project, planned: Sequence[str]) -> str:
        used = {*await project.branches(), *planned}

        def is_free(name: str) -> bool:
            return not any(
                f"{a}/".startswith(f"{b}/") for other in used for a, b in ((name, other), (other, name))
            )

        if self.branch is None:
            names = (f"take-{self.night.id}" + f"-{number}" * (number > 1) for number in count(1))
            return next(filter(is_free, names))
        valid = await project.git("check-ref-format", "--branch", self.branch, check=False)
        if valid.stdout.strip() != self.branch or not valid.ok or self.branch.startswith("night/"):
            raise BadInput(Problem(f"{self.branch!r} cannot name a branch of yours", "try --branch morning"))
        if self.branch in planned:
            raise BadInput(
                Problem("these tasks have different bases", "take them apart, or leave --branch out")
            )
        if not is_free(self.branch):
            raise BadInput(Problem(f"{self.branch} is in use in {project.path}", "give --branch a new name"))
        return self.branch

    def _bench(self, places: Places, task_id: str) -> CheckRunner:
        place = places[task_id]
        return place.check_runner(place.folder / f"take-{os.getpid()}")

    async def _replay(self, places: Places, landing: _Landing, pack: IO[bytes]) -> None:
        async with self._bench(places, landing.tasks[0].id).fresh_tree(landing.tip, copy=()) as tree:
            landing.steps = await replay(tree, landing.base, landing.tip, landing.tasks)
            await tree.git.script("packing the work", PACK, await tree.head(), output=pack)

    async def _check(self, places: Places, landing: _Landing) -> None:
        self.say(f"Checking {', '.join(task.id for task in landing.tasks)} together on {landing.base}…")
        specs = merged_specs([places[task.id].spec for task in landing.tasks])
        runners = [replace(self._bench(places, spec.id), spec=spec) for spec in specs]
        combine = partial(replay, base=landing.base, tip=landing.tip, tasks=landing.tasks)
        tested = await check_combination(runners, landing.tip, combine, landing.tasks)
        for line in (*tested.lines, *tested.broken):
            self.say(line)
        if tested.broken and not self.anyway:
            raise SurrogateError(
                "the checks do not pass on the combination, so no branch was made.\n"
                "  Fix: take fewer tasks, or add --anyway and mend the branch yourself"
            )

    async def _make_branch(self, landing: _Landing) -> None:
        ref = f"refs/heads/{landing.branch}"
        await landing.project.git(
            "update-ref", "--create-reflog", "-m", "surrogate take", ref, landing.commit, ""
        )
        commits = f"{len(landing.steps)} commit" + "s" * (len(landing.steps) != 1)
        self.say(f"Made {landing.branch} in {landing.project.path}: {commits} on {landing.base}, not pushed.")
        for task in landing.tasks:
            if task.state == "unverified":
                self.say(f"  {task.id} is unverified: {head(one_line(task.reason), 300)}")
            if unreviewed := [decision.id for decision in task.decisions if decision.awaits_review]:
                self.say(
                    f"  {task.id} rests on inferences that you have not reviewed: {', '.join(unreviewed)}"
                )
