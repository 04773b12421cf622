"""Nights with `network`. Every host here is a server of the test's, on loopback."""

import io
import json
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from surrogate.agents.scripted.steps import Say, bash
from surrogate.core.errors import BadInput
from surrogate.store.mandate_file import load_mandate, mandate_text
from tests.agents.codex.support import needs_codex, responses
from tests.morning.terminal import Terminal
from tests.support.cli import needs, surrogate
from tests.support.nights import ASK, events, invoke, mandate, needs_sandbox, run, states, task
from tests.support.repos import git, write_files
from tests.support.scripted import PASS_ENV, scripted
from tests.support.servers import web

pytestmark = needs_sandbox


def registry_pages(origin):
    """One package, for pip and for npm."""
    with zipfile.ZipFile(wheel := io.BytesIO(), "w") as archive:
        archive.writestr("tiny.py", "")
        archive.writestr("tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n")
        archive.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("tiny-1.0.dist-info/RECORD", "")
    about = {"name": "tiny", "version": "1.0.0"}
    with tarfile.open(fileobj=(tarball := io.BytesIO()), mode="w:gz") as archive:
        (entry := tarfile.TarInfo("package/package.json")).size = len(text := json.dumps(about).encode())
        archive.addfile(entry, io.BytesIO(text))
    versions = {"1.0.0": about | {"dist": {"tarball": f"{origin}/tiny.tgz"}}}
    return {
        f"{origin}/simple/tiny/": b'<a href="/tiny-1.0-py3-none-any.whl">tiny</a>',
        f"{origin}/tiny-1.0-py3-none-any.whl": wheel.getvalue(),
        f"{origin}/tiny": json.dumps(
            about | {"dist-tags": {"latest": "1.0.0"}, "versions": versions}
        ).encode(),
        f"{origin}/tiny.tgz": tarball.getvalue(),
    }


@needs(shutil.which("npm"), "npm")
def test_installs_questions_and_services_work_and_a_refused_host_is_reported(project, monkeypatch):
    python = Path(sys.base_prefix, "bin", "python3")
    script = f"""
        {python} -m pip install -q --disable-pip-version-check --trusted-host packages.test \\
            -i http://packages.test/simple --target "$TMPDIR/py" tiny
        npm install --no-audit --no-update-notifier --registry http://packages.test --prefix "$TMPDIR" tiny
        ls "$TMPDIR/py/tiny.py" "$TMPDIR/node_modules/tiny/package.json"
        {ASK} --point naming > made; curl -s http://paste.test >> made; curl -sf localhost:$PORT
    """
    service = {"run": f"{python} -m http.server -b 127.0.0.1 $PORT", "ready": "curl -sf localhost:$PORT"}
    job = task(project, "one", script, services=[service], done_when="curl -sf localhost:$PORT")
    # The user's own proxy stands in for the internet, so no name is looked up.
    with web(registry_pages("http://packages.test")) as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        grants = [{"point": "naming", "answer": "red"}]
        night = run(job, sandbox="on", network=["packages.test"], grants=grants)
    assert states(night) == {"one": "done"}, night["failures"]
    made = git(project, "show", f"{night['tasks'][0]['branch']}:made")
    assert made == "red\nThe mandate's `network` does not allow paste.test"
    assert all(path.startswith("http://packages.test/") for path, _ in proxy.seen)
    line = "network: [packages.test, paste.test]"
    assert night["refused_hosts"] == [{"task": "one", "hosts": ["paste.test"], "allow": line}]
    assert "paste.test" in invoke("report", "--format", "md")


@pytest.mark.parametrize("agent", ["claude", pytest.param("codex", marks=needs_codex)])
def test_a_real_agent_reaches_its_model_and_nothing_else(project, agent):
    with web() as database:
        steps = [
            bash(f"touch made; curl -s localhost:{database.port}; curl -s paste.test"),
            Say("OUTCOME: done"),
        ]
        with (scripted if agent == "claude" else responses)({"Add one": steps}) as model:
            keys = {"pass_env": PASS_ENV} if agent == "claude" else {}
            night = run(task(project, "one", "", agent=agent), sandbox="on", network=[], **keys)
    assert states(night) == {"one": "done"} and not database.seen
    assert "the network reaches nothing" in model.requests[0].text
    assert "does not allow paste.test" in model.requests_of("Add one")[1].latest
    assert night["refused_hosts"][0]["hosts"] == ["paste.test"]


