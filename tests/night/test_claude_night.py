"""Whole nights with the real Claude Code binary and the scripted model."""

import time
from datetime import datetime

from surrogate.agents.claude.sdk import ClaudeSDKClient, RateLimitEvent, RateLimitInfo
from surrogate.agents.scripted.steps import Drop, HttpError, Say, Silence, Subagent, ask, bash, write
from tests.support.nights import (
    answer_and_resume,
    events,
    invoke,
    needs_sandbox,
    report,
    run_here,
    states,
)
from tests.support.repos import git
from tests.support.scripted import PASS_ENV, scripted

DONE = [write("new.txt", "new"), Say("Added it.\nOUTCOME: done")]


def claude(project, name):
    return {"id": name, "project": str(project), "goal": f"Build <{name}>", "done_when": "true"}


def night_of(project, names, **keys):
    return run_here(*(claude(project, name) for name in names), pass_env=PASS_ENV, **keys)


@needs_sandbox
def test_hold_answer_overturn_and_revise_in_one_conversation(project):
    def build_on_the_answer(request):
        return write("on-pandas" if "pandas" in request.latest.rpartition("answer")[2] else "on-other", "x")

    steps = [
        write("early.txt", "kept"),
        bash("git push origin HEAD"),
        ask("Which colour is the badge?", "red", "blue"),
        build_on_the_answer,
        Say("OUTCOME: done"),
    ]
    with scripted({"<badge>": steps}) as model:
        night = night_of(project, ["badge"], sandbox="on")
        assert (states(night), night["blocked"][0]["line"]) == ({"badge": "held"}, "push")
        (hold,), branch = night["holds"], night["tasks"][0]["branch"]
        night = answer_and_resume(hold, "ultramarine")
        assert states(night) == {"badge": "done"} and night["cost"]["usd"] > 0
        assert "ultramarine" in model.requests_of("<badge>")[-1].text
        assert git(project, "show", f"{branch}:early.txt", f"{branch}:on-other") == "keptx"

        seen = len(model.requests_of("<badge>"))
        invoke("overturn", hold["id"], "pandas", "--no-resume")
        assert "on-other" not in git(project, "ls-tree", branch)
        invoke("resume")
        after = model.requests_of("<badge>")[seen].text
        assert "pandas" in after and "early.txt" in after and "ultramarine" not in after

        invoke("revise", "badge", "Make it rounder", "--no-resume")
        invoke("resume")
        last = model.requests_of("<badge>")[-1].text
        assert "Make it rounder" in last and "pandas" in last


def test_a_question_in_prose_is_held_and_never_passes_as_done(project):
    steps = [write("a.txt", "a"), Say("I am halfway. Should the badge be red or blue?"), *DONE]
    with scripted({"<badge>": steps}) as model:
        night = night_of(project, ["badge"])
        assert states(night) == {"badge": "held"}
        assert states(answer_and_resume(night["holds"][0], "ultramarine")) == {"badge": "done"}
    assert "ultramarine" in model.requests_of("<badge>")[-1].text


def test_a_refused_login_pauses_every_task_of_the_agent_with_the_fix(project):
    with scripted({"<one>": [HttpError(401)], "<two>": DONE}) as model:
        night = night_of(project, ["one", "two"], parallel=1)
    assert states(night) == {"one": "paused", "two": "paused"}
    assert "ANTHROPIC_API_KEY" in night["tasks"][1]["reason"] or "login" in night["tasks"][1]["reason"]
    assert model.requests_of("<two>") == []


def test_passing_faults_are_waited_out(project):
    faults = {"limited": HttpError(429, times=1), "busy": HttpError(529, times=1), "cut": Drop(times=2)}
    with scripted({f"<{name}>": [fault, *DONE] for name, fault in faults.items()}):
        night = night_of(project, faults, limits={"backoff": "0.1s"}, parallel=3)
    assert states(night) == dict.fromkeys(faults, "done")
    causes = {name: {e["cause"] for e in events("moved") if e["task"] == name} - {None} for name in faults}
    # A task that is waiting when another meets the limit pauses with it.
    assert causes["limited"] == {"limit"}
    assert causes["busy"] - {"limit"} == causes["cut"] - {"limit"} == {"transient"}


def test_a_usage_limit_is_waited_out_until_its_reset(project, monkeypatch):
    real, resets = ClaudeSDKClient.receive_response, []

    async def with_a_limit(client):
        async for message in real(client):
            if getattr(message, "error", None) and not resets:
                resets.append(int(time.time()) + 3)
                yield RateLimitEvent(RateLimitInfo("rejected", resets[0], "five_hour", 1.0), "e", "s")
            yield message

    monkeypatch.setattr(ClaudeSDKClient, "receive_response", with_a_limit)
    with scripted({"<one>": [HttpError(429, times=1), *DONE]}):
        night_of(project, ["one"], limits={"backoff": "0.1s"})
    moves = events("moved")
    assert [move["to"] for move in moves] == ["running", "paused", "waiting", "running", "done"]
    assert datetime.fromisoformat(moves[2]["at"]).timestamp() >= resets[0]


def test_a_silent_model_and_an_agent_in_a_loop_are_stopped_and_tried_again(project):
    script = {"<silent>": [Silence(times=1), *DONE], "<loop>": [*[bash("ls missing")] * 16, *DONE]}
    with scripted(script):
        assert set(states(night_of(project, ["silent", "loop"], limits={"silence": "6s"})).values()) == {
            "done"
        }
    reasons = {
        event["task"]: event["reason"] for event in reversed(events("moved")) if event["cause"] == "error"
    }
    assert "silent" in reasons["silent"] and "ls missing" in reasons["loop"]


def test_a_budget_stops_the_spending_and_only_the_user_raises_it(project):
    steps = [*(bash(f"echo {n} > f{n}; sleep 0.2") for n in range(8)), *DONE]
    with scripted({"<one>": steps}) as model:
        assert states(night_of(project, ["one"], budget={"tokens": 1})) == {"one": "paused"}
        requests = len(model.requests_of("<one>"))
        invoke("resume")
        assert len(model.requests_of("<one>")) == requests < 8
        invoke("resume", "--tokens", "10000000")
    assert states(report()) == {"one": "done"}


def test_a_subagent_in_a_loop_is_stopped_during_the_turn(project, monkeypatch):
    monkeypatch.setattr("surrogate.core.night.moves.ERRORS_IN_A_ROW", 1)
    with scripted({"<one>": [Subagent([bash("ls missing")] * 40), *DONE]}) as model:
        night_of(project, ["one"])
    assert "repeated `ls missing`" in events("moved")[1]["reason"]
    assert len(model.requests) < 40
