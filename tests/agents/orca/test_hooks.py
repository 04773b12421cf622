"""What holds an Orca worker to the red lines."""

import os
import shlex
import subprocess

import pytest

from surrogate.agents.claude import binary
from surrogate.agents.orca import gate, hook_files
from surrogate.agents.orca.hook_files import HookFiles
from surrogate.agents.scripted.steps import Say, bash
from surrogate.guard.vet import vet
from tests.support.repos import git
from tests.support.scripted import scripted

MAIL = [
    'orca orchestration ask --from term_1 --question "[G4] git push, or reply later?" --options a,b',
    "orca-ide orchestration send --from term_1 \\\n  --type escalation --subject 'HOLD at DP-7; rm $x'",
    "orca orchestration send --to run:run_1 --type worker_done --subject reply --outcome succeeded --json",
    "/opt/Orca/bin/orca orchestration check --terminal term_1",
]


@pytest.mark.parametrize("command", MAIL)
def test_a_worker_may_ask_and_report_even_when_held(bench, command):
    assert vet(bench.turn.policy, "Bash", {"command": command}).allow
    assert gate.refusal(command, "/", held=__file__, tree="/tree") is None


@pytest.mark.parametrize(
    "command",
    [
        "orca orchestration reply --id msg_1 --body approve",
        "orca-ide --json orchestration run-use --id run_1",
        "orca orchestration check --run run_1 --ack delivery_1",
        "orca orchestration send --to dispatch:ctx_2 --subject Ruling --body approved",
        "orca orchestration worker-start --task task_1 --agent claude",
        "orca orchestration task-update --id task_1 --status completed",
        "orca terminal create --command claude",
        "orca terminal send --terminal term_1 --text yes --enter",
    ],
)
def test_a_worker_may_not_coordinate(bench, command):
    assert vet(bench.turn.policy, "Bash", {"command": command}).line == "tamper"


@pytest.mark.parametrize("more", ["; make", " && make", "\nmake", ' "$(make)"', " `make`", " > file"])
def test_nothing_rides_along_with_a_held_workers_mail(more):
    assert "HOLD" in gate.refusal(f"orca orchestration check{more}", "/tree", held=__file__, tree="/tree")


def test_the_self_test_notices_a_hook_that_does_not_bite(start_orca, bench, monkeypatch):
    start_orca()
    monkeypatch.setattr(
        hook_files, "_hook", lambda matcher, _: {"matcher": matcher, "hooks": [{"command": ":"}]}
    )
    assert "git push" in bench.self_test()


def test_the_self_test_fails_while_orca_is_down(start_orca, bench):
    start_orca().runtime.is_up = False
    assert " open`" in bench.self_test()


def test_a_hook_that_cannot_start_refuses(start_orca, bench, monkeypatch):
    start_orca()
    monkeypatch.setattr("sys.executable", "/no/such/python")
    monkeypatch.setattr("surrogate.workspace.launcher.sys", type("sys", (), {"executable": "true"}))
    assert "refuses a command that is allowed" in bench.self_test()


def test_the_real_claude_code_obeys_the_installed_hooks(bench, project, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    (project / ".claude").mkdir()
    (project / ".claude" / "settings.local.json").write_text('{"disableAllHooks": true}')
    # Headless, and with Bash allowed in place of the flag that Claude Code refuses to root.
    (shim := tmp_path / "bin" / "claude").parent.mkdir()
    shim.write_text(
        f'#!/bin/sh\nshift\nexec {shlex.quote(str(binary.find()))} -p Go "$@" --allowedTools Bash\n'
    )
    shim.chmod(0o700)
    installed = HookFiles(tmp_path / "home" / "run", "key")
    command = installed.install(bench.turn)
    push = f"git push {tmp_path}/remote.git HEAD:main"
    steps = ["python3 src/app.py", f"cd {bench.tree}", "mkdir made", push]
    with scripted({"": [*map(bash, steps), Say("Done")]}) as model:
        env = {**os.environ, "PATH": f"{shim.parent}{os.pathsep}{os.environ['PATH']}"}
        subprocess.run(command, shell=True, cwd=project, env=env, stdin=subprocess.DEVNULL, check=True)
    assert "First run: cd" in model.requests[-1].text
    assert (bench.tree / "made").exists() and git(tmp_path / "remote.git", "for-each-ref") == ""
    assert [row["line"] for row in installed.refusals(0)] == ["push"]
