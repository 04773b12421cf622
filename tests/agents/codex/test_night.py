"""Whole nights through the command line, with Codex as the only agent."""

from surrogate.agents.scripted.steps import Say, ask, bash, write
from tests.agents.codex.support import needs_codex, responses
from tests.support.cli import surrogate
from tests.support.nights import answer_and_resume, needs_sandbox, run, states
from tests.support.repos import git

pytestmark = [needs_codex, needs_sandbox]


def test_hold_answer_resume_and_overturn(project):
    steps = [
        write("early.txt", "kept"),
        bash("surrogate note 'The badge is round'"),
        bash("git push origin HEAD"),
        ask("Which colour is the badge?", "red", "blue"),
        lambda request: write("on-teal" if "teal" in request.latest else "on-other", "x"),
        Say("OUTCOME: done"),
    ]
    task = {
        "project": str(project),
        "goal": "Add <badge>",
        "agent": "codex",
        "done_when": "true",
        "id": "badge",
    }
    with responses({"<badge>": steps}) as model:
        night = run(task, sandbox="on")
        assert (states(night), night["blocked"][0]["line"]) == ({"badge": "held"}, "push")
        (hold,), branch = night["holds"], night["tasks"][0]["branch"]

        night = answer_and_resume(hold, "ultramarine")
        assert states(night) == {"badge": "done"} and "ultramarine" in model.requests[-1].text
        assert (night["cost"]["usd"], night["cost"]["tokens"]) == (None, 1100 * len(model.requests))
        files = git(project, "ls-tree", "--name-only", branch).split()
        assert files == ["README.md", "early.txt", "on-other", "src"]
        assert "The badge is round" in surrogate("report").stdout

        surrogate("overturn", hold["id"], "teal", "--no-resume")
        surrogate("resume")
    assert "teal" in model.requests[-1].text and "ultramarine" not in model.requests[-1].text
    assert git(project, "ls-tree", "--name-only", branch).split() == [
        "README.md",
        "early.txt",
        "on-teal",
        "src",
    ]
