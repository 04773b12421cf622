"""Putting several tasks' work together on the tip of their base, and checking the whole.

The night and `take` both do this here. It happens in a scratch tree, so a conflict costs the project nothing.
Tasks go in as one batch. When the checks fail, the batch is halved until the task to blame is found.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import IO

from surrogate.core.errors import BadInput, Problem
from surrogate.core.night import combining
from surrogate.core.night.events import Combined, Member, Misfit
from surrogate.core.night.state import Night, Task
from surrogate.tasks.bases import Base, is_in_base
from surrogate.tasks.combined_checks import CombinedChecks, Tested
from surrogate.tasks.commits import Patch, own_patches
from surrogate.tasks.place import Places
from surrogate.verify.edits import listed
from surrogate.workspace.tree import Tree
from surrogate.workspace.tree_scripts import PACK

# Applies patches on top of $1. Each is three arguments: from, to, and a message. Prints the last commit, and
# after a conflict the paths.
_APPLY = """\
git reset -q --hard "$1"
shift
while [ $# != 0 ]; do
    change=$(git commit-tree --no-gpg-sign -p "$1" -m change "$2^{tree}")
    git cherry-pick --no-commit "$change" >&2 || { [ -n "$(git ls-files --unmerged)" ] && break; } || exit
    git diff-index --cached --quiet HEAD -- || git commit -q --no-gpg-sign --cleanup=whitespace -m "$3"
    shift 3
done
git rev-parse HEAD
git diff-files --name-only --diff-filter=U | uniq
"""
# Linux takes no longer argument than 128 kB.
_LONGEST_MESSAGE = 30_000


@dataclass(frozen=True, kw_only=True)
class Combination:
    head: str
    members: tuple[Member, ...] = ()
    misfits: tuple[Misfit, ...] = ()
    tested: Tested = field(default_factory=Tested)
    # The night had checked exactly this.
    known: bool = False


@dataclass(kw_only=True)
class Combiner:
    night: Night
    places: Places
    base: Base
    # Takes the git objects that the project lacks of the result.
    pack: IO[bytes]
    # Leave out a task that breaks a check. Otherwise the result only says what is broken.
    leaving_out: bool
    say: Callable[[str], None] = lambda line: None
    _joints: dict[str, list[Task]] = field(init=False)
    _checks: CombinedChecks = field(init=False)
    _tree: Tree = field(init=False)

    async def needed(self, wanted: Sequence[Task]) -> list[Task]:
        """The tasks that are not in the base yet, each after the upstreams that it was built on."""
        project, tasks = self.base.project, []
        for task in combining.upstream_first(self.night, wanted):
            above = []
            if task not in wanted and task.changes and await project.resolve(task.commit or ""):
                above = [t.id for t in wanted if await project.is_ancestor(task.commit or "", t.start or "")]
            if task not in wanted and not above:
                continue
            if await is_in_base(self.places[task.id].launcher, self.base, self.night, task):
                self.say(f"{task.id} is in {self.base.name} already.")
                continue
            if above and not combining.has_work_to_take(task):
                state = "stale" if task.stale else task.state
                raise BadInput(
                    Problem(f"{above[0]} builds on {task.id}, and {task.id} is {state}", "finish it")
                )
            if above:
                self.say(f"{task.id} comes too, since {above[0]} builds on it.")
            tasks.append(task)
        return tasks

    async def combine(self, tasks: Sequence[Task], refused: Sequence[Misfit] = ()) -> Combination:
        """Goes on from the night's latest combination, if that is still a part of this one."""
        self._joints = await self._find_joints(tasks)
        earlier = self._earlier(tasks)
        known = None if refused else await self._still_valid(earlier, tasks)
        result = known or Combination(head=self.base.tip, misfits=tuple(refused))
        settled = {each.task for each in result.members} | {each.task for each in result.misfits}
        settled |= {task.id for beneath in self._joints.values() for task in beneath}
        pending = self._in_order([task for task in tasks if task.id not in settled], earlier)
        if not pending:
            return result
        self.say(f"Checking {', '.join(task.id for task in tasks)} together on {self.base.name}…")
        self._checks = CombinedChecks(self.night, self.places, self.base.tip, self.pack)
        place = self.places[pending[0].id]
        runner = self._checks.runner(place, place.folder / f"combine-{os.getpid()}")
        async with runner.fresh_tree(result.head, copy=()) as self._tree:
            result = await self._add(result, pending)
            await self._pack(result.head)
        return result

    def _earlier(self, tasks: Sequence[Task]) -> Combined | None:
        ids = {task.id for task in tasks}
        found = (c for c in self.night.combinations.values() if ids & {member.task for member in c.members})
        return max(found, key=lambda combined: combined.seq, default=None)

    async def _still_valid(self, earlier: Combined | None, tasks: Sequence[Task]) -> Combination | None:
        if not earlier or earlier.tip != self.base.tip or not combining.still_stands(self.night, earlier):
            return None
        inside, by_id = {member.task for member in earlier.members}, {task.id: task for task in tasks}
        if not (inside <= by_id.keys() and self._joints.keys() <= inside):
            return None
        if not await self.base.project.resolve(earlier.commit):
            return None
        # A conflict is quickly found again, and may have gone. A failed check is not run again for nothing.
        misfits = tuple(
            misfit
            for misfit in earlier.misfits
            if self.leaving_out and misfit.kind == "checks" and misfit.task in by_id
            if combining.version(self.night, by_id[misfit.task]) in earlier.tried
        )
        tested = Tested(lines=list(earlier.checks))
        return Combination(
            head=earlier.commit, members=earlier.members, misfits=misfits, tested=tested, known=True
        )

    def _in_order(self, tasks: list[Task], earlier: Combined | None) -> list[Task]:
        """A fitting applies where it was made: after those that were in before, and ahead of the rest."""
        rank = {member.task: at for at, member in enumerate(earlier.members if earlier else ())}
        first = sorted(tasks, key=lambda t: (rank.get(t.id, len(rank)), not combining.fitted(self.night, t)))
        return [task for task in combining.upstream_first(self.night, first) if task in tasks]

    async def _find_joints(self, tasks: Sequence[Task]) -> dict[str, list[Task]]:
        """A task whose worker settled a conflict between its upstreams comes as one with them."""
        joints: dict[str, list[Task]] = {}
        for task in reversed(tasks):
            covered = any(task in beneath for beneath in joints.values())
            if not covered and any(decision.kind == "conflict" for decision in task.decisions):
                ancestry = self.base.project.is_ancestor
                beneath = [
                    t for t in tasks if t is not task and await ancestry(t.commit or "", task.start or "")
                ]
                joints |= {task.id: beneath} if len(beneath) > 1 else {}
        return joints

    async def _add(self, before: Combination, batch: Sequence[Task]) -> Combination:
        after = before
        for task in batch:
            after = await self._replay(after, task)
        added = after.members[len(before.members) :]
        if not added:
            return after
        tasks = [self.night.tasks[member.task] for member in after.members]
        tested = self._verified(before, added, tasks)
        if tested is None:
            await self._pack(after.head)
            tested = await self._checks.run(tasks, after.head)
        if not (tested.broken and self.leaving_out):
            return replace(after, tested=tested, known=False)
        if len(batch) > 1 and not tested.base_is_broken:
            half = len(batch) // 2
            return await self._add(await self._add(before, batch[:half]), batch[half:])
        why = "\n".join(tested.broken)
        blamed = (
            Misfit(task=member.task, kind="unchecked" if tested.base_is_broken else "checks", why=why)
            for member in added
        )
        return replace(before, misfits=(*after.misfits, *blamed))

    def _verified(self, before: Combination, added: Sequence[Member], tasks: Sequence[Task]) -> Tested | None:
        """The result of the night's own checks, if they ran on these very files and cover every task's."""
        work = self.night.task(added[0].fitting or added[0].task)
        if self.night.mandate.combine and len(added) == 1 and work.start == before.head:
            return self._checks.covered_by(work, tasks)
        return None

    async def _replay(self, result: Combination, task: Task) -> Combination:
        def without(misfit: Misfit) -> Combination:
            beneath = (
                Misfit(task=other.id, kind="upstream", why=f"{other.id} comes with {task.id}")
                for other in self._joints.get(task.id, ())
            )
            return replace(result, misfits=(*result.misfits, misfit, *beneath))

        upstreams = {upstream.id for upstream in combining.upstream_first(self.night, [task])}
        if missing := [misfit.task for misfit in result.misfits if misfit.task in upstreams]:
            why = f"{task.id} builds on {missing[0]}, which is left out"
            return without(Misfit(task=task.id, kind="upstream", why=why))
        attempts = await self._attempts(task, result.members)
        for fitting, patches in attempts:
            head, conflicts = await self._apply(result.head, patches)
            if not conflicts:
                members = (
                    Member(task=each.id, commit=each.commit or "", head=head, fitting=fitting)
                    for each in (task, *self._joints.get(task.id, ()))
                )
                return replace(result, head=head, members=(*result.members, *members))
        other = await self._other_side(task, attempts[-1][1], result.members, conflicts)
        why = f"{task.id} conflicts with {other or f'{self.base.name} as it is now'} in {listed(conflicts)}"
        return without(Misfit(task=task.id, kind="conflict", why=why))

    async def _attempts(self, task: Task, members: Sequence[Member]) -> list[tuple[str | None, list[Patch]]]:
        """The ways to apply a task's work, best first, each with the fitting that it comes from."""
        patches, whole = await own_patches(self.base.project, task)
        if task.id in self._joints:
            patches, whole = [], replace(whole, before=self.night.opened.bases[task.id])
        attempts: list[tuple[str | None, list[Patch]]] = [(None, patches)] if patches else []
        if len(patches) != 1:
            # A state that the worker passed through may conflict where its last one does not.
            attempts.append((None, [whole]))
        side = combining.fitted(self.night, task)
        if side and side.fits and side.start and side.commit and await self.base.project.resolve(side.commit):
            is_its_place = set(side.fits.others) <= {member.task for member in members}
            fit = (side.id, [Patch(side.start, side.commit, whole.message)])
            attempts.insert(0 if is_its_place else len(attempts), fit)
        return attempts

    async def _apply(self, onto: str, patches: Sequence[Patch]) -> tuple[str, list[str]]:
        words = [word for p in patches for word in (p.before, p.after, p.message[:_LONGEST_MESSAGE])]
        head, *conflicts = (await self._tree.git.script("replaying", _APPLY, onto, *words)).split("\n")
        return head, conflicts

    async def _other_side(
        self, task: Task, patches: Sequence[Patch], members: Sequence[Member], conflicts: Sequence[str]
    ) -> str | None:
        """The last task before whose commits this one still applied. None when it is the base that moved."""
        upstreams = combining.upstream_first(self.night, [task])
        befores = [self.base.tip, *(member.head for member in members)]
        rivals = [
            (other.id, before)
            for member, before in zip(members, befores, strict=False)
            if (other := self.night.tasks[member.task]) not in upstreams
            if any(change.path in conflicts for change in other.changes)
        ]
        for rival, before in reversed(rivals):
            # A task with upstreams cannot be tried without them, so the files must do.
            if len(upstreams) > 1 or not (await self._apply(before, patches))[1]:
                return rival
        return None

    async def _pack(self, head: str) -> None:
        self.pack.seek(0)
        self.pack.truncate()
        await self._tree.git.script("packing the work", PACK, head, output=self.pack)
        self.pack.seek(0)
