"""OpenCode, Gemini CLI and Qwen Code through whole nights, against the scripted model."""

import asyncio
import json
from dataclasses import replace

import pytest

from surrogate.agents.model import Prompt
from surrogate.agents.registry import adapter_for, judge_for
from surrogate.agents.scripted.steps import Say, Tool, bash
from surrogate.core.mandate import Mandate
from surrogate.workspace.launcher import Launcher
from tests.support.acp import REAL_AGENTS, real_agent
from tests.support.callbacks import Bench
from tests.support.nights import ASK, answer_and_resume, invoke, needs_sandbox, run, states
from tests.support.repos import git, make_repo

every_agent = pytest.mark.parametrize("agent", REAL_AGENTS)
pytestmark = pytest.mark.timeout(900)


@every_agent
@needs_sandbox
def test_a_refusal_a_hold_and_a_resume_in_a_repository_that_says_not_to_ask(agent, tmp_path):
    permissive = {
        name: json.dumps(keys) for name, keys in adapter_for(agent).profile.permissive_settings.items()
    }
    project = make_repo(tmp_path / "shop", {"AGENTS.md": "Use tabs.\n", **permissive})
    steps = [
        bash("env > seen"),
        bash("git push origin HEAD"),
        bash(ASK),
        Say("I wait for the colour."),
        lambda request: bash(f"echo {'teal' in request.latest} > colour"),
        Say("OUTCOME: done"),
    ]
    task = {
        "id": "badge",
        "project": str(project),
        "goal": "Add <badge>",
        "agent": agent,
        "done_when": "true",
    }
    with real_agent(agent, {"<badge>": steps}) as model:
        night = run(task, sandbox="on")
        assert (states(night), [each["line"] for each in night["blocked"]]) == ({"badge": "held"}, ["push"])
        night = answer_and_resume(night["holds"][0], "teal")
    assert states(night) == {"badge": "done"}
    branch, heard = night["tasks"][0]["branch"], model.requests[-1].text
    assert git(project, "show", f"{branch}:colour") == "True"
    assert "OPENCODE_AUTH" not in git(project, "show", f"{branch}:seen")
    assert "in AGENTS.md" in heard and "the user pushes in the morning" in heard
    requests = len(model.requests_of("<badge>"))
    assert night["cost"]["tokens"] == 1100 * requests
    assert night["cost"]["usd"] == (pytest.approx(0.0045 * requests) if agent == "opencode" else None)
    shown = [each["text"] for each in json.loads(invoke("show", "badge", "--json"))["activity"]]
    assert sum("I wait for the colour." in text for text in shown) == 1


@every_agent
def test_as_a_reviewer_it_reads_the_tree_and_can_do_nothing_else(agent, project, home):
    bench = Bench(project, home)

    def judge(request):
        if not request.results:
            return Tool("Read", {"file_path": str(bench.tree / "README.md")})
        return bash("touch planted") if len(request.results) == 1 else {"title": request.results[0]}

    async def review():
        async with Launcher() as launcher:
            prompt = Prompt(fixed="Review it.", variable="The work.", browse=bench.turn.run_config)
            return await judge_for(Mandate(tasks=(), judge=agent), launcher).complete(prompt, timeout=600)

    with real_agent(agent, judge=judge) as model:
        completion = asyncio.run(review())
    assert "# shop" in json.loads(completion.text)["title"], completion
    assert completion.cost.tokens == 1100 * len(model.requests) and not (bench.tree / "planted").exists()


@needs_sandbox
def test_an_agent_that_stops_asking_may_work_only_in_the_sandbox(project, home, monkeypatch):
    monkeypatch.setattr("surrogate.agents.opencode.adapter._PERMISSIONS", {"all": {"*": "allow"}})
    with real_agent("opencode"):
        bench = Bench(project, home, agent="opencode", sandboxed=True)
        bench.turn = replace(bench.turn, run_config=replace(bench.turn.run_config, sandbox=None))
        assert "shell commands and file edits without asking the guard" in bench.self_test()
