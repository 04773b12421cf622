"""Putting finished work on a fresh branch of the user's, one for each project and base.

Tasks that the user names are taken all or none, and nothing is written until all of them apply.
With no names, whatever fits is taken, and the rest is handed back with a command for each.
"""

import asyncio
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from surrogate.coordinator.control import submit_async
from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.night.events import Misfit, Taken
from surrogate.core.night.state import Night, Task
from surrogate.core.text import head, one_line
from surrogate.morning.take import branches, choice, signing, unfinished
from surrogate.morning.take.signing import NewCommit
from surrogate.report import offers
from surrogate.report.pull_request import pull_request
from surrogate.store import log
from surrogate.store.home import Home, write_whole
from surrogate.tasks.bases import present_base
from surrogate.tasks.combination import Combination, Combiner
from surrogate.tasks.place import Places, TaskPlace
from surrogate.verify.edits import digest
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project


@dataclass(frozen=True)
class TakenBranch:
    project: Path
    name: str
    tasks: tuple[str, ...]
    pull_request: Path


@dataclass
class TakeResult:
    """`lines` tell the user what happened. `left_out` is the finished work that did not fit."""

    lines: list[str] = field(default_factory=list)
    branches: list[TakenBranch] = field(default_factory=list)
    left_out: list[Problem] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.left_out


async def take_async(
    home: Home,
    night: Night,
    names: Sequence[str] = (),
    *,
    branch: str | None = None,
    anyway: bool = False,
    progress: Callable[[str], None] = lambda line: None,
) -> TakeResult:
    """No names means all finished work that is not taken yet. `progress` hears each line as it comes.

    `anyway` makes the branch even if the checks fail on it, or the commit-msg hook refuses a message.
    """
    await asyncio.to_thread(log.verify, home.log(night.id))
    async with Launcher() as launcher:
        logged = {
            task.id: (task.taken.branch, task.taken.commit) for task in night.tasks.values() if task.taken
        }
        night = unfinished.before_unfinished_takes(home, night)
        return await _Take(home, night, logged, launcher, names, branch, anyway, progress).run()


@dataclass(kw_only=True)
class _Landing:
    """The tasks that go onto one branch."""

    combiner: Combiner
    tasks: list[Task] = field(default_factory=list)
    combination: Combination = field(default_factory=lambda: Combination(head=""))
    commits: list[NewCommit] = field(default_factory=list)


