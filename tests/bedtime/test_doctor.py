import json
import os
from pathlib import Path

from tests.support.cli import surrogate
from tests.support.nights import needs_sandbox
from tests.support.repos import write_files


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
