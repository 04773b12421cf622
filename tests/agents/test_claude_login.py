"""Which login reaches Claude Code. Every token here is made up, and every address is on loopback."""

import asyncio
import json
import os
import socketserver
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest

from surrogate.agents.claude import login
from surrogate.agents.registry import billing, login_problem
from surrogate.agents.scripted.steps import HttpError, Say, bash
from surrogate.workspace.launcher import Launcher
from tests.support.callbacks import HAS_SANDBOX, Bench
from tests.support.repos import write_files
from tests.support.scripted import PASS_ENV, scripted


def stored(token="access-1", seconds=3600, refresh="refresh-1"):
    fields = {"accessToken": token, "refreshToken": refresh, "expiresAt": (time.time() + seconds) * 1000}
    return json.dumps({"claudeAiOauth": {**fields, "scopes": ["user:inference"], "subscriptionType": "max"}})


def log_in(**fields):
    write_files(Path.home(), {".claude/.credentials.json": stored(**fields)})


def call(function, *args):
    async def go():
        async with Launcher() as launcher:
            return await function(*args[:-1], launcher, args[-1])

    return asyncio.run(go())


@pytest.fixture(autouse=True)
def proxy(isolated, monkeypatch):
    """Refuses, and lists, whatever Claude Code would send beyond this machine."""
    asked = []

    class Refuse(socketserver.StreamRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline().decode())
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n")

    monkeypatch.setattr(login.sys, "platform", "linux")
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Refuse) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{server.server_address[1]}")
        yield asked
        server.shutdown()


def test_a_key_counts_only_when_it_is_named(monkeypatch):
    assert "claude auth login" in call(login_problem, "claude", ()).fix
    assert billing("claude", PASS_ENV) == "subscription"
    monkeypatch.setenv("ANTHROPIC_API_KEY", "metered-key")
    assert "pass_env: [ANTHROPIC_API_KEY]" in call(login_problem, "claude", ()).fix
    assert (billing("claude", PASS_ENV), call(login_problem, "claude", PASS_ENV)) == ("metered", None)
    log_in()
    assert (billing("claude", ()), call(login_problem, "claude", ())) == ("subscription", None)
    assert "metered-key" not in call(login.access, ()).env.values()


def test_a_gateway_in_the_users_settings_needs_its_key_named_and_never_gets_the_subscription():
    env = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1", "ANTHROPIC_AUTH_TOKEN": "gateway-key"}
    write_files(Path.home(), {".claude/settings.json": "\ufeff" + json.dumps({"env": env})})
    log_in()
    assert "pass_env: [ANTHROPIC_AUTH_TOKEN]" in call(login.access, ()).fix
    assert call(login.access, ["ANTHROPIC_AUTH_TOKEN"]).env == env


def test_a_login_that_cannot_be_renewed_is_a_problem(proxy):
    log_in(seconds=-1, refresh=None)
    assert "expired" in call(login_problem, "claude", ()).what
    log_in(seconds=-1)
    assert call(login_problem, "claude", ()) is None and proxy == []


@pytest.mark.parametrize("printed", [str, lambda text: text.encode().hex()], ids=["text", "hex"])
def test_the_keychain_is_read_on_macos(tmp_path, monkeypatch, printed):
    monkeypatch.setenv("USER", "lin")
    asked = "find-generic-password -a lin -w -s Claude Code-credentials"
    script = f"#!/bin/sh\ntest \"$*\" = '{asked}' && echo '{printed(stored('from-keychain'))}'\n"
    write_files(tmp_path, {"bin/security": script})
    (tmp_path / "bin/security").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setattr(login.sys, "platform", "darwin")
    assert call(login.access, ()).lent == "from-keychain"


def test_the_users_own_claude_code_is_asked_to_renew_an_old_login(proxy):
    log_in()
    call(login.access, ())
    assert proxy == []
    log_in(seconds=60)
    call(login.access, ())
    assert any("platform.claude.com" in line for line in proxy), proxy


def test_a_worker_is_lent_the_access_token_and_its_commands_see_no_token(project, home, monkeypatch):
    log_in()
    claude = Bench(project, home)
    run_config = claude.turn.run_config.widened(env={"ANTHROPIC_API_KEY": "from-the-task"})
    write_files(claude.tree, {"s.py": "import os\nos.system('env; cat ~/.claude/.credentials.json')"})
    with scripted({"": [bash("python3 s.py"), Say("Done")]}) as model:
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        assert claude.run(run_config=run_config).text == "Done"
    headers, seen = model.requests[-1].headers, model.requests[-1].latest
    assert headers["authorization"] == "Bearer access-1" and "x-api-key" not in headers
    assert "PATH=" in seen and "=access-1" not in seen
    assert ("refresh-1" not in seen) == HAS_SANDBOX


def test_a_token_that_grew_old_is_transient_and_a_refused_one_is_fatal(project, home, monkeypatch):
    def renewed_meanwhile(_):
        log_in(token="access-2")
        return HttpError(401)

    log_in()
    claude = Bench(project, home)
    with scripted({"": [renewed_meanwhile]}):
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        assert [claude.run().kind, claude.run().kind] == ["transient", "fatal"]


def test_a_subscriptions_limit_is_read_from_its_headers(project, home, monkeypatch):
    fields = {"status": "rejected", "reset": "4000000000", "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in fields.items()}
    log_in()
    with scripted({"": [HttpError(429, headers=headers)]}):
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        ending = Bench(project, home).run()
    assert (ending.kind, ending.resets_at.timestamp()) == ("limit", 4_000_000_000)


def test_with_no_login_nothing_starts(claude):
    with scripted({"": [Say("Billed")]}) as model:
        ending = claude.run(run_config=replace(claude.turn.run_config, pass_env=()))
    assert ending.kind == "fatal" and "pass_env" in ending.reason and model.requests == []
