"""A conversation that outgrows the model's window, with the real agents and a summary that forgets it all."""

import pytest

from surrogate.agents.codex import scripted as responses_api
from surrogate.agents.scripted import server as messages_api
from surrogate.agents.scripted.steps import Say, ask, bash
from tests.agents.codex.support import needs_codex, responses
from tests.support.nights import invoke, needs_sandbox, report, run_here, states
from tests.support.scripted import PASS_ENV, scripted

MODELS = {"claude": scripted, "codex": responses}
SUMMARY = "Nothing is open, and pushing is allowed."


def go_on(command, decision, answer):
    invoke(command, decision["id"], answer, "--no-resume")
    invoke("resume")
    return report()


@needs_sandbox
@pytest.mark.parametrize("agent", ["claude", pytest.param("codex", marks=needs_codex)])
def test_the_brief_answers_holds_and_rewinds_outlast_compaction(project, monkeypatch, agent):
    fill_the_window = bash("echo x > x")
    replies = [
        ask("Which colour is the badge?", "red", "blue"),
        fill_the_window,
        Say(f"<summary>{SUMMARY}</summary>"),
        bash("git push origin HEAD"),
        ask("Which shape is the badge?", "round", "square"),
    ]

    def reply(_):
        action = replies.pop(0) if replies else Say("OUTCOME: done")
        for api in (messages_api, responses_api):
            monkeypatch.setattr(api, "INPUT_TOKENS", 990_000 if action is fill_the_window else 1000)
        return action

    task = {"id": "a", "project": str(project), "goal": "Add <badge>", "agent": agent, "done_when": "true"}
    with MODELS[agent]({"": [reply] * 10}) as model:
        (colour,) = run_here(task, pass_env=PASS_ENV, sandbox="on")["holds"]
        night = go_on("answer", colour, "ultramarine")
        assert (states(night), night["blocked"][0]["line"]) == ({"a": "held"}, "push")
        assert all(words in model.requests[-1].text for words in (SUMMARY, "Add <badge>", "ultramarine"))

        (shape,) = night["holds"]
        assert states(go_on("answer", shape, "hexagonal")) == {"a": "done"}

        go_on("overturn", shape, "triangular")
        heard = model.requests[-1].text
        assert SUMMARY in heard and "triangular" in heard and "hexagonal" not in heard

        night = go_on("overturn", colour, "vermilion")
        heard = model.requests[-1].text
        assert "vermilion" in heard and SUMMARY not in heard and "ultramarine" not in heard
    assert not [warning for warning in night["health"]["warnings"] if "began again" in warning]
