"""Errors, limits and spend, with the real Claude Code binary."""

import subprocess
import sys
from datetime import UTC, datetime

import psutil
import pytest

from surrogate.agents.claude import launch
from surrogate.agents.claude.sdk import ClaudeSDKClient, RateLimitEvent, RateLimitInfo
from surrogate.agents.scripted.steps import Drop, HttpError, Say, Silence, bash
from surrogate.workspace.processes import is_alive
from tests.support.cli import ROOT, eventually
from tests.support.scripted import scripted

RESET = 4_000_000_000


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (HttpError(401), "fatal"),
        (HttpError(400, "Your credit balance is too low to access the Anthropic API."), "fatal"),
        (HttpError(429), "limit"),
        (HttpError(529), "transient"),
        (Drop(), "transient"),
        (HttpError(400), "error"),
    ],
    ids=["401", "no credit", "429", "529", "dropped", "400"],
)
def test_a_failure_has_its_class_and_the_conversation_survives_it(claude, fault, kind):
    work = bash("echo once >> work")
    with scripted({"": [work, fault]}) as model:
        ending = claude.run()
    assert (ending.kind, ending.resets_at) == (kind, None)
    assert ("Fix:" in ending.reason) == (kind == "fatal")
    assert len({request.model for request in model.requests}) == 1
    with scripted({"": [work, Say("Recovered")]}):
        assert claude.run().text == "Recovered"
    assert (claude.tree / "work").read_text() == "once\n"
    assert claude.callbacks.warnings == []


def test_a_model_that_cannot_be_reached_is_transient(claude, monkeypatch):
    with scripted() as model:
        pass
    for name, value in {**model.env, "CLAUDE_CODE_MAX_RETRIES": "0"}.items():
        monkeypatch.setenv(name, value)
    assert claude.run().kind == "transient"


def test_a_switch_to_another_model_is_reported(claude, monkeypatch):
    monkeypatch.delitem(launch._ALWAYS, "CLAUDE_CODE_NO_MODEL_FALLBACK")
    with scripted({"": [HttpError(400)]}) as model:
        claude.run()
    others = {request.model for request in model.requests} - {model.requests[0].model}
    assert others and all(name in " ".join(claude.callbacks.warnings) for name in others)


def test_a_usage_limit_gives_its_reset_time_and_the_quota(claude, monkeypatch):
    real = ClaudeSDKClient.receive_response

    async def with_limits(client):
        for limit in (
            RateLimitInfo("allowed_warning", RESET + 999, "seven_day", 0.4),
            RateLimitInfo("rejected", RESET, "five_hour", 1.0),
        ):
            yield RateLimitEvent(limit, "event", "session")
        async for message in real(client):
            yield message

    monkeypatch.setattr(ClaudeSDKClient, "receive_response", with_limits)
    with scripted({"": [HttpError(429)]}):
        ending = claude.run()
    assert (ending.kind, ending.resets_at) == ("limit", datetime.fromtimestamp(RESET, UTC))
    assert claude.callbacks.quotas[-1] == 100


def test_spend_shows_during_a_turn_and_a_silent_model_can_be_cancelled(claude):
    with scripted({"": [bash("true"), Silence(times=1), Say("Done")]}) as model:
        assert claude.run(cancel_when=lambda: claude.callbacks.costs and len(model.requests) == 2) is None
        one_reply = claude.callbacks.cost
        assert one_reply.usd > 0 and one_reply.tokens == 1100 and claude.left_running == ()
        assert claude.run().text == "Done"
    assert (claude.callbacks.cost.usd, claude.callbacks.cost.tokens) == (
        pytest.approx(2 * one_reply.usd),
        2200,
    )


def test_a_cancelled_turn_reports_what_it_had_spent(claude, monkeypatch):
    monkeypatch.setattr("surrogate.agents.claude.meter._SECONDS_APART", 600)
    with scripted({"": [*[bash("true")] * 3, Silence()]}) as model:
        claude.run(cancel_when=lambda: len(model.requests) == 4)
    assert claude.callbacks.cost.tokens == 3300


def test_it_stops_at_what_the_budget_has_left(claude):
    with scripted({"": [Say("First"), *[bash("true")] * 20]}) as model:
        claude.run()
        ending = claude.run(message="More", max_usd=2.5 * claude.callbacks.cost.usd)
    assert "budget" in ending.reason and len(model.requests) == 1 + 3
    assert claude.callbacks.cost.tokens == 4400


def test_it_dies_with_the_coordinator(project, home):
    code = (
        "import sys; from pathlib import Path; from tests.support.callbacks import Bench;"
        "Bench(*map(Path, sys.argv[1:]), sandboxed=False, pass_env=['ANTHROPIC_API_KEY']).run()"
    )
    with scripted({"": [bash("touch begun; sleep 600"), Say("Spent more")]}) as model:
        with subprocess.Popen([sys.executable, "-c", code, project, home], cwd=ROOT) as coordinator:
            eventually((home / "worktrees/night/task/begun").exists)
            family = psutil.Process(coordinator.pid).children(recursive=True)
            coordinator.kill()
        eventually(lambda: not any(map(is_alive, family)))
    assert len(model.requests) == 1