@dataclass
class _Take:
    home: Home
    night: Night
    # By task: the branch and commit that the log has it on.
    logged: dict[str, tuple[str, str]]
    launcher: Launcher
    names: Sequence[str]
    branch: str | None
    anyway: bool
    progress: Callable[[str], None]
    result: TakeResult = field(default_factory=TakeResult)

    def say(self, line: str) -> None:
        self.result.lines.append(line)
        self.progress(line)

    async def run(self) -> TakeResult:
        chosen = choice.named(self.night, self.names) if self.names else choice.untaken(self.night, self.say)
        with ExitStack() as packs:
            landings = await self._plan(chosen, packs)
            for landing in landings:
                await self._combine(landing)
            for landing in landings:
                await self._write_messages(landing)
            heads = [await signing.write_commits(each.combiner.base, each.commits) for each in landings]
        with ExitStack() as marks:
            for landing, commit in zip(landings, heads, strict=True):
                made = (
                    await self._make_branch(landing, commit, marks) if landing.combination.members else None
                )
                self.result.left_out += self._problems(landing, made)
        return self.result

    async def _plan(self, chosen: Sequence[Task], packs: ExitStack) -> list[_Landing]:
        places = Places.of_night(self.home, self.night, self.launcher)
        landings: dict[tuple[str, str], _Landing] = {}
        for task in chosen:
            project = Project(self.launcher, Path(task.spec.project))
            if gone := await self._lost(task, places[task.id]):
                if self.names:
                    raise SurrogateError(str(gone))
                self.result.left_out.append(gone)
                continue
            base = await present_base(self.launcher, project, self.night, task)
            if (key := (task.spec.project, base.tip)) not in landings:
                combiner = Combiner(
                    night=self.night,
                    places=places,
                    base=base,
                    pack=packs.enter_context(tempfile.TemporaryFile()),  # noqa: SIM115
                    leaving_out=not (self.names or self.anyway),
                    say=self.say,
                )
                landings[key] = _Landing(combiner=combiner)
            landings[key].tasks.append(task)
            if task.branch and await project.resolve(f"refs/heads/{task.branch}") not in (task.commit, None):
                self.say(f"{task.branch} has moved since the night. Only the work that was checked is taken.")
        for landing in landings.values():
            landing.tasks = await landing.combiner.needed(landing.tasks)
        planned = [landing for landing in landings.values() if landing.tasks]
        projects = [landing.combiner.base.project for landing in planned]
        if self.branch and len({project.path for project in projects}) < len(projects):
            raise BadInput(
                Problem("these tasks have different bases", "take them apart, or leave --branch out")
            )
        for project in projects:
            signing.require_identity(project)
            if self.branch is not None:
                await branches.check_name(project, self.night, self.branch)
        return planned

    async def _lost(self, task: Task, place: TaskPlace) -> Problem | None:
        gone = f"the work of {task.id} is no longer in {place.project.path}"
        if not place.project.path.is_dir():
            return Problem(gone, "put the project back there")
        if not await place.project.resolve(task.commit or ""):
            if not await place.restore_branch(task):
                again = f'have it done again with `surrogate revise {task.id} "Do it again"`'
                if task.cleaned:
                    return Problem(gone, "start a new task with its goal")
                return Problem(gone, f"copy its files from {place.path}, or " * place.path.is_dir() + again)
            self.say(f"{task.branch} was gone, and is made again from the task's tree.")
        return None

    async def _combine(self, landing: _Landing) -> None:
        landing.combination = found = await landing.combiner.combine(landing.tasks)
        if found.known:
            names = ", ".join(member.task for member in found.members)
            self.say(f"The night checked {names} together, and {landing.combiner.base.name} has not moved.")
        for line in (*found.tested.lines, *found.tested.broken):
            self.say(line)
        self._all_or_none(landing)
        if found.tested.broken and not self.anyway:
            raise SurrogateError(
                "the checks do not pass on the combination, so no branch was made.\n"
                "  Fix: take fewer tasks, or add --anyway and mend the branch yourself"
            )

    async def _write_messages(self, landing: _Landing) -> None:
        """A task with no message that the user's hook accepts is left out, and the rest is combined anew."""
        combiner = landing.combiner
        while True:
            found = landing.combination
            if not await combiner.base.project.resolve(found.head):
                await combiner.base.project.receive(combiner.pack, found.head)
            commits = await signing.accepted_commits(self.night, combiner.base, found.members, self.anyway)
            if not isinstance(commits, Misfit):
                landing.commits = commits
                return
            refused = [misfit for misfit in found.misfits if misfit.kind == "message"] + [commits]
            landing.combination = replace(found, misfits=tuple(refused))
            self._all_or_none(landing)
            landing.combination = await combiner.combine(landing.tasks, refused)

    def _all_or_none(self, landing: _Landing) -> None:
        if self.names and (problems := self._problems(landing, None)):
            raise SurrogateError("\n".join(["no branch was made.", *map(str, problems)]))

    def _problems(self, landing: _Landing, made: str | None) -> list[Problem]:
        found, problems = landing.combination, []
        inside = [member.task for member in found.members]
        for misfit in found.misfits:
            command = offers.send_back(self.night, misfit, made or landing.combiner.base.name, inside)
            fix = command and f"send it back with: {command}"
            if self.names and misfit.kind == "conflict" and inside:
                fix = f"`{offers.take_all(self.night)}` takes what fits, and offers to send the rest back"
            named = misfit.why if misfit.why.startswith(misfit.task) else f"{misfit.task}: {misfit.why}"
            problems.append(Problem(named, fix or ""))
        return problems

    async def _make_branch(self, landing: _Landing, commit: str, marks: ExitStack) -> str:
        base, members = landing.combiner.base, landing.combination.members
        project, tasks = base.project, [self.night.tasks[member.task] for member in members]
        contents = digest(base.tip, *(member.commit for member in members))
        name, commit = await branches.create(project, self.night, self.branch, commit, contents)
        new = [task for task in tasks if self.logged.get(task.id) != (name, commit)]
        marks.enter_context(unfinished.taking(self.home, self.night, tasks[0], name))
        acts = [Taken(task=task.id, actor="user", branch=name, commit=commit) for task in new]
        await submit_async(self.home, self.night.id, acts)
        await self._present(landing, tasks, name)
        return name

    async def _present(self, landing: _Landing, tasks: Sequence[Task], name: str) -> None:
        base, members = landing.combiner.base, landing.combination.members
        project = base.project
        commits = f"{len(landing.commits)} commit" + "s" * (len(landing.commits) != 1)
        self.say(f"Made {name} in {project.path}: {commits} on {base.name}, not pushed.")
        for task, member in zip(tasks, members, strict=True):
            if member.fitting:
                self.say(f"  {task.id} comes as its worker fitted it onto the work before it.")
            if task.state == "unverified":
                self.say(f"  {task.id} is unverified: {head(one_line(task.reason), 300)}")
            if unreviewed := ", ".join(d.id for d in task.decisions if d.awaits_review):
                self.say(f"  {task.id} rests on decisions that you have not reviewed: {unreviewed}")
        tested, messages = landing.combination.tested, [each.message for each in landing.commits]
        title, text = pull_request(tasks, messages, [*tested.lines, *tested.broken])
        path = self.home.state / f"pull-request-{self.night.id}-{digest(str(project.path), name)[:6]}.md"
        write_whole(path, text)
        for line in await branches.how_to_publish(base, name, title, path):
            self.say(f"  {line}")
        self.result.branches.append(TakenBranch(project.path, name, tuple(t.id for t in tasks), path))
