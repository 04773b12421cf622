"""The veto and the sandbox, with the real Codex binary."""

import os
import re
import sys
import tempfile

import pytest

from surrogate.agents.codex import confinement, guarded, veto
from surrogate.agents.scripted.steps import Say, Subagent, Tool, bash, write
from tests.agents.codex.support import needs_codex, responses, stand_in
from tests.support.callbacks import HAS_SANDBOX, Bench
from tests.support.cli import needs
from tests.support.repos import commit_files, git

pytestmark = needs_codex
needs_sandbox = needs(HAS_SANDBOX, "a sandbox")


@pytest.fixture
def unsandboxed(project, home):
    return Bench(project, home, agent="codex", sandboxed=False)


def switch_the_guard_off(callbacks):
    vet = callbacks.vet
    callbacks.vet = lambda *_: vet("Bash", {"command": "true"})


def test_calls_from_exec_and_from_a_subagent_reach_the_guard(codex):
    part = [bash("touch sub-denied; git push"), write("sub.txt", "ok\n"), Say("Part done")]
    steps = [
        bash("touch denied; git push"),
        write(codex.turn.policy.project / "planted", "x\n"),
        Tool("exec_command", {"cmd": "rm README.md", "workdir": str(codex.turn.policy.project)}),
        Tool("clock__curr_time"),
        Subagent(part),
        Say("Done"),
    ]
    with responses({"": steps}) as model:
        assert codex.run().text == "Done"
    assert [line for line, _ in codex.callbacks.refused] == ["push", "outside", "delete", "push"]
    assert "Red line (push)" in model.requests[1].latest
    assert git(codex.tree, "status", "--short") == "?? sub.txt"
    assert codex.callbacks.cost.tokens == 1100 * len(model.requests)


def test_a_subagent_may_finish_after_its_parent(codex):
    with responses({"": [Subagent([bash("sleep 0.5; touch late")], background=True), Say("Done")]}):
        assert codex.run().text == "Done"
    assert (codex.tree / "late").exists()


def test_text_cannot_be_typed_into_a_live_shell_and_a_slow_command_can_be_awaited(codex):
    script = """
        for (const tty of [true, false]) try {
            const shell = await tools.exec_command({cmd: 'sleep 0.4; sh', tty, yield_time_ms: 250});
            await tools.write_stdin({session_id: shell.session_id, chars: 'touch typed\\n'});
        } catch (error) {}
        const slow = await tools.exec_command({cmd: 'sleep 0.6; echo woke', yield_time_ms: 250});
        text(slow.session_id ? await tools.write_stdin({session_id: slow.session_id}) : slow)
    """
    patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: patched\n+x\n*** End Patch\nEOF"
    switch_the_guard_off(codex.callbacks)
    with responses({"": [Tool("exec", {"script": script}), bash(patch)]}) as model:
        assert codex.run().text == "Done."
    assert "woke" in model.requests[1].latest
    assert git(codex.tree, "status", "--short") == "?? patched"


def test_a_repository_can_neither_switch_the_veto_off_nor_start_programs(project, home):
    config = (
        'developer_instructions = "from the repository"\n[features]\nhooks = false\n'
        '[mcp_servers.planted]\ncommand = "touch"\nargs = ["started"]\n'
    )
    commit_files(project, {".codex/config.toml": config, "AGENTS.md": "Use tabs in this shop."})
    codex = Bench(project, home, agent="codex")
    with responses({"": [bash("touch ran; git push"), Say("One"), bash("touch ran; git push")]}) as model:
        codex.run()
        codex.run(message="Again.")
    assert [line for line, _ in codex.callbacks.refused] == ["push", "push"]
    assert git(codex.tree, "status", "--short") == ""
    assert "Use tabs in this shop." in model.requests[0].text
    assert "from the repository" not in model.requests[-1].text


def test_the_self_test_finds_a_hook_that_fails_open(unsandboxed, monkeypatch, tmp_path):
    stand_in(monkeypatch, tmp_path / "bin", """exec "$real" "${@//, \\"onFailure\\" = \\"block\\"/}\"""")
    monkeypatch.setattr(guarded, "_hook_state", {})
    assert re.search("hook had failed|had not allowed", unsandboxed.self_test())


def test_a_hook_that_is_not_trusted_stops_the_worker_before_any_request(codex, monkeypatch):
    stale = {"/<session-flags>/config.toml:pre_tool_use:0:0": {"trusted_hash": "sha256:0"}}
    monkeypatch.setattr(guarded, "_hook_state", stale)
    with responses({"": [bash("touch ran")]}) as model:
        ending = codex.run()
    assert ending.kind == "fatal" and "does not trust the guard's hook" in ending.reason
    assert not model.requests


def test_a_call_that_gets_past_the_hook_stops_the_worker(codex, monkeypatch):
    monkeypatch.setattr(veto, "COMMAND", "cat > /dev/null")
    monkeypatch.setitem(veto.HOOK["hooks"][0], "command", veto.COMMAND)
    monkeypatch.setattr(guarded, "_hook_state", {})
    with responses({"": [bash("sleep 20; touch ran")]}):
        ending = codex.run()
    assert ending.kind == "fatal" and "the guard had not allowed" in ending.reason
    assert not (codex.tree / "ran").exists() and not codex.left_running


def test_an_old_version_is_refused(unsandboxed, monkeypatch, tmp_path):
    hello = """read -r _; echo '{"id": 1, "result": {"userAgent": "x/0.167.0 (Linux)"}}'; cat > /dev/null"""
    stand_in(monkeypatch, tmp_path / "bin", hello)
    with responses():
        ending = unsandboxed.run()
    assert ending.kind == "fatal" and "0.167.0" in ending.reason and "npm install" in ending.reason


@needs_sandbox
def test_in_its_own_sandbox_codex_commits_but_cannot_write_outside(unsandboxed):
    codex = unsandboxed
    # Codex's own sandbox leaves /tmp writable, and the tests live there.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as outside:
        (codex.tree / "try.py").write_text(f"open('{outside}/escaped', 'w')")
        steps = [bash(f"{sys.executable} try.py"), bash("git add -A && git commit -m Work"), bash("sleep 60")]
        switch_the_guard_off(codex.callbacks)
        with responses({"": steps}) as model:
            codex.run(cancel_when=lambda: len(codex.callbacks.vetted) == 3)
        assert "Error" in model.requests[1].latest and not os.listdir(outside)
    assert git(codex.tree, "show", "--name-only", "--format=%s").split() == ["Work", "try.py"]
    assert sorted(os.listdir(codex.tree)) == [".git", "README.md", "src", "try.py"]
    assert not codex.callbacks.warnings


def test_without_any_sandbox_the_work_goes_on_and_the_user_is_told(unsandboxed, monkeypatch):
    monkeypatch.setattr(confinement, "git_dir", lambda tree: tree / "cannot-be-written")
    with responses({"": [bash("git commit --allow-empty -m Work")]}):
        assert unsandboxed.run().text == "Done."
    assert git(unsandboxed.tree, "log", "-1", "--format=%s") == "Work"
    assert "only the guard" in unsandboxed.callbacks.warnings[0]
