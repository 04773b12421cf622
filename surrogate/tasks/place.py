"""Where a task works: its tree, its sandbox, its environment and ports, and the guard's policy for it."""

import asyncio
import os
import re
import zlib
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.night import workflow
from surrogate.core.night.state import Night, Task
from surrogate.core.placeholders import fill
from surrogate.guard.policy import Policy
from surrogate.store.home import Home
from surrogate.tasks.confirmed import ConfirmedMandate, confirmed_mandate
from surrogate.tasks.network import network_of
from surrogate.workspace import by_day
from surrogate.workspace.copied import copied_paths
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.own_code import apart_from_active_environment
from surrogate.workspace.project import GitError, Project
from surrogate.workspace.run_config import RunConfig, task_run_config
from surrogate.workspace.scratch import temp_folder
from surrogate.workspace.tree import Tree

if TYPE_CHECKING:
    from surrogate.verify.check_runner import CheckRunner

# Below the ports that Linux and macOS hand out by themselves.
FIRST_PORT, PORTS_A_TASK, RANGES = 20_000, 10, 1_200


@dataclass(frozen=True)
class TaskPlace:
    """Get one from `Places`. Its `spec` has the real values, unlike the one on a `Task`."""

    home: Home
    night: str
    mandate: ConfirmedMandate
    spec: TaskSpec
    launcher: Launcher
    # The night's own set, which grows.
    logged: Container[str] = ()
    # The outputs of earlier tasks that its goal and `env` name.
    inputs: workflow.Inputs = field(default_factory=dict)

    @property
    def goal(self) -> str:
        """As the worker and the reviewer read it. The judge gets `spec.goal`, which no worker wrote in."""
        return workflow.with_quoted(workflow.quoted_goal(self.spec.goal, self.inputs), self.spec.quoted)

    @property
    def folder(self) -> Path:
        return self.home.task_dir(self.night, self.spec.id)

    @property
    def path(self) -> Path:
        if not self.spec.in_place:
            return self._with_room(self.home.tree(self.night, self.spec.id))
        # A project on another server may have no folder here.
        return Path(self.spec.project) if Path(self.spec.project).is_dir() else self.folder

    @cached_property
    def project(self) -> Project:
        return Project(self.launcher, Path(self.spec.project), self.logged)

    @cached_property
    def run_config(self) -> RunConfig:
        return self.run_config_at(self.path)

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.launcher, self.run_config, self.project, self.spec.copy)

    @cached_property
    def check_run_config(self) -> RunConfig:
        """Checks run in a fresh tree that the worker never sees."""
        return (
            self.run_config
            if self.spec.in_place
            else self.run_config_at(self._with_room(self.folder / "checks" / self.spec.id))
        )

    def run_config_at(self, tree: Path) -> RunConfig:
        checkout = Path(self.spec.project)
        run_config = task_run_config(
            owner=self.spec.id,
            tree=tree,
            project=checkout,
            task_dir=self.folder,
            home=self.home.root,
            caches=self.home.caches,
            sandboxed=self.mandate.sandbox,
            env=self.env,
            pass_env=self.mandate.pass_env,
            network=network_of(self.mandate, self.spec, self.ports),
        )
        run_config = by_day.as_by_day(run_config, checkout, self.folder, self.home.caches)
        if not self.spec.in_place:
            run_config = apart_from_active_environment(run_config, self.spec.setup)
        return by_day.with_read(run_config, checkout, self.spec.read)

    def remake_lost_temp(self) -> bool:
        """Says whether the task's TMPDIR had been removed."""
        link = self.folder / "tmp"
        if is_lost := os.path.islink(link) and not os.path.exists(link):
            with suppress(OSError):
                temp_folder(self.home.root.resolve(), self.folder.resolve())
        return is_lost

    def _with_room(self, folder: Path) -> Path:
        """A tree lies as deep in its folder as `read` climbs, so that `../shared` is the task's own link."""
        above = by_day.folders_above(self.spec.read)
        return folder.joinpath(*Path(self.spec.project).parts[1:][-above:]) if above else folder

    @cached_property
    def ports(self) -> range:
        position = [task.id for task in self.mandate.tasks].index(self.spec.id)
        port = FIRST_PORT + (zlib.crc32(self.night.encode()) + position) % RANGES * PORTS_A_TASK
        return range(port, port + PORTS_A_TASK)

    @cached_property
    def env(self) -> dict[str, str]:
        ours = {"SURROGATE_NIGHT": self.night, "PORT": str(self.ports[0]), "PORT_LAST": str(self.ports[-1])}
        ours["SURROGATE_TASK"] = self.spec.id
        names = "|".join(ours)
        mention = re.compile(rf"\$\{{({names})\}}|\$({names})\b")
        theirs = {
            name: fill(mention.sub(lambda found: ours[found[1] or found[2]], value), self.inputs.get)
            for name, value in self.spec.env.items()
        }
        return {**ours, **theirs, "SURROGATE_TASK": self.spec.id}

    def check_runner(self, tree: Path | None = None) -> "CheckRunner":
        """Runs the task's set-up and checks in fresh trees, which are made in `tree` if that is given."""
        from surrogate.verify.check_runner import CheckRunner  # slow to import, and a worker starts first

        run_config = self.run_config_at(self._with_room(tree)) if tree else self.check_run_config
        return CheckRunner(self.launcher, self.spec, self.project, run_config, self.mandate.limits.command)

    async def restore_branch(self, task: Task) -> bool:
        """Work that was pruned with its branch comes back from the tree, if that still has it."""
        try:
            await self.tree.publish(task.branch or "", task.commit or "")
        except GitError:
            return False
        return True

    async def policy(self, start: str, branch: str | None) -> Policy:
        copied = await asyncio.to_thread(copied_paths, self.project.path, self.spec.copy)
        policy = Policy(
            worktree=self.run_config.cwd,
            project=self.project.path,
            home=self.home.root,
            base=self.spec.base or start,
            branch=branch or "",
            tracked=await self.project.tracked(start) if start else frozenset(),
            temp=Path(self.run_config.env["TMPDIR"]),
            lift_delete="delete" in self.spec.lift,
            scope=self.spec.scope,
            protect=self.mandate.protect,
            databases=tuple(name.replace("${SURROGATE_TASK}", self.spec.id) for name in self.spec.databases),
            mcp=self.mandate.mcp,
            env=self.run_config.env,
            preexisting=frozenset(str(path.relative_to(self.project.path)) for path in copied),
        )
        return replace(policy, project=None, in_place=True) if self.spec.in_place else policy


class Places:
    """The one way to a task's place: `places[task_id]`."""

    def __init__(
        self,
        home: Home,
        night_id: str,
        mandate: ConfirmedMandate,
        launcher: Launcher,
        night: Night | None = None,
    ) -> None:
        self.mandate, self._night = mandate, night
        logged = night.branch_tips if night else ()
        self._places = {
            spec.id: TaskPlace(home, night_id, mandate, spec, launcher, logged) for spec in mandate.tasks
        }

    @classmethod
    def of_night(cls, home: Home, night: Night, launcher: Launcher) -> "Places":
        return cls(home, night.id, confirmed_mandate(home, night), launcher, night)

    @classmethod
    def for_trial(cls, home: Home, name: str, planned: Mandate, launcher: Launcher) -> "Places":
        """For trying tasks out before there is a log. `name` stands in for the night's id."""
        return cls(home, name, ConfirmedMandate(planned), launcher)

    def __getitem__(self, task_id: str) -> TaskPlace:
        place = self._places[task_id]
        if self._night and (inputs := workflow.inputs(self._night, place.spec)) != place.inputs:
            place = self._places[task_id] = replace(place, inputs=inputs)
        return place
