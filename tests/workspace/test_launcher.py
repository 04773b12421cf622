import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
import uuid
from dataclasses import replace

import psutil
import pytest

from surrogate.workspace import processes
from surrogate.workspace.processes import is_alive
from surrogate.workspace.run_config import RunConfig
from tests.support.cli import eventually
from tests.support.nights import needs_sandbox

both = pytest.mark.parametrize("sandboxed", [False, pytest.param(True, marks=needs_sandbox)])
PRINT_ENV = [
    sys.executable,
    "-c",
    "import json, os, sys; print(json.dumps([dict(os.environ), sys.argv[1:]]))",
]


@pytest.fixture
def run_config(make_run_config):
    made = make_run_config()
    made.cwd.mkdir(parents=True)
    return made


@pytest.fixture
def nap():
    """A sleep whose length is this test's alone, so that it can be looked for from outside."""
    return f"sleep 200.{uuid.uuid4().int % 10**9}"


def napping(nap):
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == nap.split() and is_alive(p)]


async def until(condition):
    await asyncio.to_thread(eventually, condition)


def family(nap):
    """A daemon, a child without our mark, one that ignores a polite request, and the first process."""
    return f"(setsid {nap} &); (env -i {nap} &); (trap '' TERM; exec {nap}) & exec {nap}"


@both
async def test_run_reports_what_happened(launcher, run_config):
    done = await launcher.run(
        ["sh", "-c", "cat; printf '\\377' >&2; exit 3"], run_config, timeout=60, input="你好"
    )
    assert (done.code, done.stdout, done.stderr, done.ok, done.truncated) == (
        3,
        "你好",
        "\ufffd",
        False,
        False,
    )
    missing = await launcher.run(["no-such-program"], run_config, timeout=60)
    assert (missing.code, "no-such-program" in missing.stderr) == (127, True)
    assert (await launcher.run(["true"], run_config, timeout=60, input="x" * 3_000_000)).ok
    assert (await launcher.shell("read -r line < /dev/tty || read -r line", run_config, timeout=60)).code == 1


async def test_output_is_bounded(launcher, tmp_path):
    run_config = RunConfig("a", tmp_path)
    first = await launcher.run(["seq", "500000"], run_config, timeout=60, limit=6)
    assert (first.ok, first.stdout, first.truncated) == (True, "1\n2\n3\n", True)
    last = await launcher.shell("seq 500000; echo end >&2", run_config, timeout=60)
    assert (last.stdout[-11:], len(last.stdout), last.truncated) == ("500000\nend\n", 1_000_000, True)


@both
async def test_a_timeout_ends_everything_and_keeps_the_output(launcher, run_config, nap):
    done = await launcher.shell(f"echo began; setsid {nap} & {nap}", run_config, timeout=2)
    assert (done.code, done.timed_out, done.stdout, napping(nap)) == (None, True, "began\n", [])


@both
async def test_cancelling_ends_everything(launcher, run_config, nap):
    running = asyncio.create_task(launcher.shell(f"setsid {nap} & {nap}", run_config, timeout=200))
    await until(lambda: len(napping(nap)) == 2)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert not napping(nap)


@both
async def test_what_is_left_holding_the_pipes_is_ended(launcher, run_config, nap):
    command = f"setsid {nap} & env -i {nap} & while [ ! -e go ]; do sleep 0.05; done; echo done"
    running = asyncio.create_task(launcher.shell(command, run_config, timeout=200))
    process = await launcher.spawn(["sh", "-c", command], run_config)
    await until(lambda: len(napping(nap)) == 4)
    (run_config.cwd / "go").touch()
    assert ((await running).stdout, (await process.communicate())[0]) == ("done\n", b"done\n")
    await until(lambda: not napping(nap))


@both
async def test_end_takes_one_owner_only(launcher, run_config, nap):
    other = replace(run_config, owner=f"{run_config.owner}/2")
    await launcher.spawn(["sh", "-c", family(nap)], run_config)
    await launcher.spawn(nap.split(), other)
    await until(lambda: len(napping(nap)) == 5)
    assert await launcher.end(run_config.owner) >= 4
    assert (len(napping(nap)), await launcher.end(run_config.owner)) == (1, 0)
    await launcher.__aexit__()
    assert not napping(nap)


async def test_the_search_without_proc_finds_the_same(launcher, tmp_path, nap, monkeypatch):
    await launcher.spawn(["sh", "-c", family(nap)], RunConfig("a", tmp_path))
    await until(lambda: len(napping(nap)) == 4)
    monkeypatch.setattr(processes, "_look_in_proc", processes._look)
    assert launcher.activity("a").commands.count(nap) == 4


@both
async def test_activity_tells_work_from_a_waiting_editor(launcher, run_config):
    shutil.copy(shutil.which("sleep"), run_config.cwd / "nano")
    assert launcher.activity(run_config.owner).commands == ()
    await launcher.spawn(["sh", "-c", "while [ ! -e go ]; do cat nano > copy; done; ./nano 200"], run_config)
    await until(lambda: (now := launcher.activity(run_config.owner)).cpu_seconds > 0 and now.io_bytes > 0)
    assert launcher.activity(run_config.owner).prompt is None
    (run_config.cwd / "go").touch()
    await until(lambda: launcher.activity(run_config.owner).prompt == "nano")
    assert "./nano 200" in launcher.activity(run_config.owner).commands