def test_a_task_may_differ_from_its_night_and_no_key_is_open(project):
    with web() as server:
        script = f"curl -s localhost:{server.port}/$SURROGATE_TASK || true; touch made"
        run(task(project, "open", script), task(project, "shut", script, network=[]), sandbox="on")
    assert [path for path, _ in server.seen] == ["/open"]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Open", "open"),
        ("[]", ()),
        ("closed", ()),
        ("Docs.Example.com.", ("docs.example.com",)),
        ("[*.example.com, 127.0.0.1:5432, '[::1]:5432']", ("*.example.com", "localhost:5432")),
        ("\n  - 例子.测试:8080\n  - fd00::7", ("xn--fsqu00a.xn--0zwm56d:8080", "[fd00::7]")),
    ],
)
def test_how_hosts_may_be_written(tmp_path, written, read):
    (path := tmp_path / "m.yaml").write_text(f"network: {written}\ntasks: [{{project: ., goal: g}}]\n")
    path.write_text(mandate_text(load_mandate(path)))
    assert load_mandate(path).network == read


@pytest.mark.parametrize(
    ("written", "fix"),
    [
        ("[https://example.com/simple]", "as in `example.com`"),
        ("['*']", "network: open"),
        ("['*.com']", "by itself"),
        ("['api.*.com']", "by itself"),
        ("a.example, b.example", "by itself"),
        ("[localhost]", "name the port"),
        ("[example.com:99999]", "65535"),
        ("[127.1]", "by itself"),
        ("off", "a list of hosts"),
        ("[open, example.com]", "a list of hosts"),
        ("", "a list of hosts"),
    ],
)
def test_a_bad_pattern_is_refused(tmp_path, written, fix):
    (path := tmp_path / "m.yaml").write_text(f"tasks: [{{project: ., goal: g}}]\nnetwork: {written}\n")
    with pytest.raises(BadInput) as refusal:
        load_mandate(path)
    assert refusal.value.problems[0].line == 2 and fix in refusal.value.problems[0].fix


def test_check_reads_the_list_back_and_refuses_it_with_no_sandbox(project):
    job = task(project, "one", "true")
    assert "only a.test, and the agent's own" in invoke(
        "check", mandate(job, sandbox="on", network=["a.test"])
    )
    assert "sandbox off" in surrogate("check", mandate(job, network=["a.test"]), code=2).stderr


def test_start_proposes_the_hosts_of_the_rehearsal_and_saves_them(project, home, monkeypatch):
    write_files(home, {"preferences/mine.yaml": "preferences: [{situation: s, prefer: p}]"})
    monkeypatch.chdir(project)
    with scripted({"": [Say("OUTCOME: done")]}), web() as proxy, web() as database:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        commands = ("--setup", "curl -sf packages.test", "--check", f"curl -sf localhost:{database.port}")
        terminal = Terminal("start", "Add it", "--metered", "--no-foresight", *commands)
        terminal.after("Use these?", "\n")
        terminal.after("own hosts: packages.test", "")
        terminal.after("Keep them to these?", "\n")
        terminal.after("add its port", "")
        terminal.after("Keep them to these?", "e\n")
        terminal.after("- is none:", f"packages.test localhost:{database.port}\n")
        terminal.after("Keep them to these?", "y\n")
        terminal.after("Start the night?", "y\n")
        terminal.end()
        surrogate("stop", code=None)
    hosts = ["packages.test", f"localhost:{database.port}"]
    assert events("night_opened")[0]["mandate"]["tasks"][0]["network"] == hosts
    assert f"only {', '.join(hosts)}" in invoke("check", mandate(task(project, "one", "true"), sandbox="on"))


def test_a_night_does_not_start_if_its_network_would_be_open(project, tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("only Linux joins a namespace")
    (fake := tmp_path / "bin/nsenter").parent.mkdir()
    fake.write_text('#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n')
    fake.chmod(0o755)
    monkeypatch.setenv("PATH", str(fake.parent), prepend=":")
    said = surrogate("run", mandate(task(project, "one", "true"), sandbox="on", network=[]), code=1).stderr
    assert "does not start: a closed network" in said
