import asyncio
import json
import os
from pathlib import Path

from surrogate.bedtime.doctor import inside
from surrogate.store.home import Home
from surrogate.workspace import scratch
from surrogate.workspace.launcher import Launcher
from tests.support.cli import surrogate
from tests.support.macos import as_on_macos, needs_zsh, only_on_linux
from tests.support.nights import needs_sandbox
from tests.support.repos import write_files
from tests.support.servers import certificate, web


def doctor(code, **env):
    found = json.loads(surrogate("doctor", "--json", code=code, env=env).stdout)
    assert found["ready"] == (code == 0)
    assert all(probe["fix"] for probe in found["probes"] if probe["state"] != "ok")
    return {probe["name"]: probe for probe in found["probes"]}


@needs_sandbox
def test_one_working_agent_is_enough_and_nothing_is_written(home):
    before = sorted(Path.home().rglob("*"))
    probes = doctor(0, CLAUDE_CODE_OAUTH_TOKEN="dummy")
    states = {name: probes[name]["state"] for name in ("git", "claude", "codex", "sandbox", "library")}
    assert states == {"git": "ok", "claude": "ok", "codex": "warn", "sandbox": "ok", "library": "warn"}
    assert "a here-document, mktemp" in probes["commands"]["detail"] and probes["network"]["state"] == "ok"
    assert not home.exists()
    assert sorted(Path.home().rglob("*")) == before


def test_each_miss_is_named_with_its_fix(home, tmp_path):
    write_files(home, {"preferences/mine.yaml": "preferences:\n  - id: a\n    prefr: b\n"})
    write_files(tmp_path, {"bin/git": "#!/bin/sh\necho git version 2.17.1\n"})
    (tmp_path / "bin/git").chmod(0o755)
    probes = doctor(1, PATH=f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    assert {probes[name]["state"] for name in ("git", "claude", "library")} == {"fail"}
    assert "2.17.1" in probes["git"]["detail"]
    assert "claude auth login" in probes["claude"]["fix"]
    assert "mine.yaml:" in probes["library"]["detail"]


def probe(look, *args):
    async def run():
        async with Launcher() as launcher:
            return await look(*args, Home.locate(), launcher)

    return asyncio.run(run())


@needs_sandbox
@needs_zsh
@only_on_linux
def test_a_here_document_that_fails_in_the_sandbox_is_found(monkeypatch):
    as_on_macos(monkeypatch)
    assert probe(inside.commands).state == "ok"
    settings = scratch.settings
    monkeypatch.setattr(scratch, "settings", lambda *args: settings(*args) | {"TMPPREFIX": "/tmp/zsh"})
    assert "a here-document fails" in probe(inside.commands).detail


@needs_sandbox
def test_tls_is_tried_from_inside_the_sandbox(tmp_path, monkeypatch):
    with web(tls=certificate(tmp_path)) as service:
        service.handle_error = lambda *_: None
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"https://127.0.0.1:{service.port}")
        assert "certificate verify failed" in probe(inside.tls, "claude").detail
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
        assert probe(inside.tls, "claude").state == "ok"
