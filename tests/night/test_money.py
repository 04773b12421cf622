"""Quota, overage, prices and logins, with the real agents and a scripted model. Every token is made up."""

import json
import time
from pathlib import Path

import pytest

from surrogate.agents.claude import binary
from surrogate.agents.scripted.steps import HttpError, Say, bash
from tests.agents.codex.support import needs_codex, responses, stand_in, user_folder
from tests.morning.terminal import Terminal
from tests.support.callbacks import Bench
from tests.support.cli import surrogate
from tests.support.nights import ASK, events, invoke, mandate, report, run, states, task
from tests.support.repos import write_files
from tests.support.scripted import PASS_ENV, scripted
from tests.support.servers import web

WORK = [bash("touch made; sleep 2"), bash("touch made"), *[Say("OUTCOME: done")] * 2]
TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"


@pytest.fixture
def subscription(monkeypatch):
    """Claude Code under a token, and a model that reports the plan's limits."""
    with scripted({"Add one": WORK}) as model, web() as nowhere:
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        monkeypatch.setenv(TOKEN, "made-up-token")
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{nowhere.port}")
        reset = int(time.time()) + 3600

        def reports(status="allowed", used=0.65, **more):
            limits = {
                "status": status,
                "representative-claim": "five_hour",
                "reset": reset,
                "5h-status": status,
            }
            limits |= {"5h-utilization": used, "5h-reset": reset, "7d-utilization": 0.1, "7d-reset": reset}
            limits |= {name.replace("_", "-"): value for name, value in more.items()}
            model.headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limits.items()}

        yield reports


def test_a_quota_binds_long_before_the_first_warning(project, subscription):
    subscription(used=0.65)
    night = run(task(project, "one", "", agent="claude"), budget={"quota": 50})
    assert night["cost"]["quota"] == {"claude": 65} and "quota budget" in events("moved")[-1]["reason"]


def test_paid_overage_stops_that_agents_tasks_until_it_is_allowed(project, subscription):
    subscription("rejected", 1, overage_status="allowed", overage_in_use="true")
    night = run(task(project, "one", "", agent="claude"), task(project, "two", "touch made"), parallel=1)
    assert states(night) == {"one": "paused", "two": "done"}
    assert night["cost"]["overage"]["claude"]["usd"] > 0 and "paid overage" in invoke(
        "report", "--format", "md"
    )
    surrogate("resume", "--overage")
    assert states(night := report())["one"] == "done", night["holds"]


@needs_codex
def test_codex_is_capped_in_dollars_at_the_users_price(project):
    job = task(project, "one", "", agent="codex")
    with responses({"Add one": WORK}):
        assert "count as $5 in, $0.5 cached and $30 out" in invoke("check", mandate(job, budget={"usd": 1}))
        night = run(job, budget={"usd": 1}, prices={"codex": {"input": 1000, "output": 2000}})
    assert states(night) == {"one": "paused"} and "usd budget" in events("moved")[-1]["reason"]
    assert events("spent")[0]["cost"] == {"usd": 1.2, "tokens": 1100}


@needs_codex
def test_codex_on_credits_is_overage(project):
    with responses({"Add one": WORK}) as model:
        model.headers = {
            "x-codex-primary-used-percent": "100",
            "x-codex-credits-has-credits": "true",
            "x-codex-credits-unlimited": "false",
        }
        night = run(task(project, "one", "", agent="codex"))
    assert states(night) == {"one": "paused"} and "codex" in night["cost"]["overage"]


def test_an_answer_from_a_shell_without_the_key_says_so(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key")
    with scripted(judge=lambda request: {}):
        night = run(task(project, "one", ASK), judge="claude", pass_env=PASS_ENV)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    done = surrogate("answer", night["holds"][0]["id"], "red", code=1)
    assert "lacks ANTHROPIC_API_KEY" in done.stderr and "goes on" not in done.stdout
    assert events()[-1]["type"] != "resumed" and events("answered")


def test_a_login_is_lent_on_a_terminal_only_after_one_yes(project, monkeypatch):
    stored = {"claudeAiOauth": {"accessToken": "made-up-token"}}
    write_files(Path.home(), {".claude/.credentials.json": json.dumps(stored)})
    night = mandate(task(project, "one", "touch made", verify="quick"), judge="claude")
    with scripted(judge=lambda request: {}) as model, web() as nowhere:
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{nowhere.port}")
        assert "your own login is lent" in invoke("check", night)
        terminal = Terminal("run", night)
        terminal.after("Lend your own login", "\n")
        assert "setup-token" in terminal.end(1) and not model.requests and not events()
        terminal = Terminal("run", night)
        terminal.after("Lend your own login", "y\n")
        terminal.end()
        assert "Lend" not in Terminal("run", night).end()
        monkeypatch.setenv(TOKEN, "made-up-token")
        assert "is lent" not in invoke("check", night)


def users_claude(monkeypatch, folder, version, body):
    script = f'#!/bin/sh\n[ "$1" = --version ] && exec echo "{version} (Claude Code)"\n{body}\n'
    write_files(folder, {"claude": script})
    (folder / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")


@pytest.mark.parametrize(
    ("version", "works", "is_used"), [("9.0.0", True, True), ("9.0.0", False, False), ("2.0.1", True, False)]
)
def test_the_users_claude_code_is_used_if_it_is_newer_and_passes(
    project, home, tmp_path, monkeypatch, version, works, is_used
):
    body = f'OWN=yes exec {binary.find()} "$@"' if works else "exit 1"
    users_claude(monkeypatch, tmp_path / "bin", version, body)
    bench = Bench(project, home, pass_env=PASS_ENV)
    with scripted({"": [bash('echo "$OWN" > made'), Say("Done")]}):
        assert bench.run().text == "Done"
    assert ((bench.tree / "made").read_text() == "yes\n") == is_used
    assert ["failed the self-test" in text for text in bench.callbacks.warnings] == [True] * (not works)


def test_a_client_that_is_too_old_is_fatal_with_a_fix(project, home):
    said = "Claude Code 2.1.1 does not support this model; version 9.0.0 or newer is required."
    with scripted({"": [HttpError(400, said)]}):
        ending = Bench(project, home, pass_env=PASS_ENV).run()
    assert ending.kind == "fatal" and "9.0.0" in ending.reason and "on PATH" in ending.reason


@needs_codex
def test_codexs_self_test_signs_in_as_the_night_does(project, home, tmp_path, monkeypatch):
    write_files(user_folder(), {"auth.json": json.dumps({"tokens": {"access_token": "made-up"}})})
    bench = Bench(project, home, agent="codex", sandboxed=False)
    assert bench.self_test() is None
    stand_in(monkeypatch, tmp_path / "bin", 'sed -u s/chatgptAuthTokens/withdrawn/ | "$real" "$@"')
    assert "withdrawn" in bench.self_test()
