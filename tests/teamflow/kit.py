"""A team-flow project on disk, and a scripted model that is both judge and reviewer."""

import asyncio
import json
import sys
from pathlib import Path

from surrogate.agents.model import Completion
from surrogate.core.mandate import Grant, Mandate, TaskSpec
from surrogate.core.preferences import Library
from surrogate.core.question import Question
from surrogate.ruling.ruler import Ruler
from tests.support.repos import write_files

STATE = ".team-flow.yaml"
GATE_PASSED = "state: bridging\nschema_version: 2\nworkflow: full\ndp_a_result: approved: as drawn\n"
BRIEF = "---\nupstream_source: orchestrator\n---\n## Scope\nReaders renew loans online.\n"
ARTIFACTS = {
    "proposal.md": "## Scope\nRenewal, in the loans module.\n",
    "specs/renewal/spec.md": "A loan is renewed at most twice.\n",
    "design.md": "A counter on each loan.\n",
    "tasks.md": "- [ ] Add renew()\n",
    "execution-contract.md": "## Intent Lock\n- 范围内: loans\n## Test Matrix\nSee test-matrix.md\n",
    "test-matrix.md": "| case | tier |\n|---|---|\n| renew twice | unit |\n| renew online | e2e |\n",
}
GRANTS = {"DP-2": "须有独立评审的通过结论", "DP-3": "四个条件全部成立", "Step 5b E2E": "以测试输出为准"}
PASS = {"passed": True, "in_scope": True, "conditions_met": True}
# As a command judge: it passes all that does not mention fines.
REVIEWER = [
    sys.executable,
    "-IS",
    "-c",
    "import json, sys; inside = b'fines' not in sys.stdin.buffer.read();"
    "print(json.dumps({'passed': True, 'in_scope': inside}))",
]
SYNC = ("Commit and push", "Commit only", "Not now")
MODES = ("inline", "batch-inline", "sdd")


def make_project(files=None, root=Path("library")):
    """A file given as None is left out."""
    (root / ".team-flow").mkdir(parents=True)
    (root / "changes/renewal").mkdir(parents=True)
    files = {STATE: GATE_PASSED, "change-brief.md": BRIEF} | ARTIFACTS | (files or {})
    write_files(root / "changes/renewal", {name: text for name, text in files.items() if text is not None})
    return root.resolve()


class Model:
    name = "scripted"

    def __init__(self, reading=None, **review):
        self.reading, self.review, self.prompts = reading, PASS | review, []

    async def complete(self, prompt, *, timeout):
        self.prompts.append(prompt)
        reply = self.review if "# The material" in prompt.variable else self.reading
        return Completion(text=json.dumps(reply)) if reply else Completion(failure="limit", reason="no quota")


class Bench:
    def __init__(self, files=None, model=None, grants=None, at_bedtime=None, task=None, library=None, **keys):
        root = make_project(files)
        self.folder, self.model = root / "changes/renewal", model
        fields = {"change": "renewal", "requirements": "Only the loans module", "execution_mode": "SDD"}
        self.task = TaskSpec(id="renewal", project=str(root), goal="Add renewal", **fields | (task or {}))
        granted = (GRANTS | (grants or {})).items()
        mandate = Mandate(
            tasks=(self.task,),
            catalog="team-flow",
            grants=tuple(Grant(point=point, answer=answer) for point, answer in granted if answer),
            **keys,
        )
        self.ruler = Ruler(mandate, library or Library(), model, at_bedtime and {"renewal": at_bedtime})

    def ask(self, point, text, options=("Approve", "Revise"), earlier=()):
        self.question = Question(text=text, options=tuple(options), point=point)
        ruling, self.calls = asyncio.run(self.ruler.rule(self.question, self.task, lambda: earlier))
        assert not ruling.reason.startswith("Ruling on it failed"), ruling.reason
        assert (ruling.answer is None) == (ruling.tier == "hold")
        return ruling

    def still_stands(self, ruling):
        return asyncio.run(self.ruler.still_stands(ruling, self.question, self.task))
