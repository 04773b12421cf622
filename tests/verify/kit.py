"""A tiny project, and a way to hand a change of it to the verifier."""

import asyncio
from pathlib import Path

from surrogate.agents.model import Completion
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.preferences import Library
from surrogate.review.reviewer import Reviewer
from surrogate.verify.verifier import Verifier, Work
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project
from surrogate.workspace.run_config import task_run_config
from tests.support.repos import git, make_repo, write_files

CHECK = "python -S -m unittest"
ADD = "def add(a, b):\n    return a + b\n"
BROKEN_ADD = "def add(a, b):\n    return a - b\n"
DOUBLE = "\n\ndef double(a):\n    return 2 * a\n"


def suite(**tests):
    methods = "".join(f"\n    def test_{name}(self):\n        {body}\n" for name, body in tests.items())
    return f"import unittest\n\nimport calc\n\n\nclass Calc(unittest.TestCase):{methods}"


ZERO = "self.assertEqual(calc.add(0, 0), 0)"
SUM = "self.assertEqual(calc.add(2, 3), 5)"
LEGACY = "self.assertEqual('old', 'new')"
SKIPPED = suite(zero=ZERO, sum=SUM).replace(
    "    def test_sum", "    @unittest.skip('flaky')\n    def test_sum"
)
GREEN = {"calc.py": ADD, "test_calc.py": suite(zero=ZERO, sum=SUM), ".gitignore": "__pycache__\n*.local\n"}
RED = {**GREEN, "calc.py": BROKEN_ADD}


class Replies:
    """A model that says what it is told to, and remembers what it could see."""

    name = "scripted"

    def __init__(self, *replies):
        self.replies, self.prompts, self.files = list(replies), [], []

    async def complete(self, prompt, *, timeout):
        self.prompts.append(prompt)
        self.files.append({path.name for path in prompt.browse.cwd.iterdir()})
        reply = self.replies.pop(0)
        return reply if isinstance(reply, Completion) else Completion(text=reply)


class Case:
    """A project with one change on top. None as a file's text deletes it."""

    def __init__(self, folder, base, change):
        self.folder = Path(folder)
        self.repo = make_repo(self.folder / "calc", base)
        self.start = self.commit = git(self.repo, "rev-parse", "HEAD")
        self.change(change)

    def change(self, files):
        for name in [name for name, text in files.items() if text is None]:
            (self.repo / name).unlink()
        write_files(self.repo, {name: text for name, text in files.items() if text is not None})
        git(self.repo, "add", "-A")
        git(self.repo, "commit", "-qm", "Change", "--allow-empty")
        self.commit = git(self.repo, "rev-parse", "HEAD")

    def work(self, launcher, *, claim="done", waived=(), escalated=False, rulings=(), **spec):
        spec = TaskSpec(
            project=str(self.repo), **{"id": "t", "goal": "Add double", "done_when": (CHECK,), **spec}
        )
        home = self.folder / "home"
        run_config = task_run_config(
            owner=spec.id,
            tree=self.repo if spec.in_place else home / spec.id / "check",
            project=self.repo,
            task_dir=home / spec.id,
            home=home,
            caches=home / "caches",
            sandboxed=False,
        )
        return Work(
            spec=spec,
            project=Project(launcher, self.repo),
            start=self.start,
            commit=self.commit,
            claim=claim,
            waived=frozenset(finding.key for finding in waived),
            escalated=escalated,
            rulings=rulings,
            run_config=run_config,
        )

    def verify(self, *, model=None, mandate=None, **options):
        async def run():
            async with Launcher() as launcher:
                night = Mandate(tasks=(), **(mandate or {}))

                async def find_reviewer(spec):
                    return model and Reviewer(night, Library(), model, takes_bare_verdict=True)

                verifier = Verifier(launcher, night, find_reviewer)
                return await verifier.verify(self.work(launcher, **options))

        verdict, self.calls = asyncio.run(run())
        assert not (self.folder / "home/t/check").exists()
        return verdict


def kinds(verdict):
    return [(finding.kind, finding.path) for finding in verdict.findings]
