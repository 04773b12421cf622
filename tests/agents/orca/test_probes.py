import asyncio
import json
import os

import pytest
from click.testing import CliRunner

from surrogate.agents.orca import cli
from surrogate.agents.orca.probes import probes
from surrogate.bedtime.doctor import probes as doctor
from surrogate.cli.main import cli as command_line
from surrogate.workspace.launcher import Launcher


def misses(project):
    async def probe():
        async with Launcher() as launcher:
            return await probes(launcher, project)

    return {name: str(problem) for name, problem in asyncio.run(probe()) if problem}


def test_the_probes_only_read_and_name_each_cure(start_orca, project, tmp_path):
    orca = start_orca()
    for name in (".team-flow", "changes"):
        (project / name).mkdir()
    assert misses(project) == {}
    found = misses(tmp_path)
    assert f"repo add --path {tmp_path}" in found.pop("projects")
    assert ".team-flow/ or changes/" in found.pop("target") and not found
    assert {name for name, _ in orca.calls} == {"status", "run-list", "worktree list"}
    orca.runtime.is_up = False
    assert "not_running" in misses(project)["runtime"]


def test_doctor_requires_orca_only_for_a_team_flow_project(start_orca, project, monkeypatch):
    def states(*args):
        said = json.loads(CliRunner().invoke(command_line, ["doctor", "--json", *args]).stdout)
        return said["ready"], [probe["state"] for probe in said["probes"]]

    monkeypatch.setattr(doctor, "PROBES", [])
    orca = start_orca()
    assert states("--team-flow", str(project)) == (False, ["ok"] * 6 + ["fail"])
    orca.runtime.is_up = False
    assert states() == (True, ["ok", "warn"])


@pytest.mark.parametrize(
    ("version", "said"),
    [("1.4.177", "older"), ("1.4.178-rc.2", None), ("1.4.300", None), ("1.5.0", "later series")],
)
def test_the_release_is_checked(start_orca, version, said):
    start_orca().runtime.version = version
    assert said in misses(None)["version"] if said else misses(None) == {}


def test_with_no_orca_no_probe_passes(monkeypatch):
    monkeypatch.setenv("SURROGATE_ORCA", "no-such-orca")
    found = misses(None)
    assert len(found) == 6 and "SURROGATE_ORCA" in found["orca"]


@pytest.mark.parametrize(
    ("platform", "installed", "chosen"),
    [
        ("darwin", [], "orca"),
        ("linux", ["orca", "orca-ide"], "orca-ide"),
        ("linux", ["orca"], "orca"),
        ("linux", [], "orca-ide"),
    ],
)
def test_the_commands_name(monkeypatch, tmp_path, platform, installed, chosen):
    for name in installed:
        os.close(os.open(tmp_path / name, os.O_CREAT, 0o700))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("sys.platform", platform)
    assert cli.program() == chosen
