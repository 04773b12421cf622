"""state/ holds a home for each format that users may have stored. Every release must open them all."""

import json
import shutil
import subprocess
from dataclasses import replace

import pytest

from surrogate import load_mandate, read_night
from surrogate.core.night.events import FORMAT_VERSION
from tests.support.cli import ROOT, SURROGATE, needs, surrogate, surrogate_json
from tests.support.macos import only_on_linux
from tests.support.nights import invoke, report, states
from tests.support.repos import git


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_home_opens_whole(version, home):
    shutil.copytree(ROOT / f"state/v{version}", home)
    surrogate("log", "--verify")
    night = surrogate_json("report", "--format", "json")
    assert states(night) == {"csv-export": "done", "overdue": "done", "late-fee": "done"}
    assert sorted(d["basis"] for d in night["decisions"]) == ["grant:1", "preference:pass-the-clock-in"]
    assert [action["line"] for action in night["blocked"]] == ["push"]
    # The file names no limits, so it takes today's defaults. The log keeps those of its night.
    saved, logged = load_mandate(next(home.glob("state/mandate-*.yaml"))), read_night().mandate
    assert (replace(saved, limits=logged.limits), logged.limits.judge) == (logged, 60)
    assert [(e["id"], e["suspended"]) for e in surrogate_json("prefs", "list", "--json")] == [
        ("pass-the-clock-in", True)
    ]


@only_on_linux
@needs(shutil.which("bwrap"), "bubblewrap")
def test_a_held_night_of_the_first_release_goes_on_to_take(tmp_path):
    """The log names its folders, so the home is mounted where it was written, and no byte is changed."""
    subprocess.run(["tar", "xzf", ROOT / "state/0.1.0/held-night.tar.gz"], check=True)
    (log,) = tmp_path.glob("home/state/*.jsonl")
    as_stored = log.read_bytes()

    def there(*args):
        mounted = ["bwrap", "--dev-bind", "/", "/", "--bind", tmp_path, "/srv", "--chdir", "/srv/shop"]
        command = [*mounted, *SURROGATE, "--home", "/srv/home", *args]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    (hold,) = surrogate_json("holds", "--json")
    there("answer", hold["id"], "blue", "--no-resume")
    there("resume", "--until", "1h")
    assert states(report()) == {"names": "done", "badge": "done", "page": "done"}
    there("take", "--all", "--branch", "morning")
    shown = git(tmp_path / "shop", "show", "morning:name", "morning:page", "morning:draft")
    assert shown == "short\nblue\n18"
    assert log.read_bytes().startswith(as_stored)
    invoke("log", "--verify")
    assert json.loads(invoke("prefs", "list", "--json"))
    assert "Tidy the README" in invoke("add", "Another task", "--project", tmp_path / "shop")