async def test_the_environment_is_an_allow_list(launcher, tmp_path, monkeypatch):
    secret = {"AWS_SECRET_ACCESS_KEY": "x", "SSH_AUTH_SOCK": "x", "PIP_INDEX_URL": "http://me:x@localhost"}
    kept = {
        "NAMED": "1",
        "https_proxy": "http://localhost:1",
        "UV_INDEX_URL": "http://localhost",
        "LC_TIME": "C",
    }
    for name, value in {**secret, **kept, "EDITOR": "vim"}.items():
        monkeypatch.setenv(name, value)
    run_config = RunConfig("a", tmp_path, {"OWN": "2"}, ("NAMED", "UNSET"))
    env, _ = json.loads((await launcher.run(PRINT_ENV, run_config, timeout=60)).stdout)
    assert not {*secret, "SURROGATE_HOME", "UNSET"} & set(env)
    assert {**kept, "OWN": "2", "EDITOR": "false", "GIT_TERMINAL_PROMPT": "0"}.items() <= env.items()
    env, _ = json.loads(
        (await launcher.run(PRINT_ENV, replace(run_config, inherit_env=True), timeout=60)).stdout
    )
    assert secret.items() <= env.items()


@both
async def test_a_wrapper_runs_as_spawn_would(launcher, run_config, nap, monkeypatch):
    for name in (
        "ANTHROPIC_API_KEY",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "CLAUDE_CODE_ENTRYPOINT",
        "ODD NAME",
        "NAMED",
    ):
        monkeypatch.setenv(name, "s3cret\nPATH=x")
    run_config = replace(run_config, pass_env=("NAMED",)).widened(env={"OWN": "it's $s3cret `x`\n夜"})
    wrapper = launcher.wrap([*PRINT_ENV, "a 'b'"], run_config)
    from_sdk = {"CLAUDE_CODE_ENTRYPOINT": "sdk-py", "CLAUDE_AGENT_SDK_VERSION": "1", "CLAUDE_CODE_NEW": "1"}
    wrapped, args = json.loads(subprocess.check_output([wrapper, "", "* $x"], env=os.environ | from_sdk))
    spawned, _ = json.loads((await launcher.run(PRINT_ENV, run_config, timeout=60)).stdout)
    varying = dict.fromkeys(("SURROGATE_LAUNCH", "SHLVL", "_"))
    assert (wrapped | varying, args) == (spawned | from_sdk | varying, ["a 'b'", "", "* $x"])
    assert "s3cret" not in wrapper.read_text()
    with subprocess.Popen([launcher.wrap(["sh", "-c"], run_config), f"setsid {nap} & {nap}"]):
        await until(lambda: len(napping(nap)) == 2)
        await launcher.end(run_config.owner)
    assert not napping(nap)
    assert not [value for name, value in os.environ.items() if "it's" in value or "WRAPPED" in name]


COORDINATOR = """
import asyncio, subprocess, sys
from pathlib import Path
from surrogate.workspace.run_config import RunConfig, Sandbox
from surrogate.workspace.launcher import Launcher

async def main(ledger, sandboxed, command, nap):
    run_config = RunConfig("a", Path.cwd(), sandbox=Sandbox(temp=Path.cwd()) if sandboxed == "True" else None)
    async with Launcher(Path(ledger)) as launcher:
        await launcher.spawn(["sh", "-c", command], run_config)
        await launcher.spawn(["env", "-i", *nap.split()], run_config)
        subprocess.Popen([launcher.wrap(nap.split(), run_config)])
        await asyncio.sleep(200)

asyncio.run(main(*sys.argv[1:]))
"""


@pytest.fixture
def coordinator(tmp_path, sandboxed, nap):
    argv = [sys.executable, "-c", COORDINATOR, tmp_path / "run/ledger", str(sandboxed), family(nap), nap]
    with subprocess.Popen(argv) as process:
        try:
            eventually(lambda: len(napping(nap)) == 6)
            yield process
        finally:
            process.kill()


@both
def test_children_die_with_a_killed_coordinator(coordinator, nap, tmp_path):
    coordinator.kill()
    eventually(lambda: not napping(nap))
    eventually(lambda: [path.name for path in (tmp_path / "run").iterdir()] == ["ledger"])


@pytest.mark.parametrize("sandboxed", [False])
async def test_orphans_are_reaped_only_when_proved_ours(launcher, coordinator, nap, tmp_path):
    assert await launcher.reap_orphans() == 0
    for child in psutil.Process(coordinator.pid).children():
        if "surrogate-keeper" in child.cmdline():
            child.send_signal(signal.SIGKILL)
    coordinator.kill()
    coordinator.wait()
    with subprocess.Popen(nap.split(), start_new_session=True) as stranger:
        try:
            with (ledger := tmp_path / "run/ledger").open("a") as file:
                file.write(f"{ledger.read_text()[:16]} child {stranger.pid} 1.0\ntorn")
            assert await launcher.reap_orphans() == 6
            assert [process.pid for process in napping(nap)] == [stranger.pid]
        finally:
            stranger.kill()
