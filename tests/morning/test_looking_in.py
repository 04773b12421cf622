"""What the user would otherwise miss in `holds`, `report`, `status` and `stop`."""

import json
import shlex

from surrogate.cli import watching
from tests.support.cli import surrogate
from tests.support.nights import ASK, invoke, log_path, run_here, task


def test_a_hold_listed_from_another_home_is_answered_there(project, home, monkeypatch):
    run_here(task(project, "badge", ASK))
    assert "$ surrogate answer" in invoke("holds")
    monkeypatch.delenv("SURROGATE_HOME")
    offered = shlex.split(invoke("--home", home, "holds").rpartition("$ ")[2])
    assert "Answered" in invoke(*offered[1:], "red", "--no-resume")


def test_a_long_failure_keeps_its_last_words(project):
    run_here(task(project, "noisy", "true", setup="seq 600; echo no such lock | tr a-z A-Z; exit 1"))
    for shown in (invoke("report"), invoke("status")):
        assert "setup" in shown and "NO SUCH LOCK" in shown


def test_the_report_of_an_edited_log_warns(project):
    run_here(task(project, "badge", ASK))
    assert surrogate("report").stderr == ""
    log_path().write_bytes(log_path().read_bytes().replace(b"Which colour", b"Which flavour"))
    assert "log --verify" in surrogate("report").stderr


def test_an_earlier_night_that_still_runs_is_named(project, monkeypatch):
    earlier = run_here(task(project, "one", ASK))["night"]
    run_here(task(project, "two", ASK))
    assert "still running" not in invoke("status")
    monkeypatch.setattr(watching, "is_running", lambda home, night: night == earlier)
    for command in ("status", "stop"):
        assert f"surrogate stop --night {earlier}\n" in invoke(command)


def test_night_narrows_the_commands_that_span_all_nights(project):
    first, second = (run_here(task(project, name, ASK)) for name in ("one", "two"))
    assert json.loads(invoke("holds", "--json", "--night", first["night"])) == first["holds"]
    assert json.loads(invoke("report", "--json")) == second
    answer = ("answer", first["holds"][0]["id"], "red", "--no-resume", "--night")
    invoke(*answer, second["night"], code=2)
    assert "Answered" in invoke(*answer, first["night"])
