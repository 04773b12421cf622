"""Time, stalls, floods, and tasks that share a machine."""

import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from surrogate.coordinator import night_runner
from surrogate.core.night.events import Resumed
from surrogate.store.home import Home
from tests.support.nights import ASK, answer_and_resume, events, invoke, report, run_here, states, task
from tests.support.repos import git


def test_until_commits_the_work_and_binds_all_but_what_the_user_answers(project, tmp_path):
    slow = f"echo x > half; [ -e {tmp_path}/go ] || sleep 600"
    night = run_here(task(project, "badge", f"{ASK} > colour"), task(project, "slow", slow), until="8s")
    assert states(night) == {"badge": "held", "slow": "paused"}
    assert git(project, "show", f"{night['tasks'][1]['branch']}:half") == "x"

    (tmp_path / "go").touch()
    assert states(answer_and_resume(night["holds"][0], "red")) == {"badge": "done", "slow": "paused"}
    invoke("resume", "--until", "1h")
    assert states(report())["slow"] == "done"


def test_a_task_s_time_budget_survives_a_resume_until_it_is_raised(project, tmp_path):
    slow = task(project, "slow", f"echo x > x; [ -e {tmp_path}/go ] || sleep 600", budget={"time": "1s"})
    assert states(run_here(slow)) == {"slow": "paused"}
    (tmp_path / "go").touch()
    invoke("resume")
    assert states(report()) == {"slow": "paused"}
    invoke("resume", "--task", "slow", "--time", "1h")
    assert states(report()) == {"slow": "done"}


def test_a_hang_is_told_from_a_long_run(project):
    spin = "import time\nend = time.time() + 3\nwhile time.time() < end: pass"
    night = run_here(
        task(project, "busy", f"{sys.executable} -c '{spin}'; echo x > x"),
        task(project, "hung", "echo x > kept; exec sleep 600"),
        limits={"silence": "1s"},
    )
    assert states(night) == {"busy": "done", "hung": "failed"}
    assert "idle" in night["failures"][0]["reason"]
    assert git(project, "show", f"{night['tasks'][1]['branch']}:kept") == "x"


def test_an_editor_that_waits_is_named(project, tmp_path):
    editor = tmp_path / "vim"
    editor.write_text("#!/bin/sh\nsleep 600\n")
    editor.chmod(0o755)
    script = f"if grep -q 'waiting in'; then echo x > x; else {editor}; fi"
    assert states(run_here(task(project, "edit", script), limits={"silence": "4s"})) == {"edit": "done"}
    assert any("waiting in vim" in event["reason"] for event in events("moved"))


def test_tasks_get_ports_of_their_own_and_exclusive_ones_keep_apart(project, tmp_path):
    shared = {"exclusive": "db", "setup": f"mkdir {tmp_path}/db", "teardown": f"rmdir {tmp_path}/db"}
    night = run_here(
        task(project, "one", "echo $PORT > port; sleep 0.3; sleep 600 &", **shared),
        task(project, "two", f"echo $PORT >> port; {ASK}", **shared),
        task(project, "broken", "exit 1", **shared),
        parallel=3,
    )
    assert states(night) == {"one": "done", "two": "held", "broken": "failed"}
    assert not (tmp_path / "db").exists()
    assert any("left" in warning and "running" in warning for warning in night["health"]["warnings"])
    night = answer_and_resume(night["holds"][0], "red")
    (one,), (two, again) = (Path(t["worktree"], "port").read_text().split() for t in night["tasks"][:2])
    assert two == again and abs(int(one) - int(two)) >= 10


FLOOD = """
import itertools
from surrogate.worker_call import call
for n in itertools.count():
    padding = [f"--option={i} " + "x" * 1900 for i in range(19)]
    if call(["ask", "--point=naming", "--option=a", *padding, "--question=Which name?"]):
        break
"""


def test_a_flood_meets_its_limit_and_the_other_task_finishes(project):
    night = run_here(
        task(project, "flood", "", agent={"command": [sys.executable, "-c", FLOOD]}),
        task(project, "noisy", "yes | head -c 30000000; echo x > x"),
        grants=[{"point": "naming", "answer": "a"}],
    )
    assert states(night) == {"flood": "held", "noisy": "done"}
    assert "in one turn" in night["holds"][0]["reason"]


@pytest.mark.parametrize(("hours", "warning"), [(3, "slept"), (-3, "set back")])
def test_a_jump_of_the_clock_is_reported_and_charged_to_no_budget(project, home, hours, warning):
    hour = {"time": "1h"}
    script = f"{ASK} > colour; surrogate note working"
    run_here(task(project, "badge", script, budget=hour), budget=hour)
    invoke("answer", events("ruled")[0]["id"], "red", "--no-resume")

    def clock():
        return datetime.now(UTC) + timedelta(hours=hours if events("noted") else 0)

    night = night_runner.run_night(
        Home(home),
        Home(home).night(),
        Resumed(actor="user"),
        tested=True,
        watcher=lambda *_: None,
        clock=clock,
    )
    assert night.tasks["badge"].state == "done" and any(warning in text for text in night.warnings)
    assert 0 < night.seconds < 600 and 0 < night.tasks["badge"].seconds < 600


def test_one_keep_awake_spans_the_whole_night(project, monkeypatch):
    logged = []

    @contextmanager
    def running(**_):
        logged.append(events()[-1]["type"])
        yield
        logged.append(events()[-1]["type"])

    monkeypatch.setattr("wakepy.keep.running", running)
    run_here(task(project, "one", "echo x > x"), task(project, "two", "echo x > x"), parallel=1)
    assert logged == ["night_opened", "rested"]
