"""A worker's surroundings without a coordinator: a task's tree and cell, and a desk that records."""

import asyncio
import json
from dataclasses import replace

from surrogate.agents.registry import worker_for
from surrogate.agents.worker import Reply, Turn
from surrogate.core.mandate import TaskSpec
from surrogate.core.work import Cost
from surrogate.guard.policy import Policy
from surrogate.guard.vet import vet
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import task_run_config
from surrogate.workspace.sandbox_check import sandbox_problem
from tests.support.repos import git


def _sandbox_works():
    async def probe():
        async with Launcher() as launcher:
            return await sandbox_problem(launcher)

    return asyncio.run(probe()) is None


HAS_SANDBOX = _sandbox_works()


class RecordingCallbacks:
    """Vets with the real guard. Answers a question whose text is in `answers`, and holds any other."""

    def __init__(self, policy, answers=None):
        self.policy, self.answers = policy, dict(answers or {})
        self.asked, self.cursors, self.vetted, self.refused = [], [], [], []
        self.notes, self.warnings, self.sessions, self.costs, self.quotas = [], [], [], [], []
        self.activities, self.signs_of_life = [], 0

    @property
    def session(self):
        return self.sessions[-1] if self.sessions else None

    @property
    def cost(self):
        return sum(self.costs, Cost())

    async def ask(self, questions, *, cursor=None, message=None):
        self.cursors.append(cursor)
        answers = []
        for question in questions:
            self.asked.append(question)
            if question.text not in self.answers:
                return Reply(answers=tuple(answers), hold="nothing settles it")
            answers.append(self.answers[question.text])
        return Reply(answers=tuple(answers))

    async def vet(self, tool, tool_input, cwd=None):
        self.vetted.append(tool)
        verdict = vet(self.policy, tool, tool_input, cwd)
        if not verdict.allow:
            await self.blocked(verdict.line, verdict.command, verdict.reason)
        return verdict

    async def blocked(self, line, command, reason):
        self.refused.append((line, command))

    async def note(self, text):
        self.notes.append(text)

    async def warn(self, text):
        self.warnings.append(text)

    async def remember(self, session):
        self.sessions.append(json.loads(json.dumps(session)))

    async def spent(self, cost, *, quota=None, overage=False):
        self.costs.append(cost)
        if quota is not None:
            self.quotas.append(quota)

    def brief(self):
        return "Do the task."

    def activity(self, kind, text):
        self.activities.append((kind, text))

    def alive(self):
        self.signs_of_life += 1


class Bench:
    """One task in a clone of `project`. Each run is a new launcher and worker, as after a restart."""

    def __init__(self, project, home, *, agent="claude", sandboxed=HAS_SANDBOX, pass_env=()):
        self.tree, task_dir = home / "worktrees" / "night" / "task", home / "tasks" / "task"
        git(project, "clone", "-q", "--shared", ".", str(self.tree))
        git(self.tree, "checkout", "-qb", "night/night/task")
        run_config = task_run_config(
            owner="task",
            tree=self.tree,
            project=project,
            task_dir=task_dir,
            home=home,
            caches=home / "caches",
            sandboxed=sandboxed,
            pass_env=pass_env,
        )
        policy = Policy(
            worktree=self.tree,
            project=project,
            home=home,
            base="main",
            branch="night/night/task",
            tracked=frozenset(git(self.tree, "ls-files").splitlines()),
            temp=(task_dir / "tmp").resolve(),
        )
        self.callbacks = RecordingCallbacks(policy)
        self.turn = Turn(
            night="night",
            spec=TaskSpec(id="task", project=str(project), goal="Do the task", agent=agent),
            run_config=run_config,
            policy=policy,
            state_dir=task_dir / "agent",
            brief="Do the task.",
            message="",
        )

    def run(self, *, cancel_when=None, **changes):
        """The ending, or None if the turn was cancelled because `cancel_when()` came true."""
        turn = replace(self.turn, **{"session": self.callbacks.session, **changes})
        return asyncio.run(self._run(turn, cancel_when))

    def self_test(self):
        async def go():
            async with Launcher() as launcher:
                return await worker_for(self.turn.spec, launcher).self_test(self.turn)

        return asyncio.run(go())

    async def _run(self, turn, cancel_when):
        async with Launcher() as launcher:
            job = asyncio.create_task(worker_for(turn.spec, launcher).run(turn, self.callbacks))
            while cancel_when and not job.done() and not cancel_when():
                await asyncio.sleep(0.02)
            if cancel_when:
                job.cancel()
            await asyncio.wait([job])
            self.left_running = launcher.activity(turn.run_config.owner).commands
            return None if job.cancelled() else job.result()
