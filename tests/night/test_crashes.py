import os
import random
import resource
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from surrogate.store import log
from surrogate.store.home import Home
from surrogate.store.journal import open_journal
from tests.support import faults
from tests.support.cli import SURROGATE, eventually, surrogate, surrogate_json
from tests.support.nights import (
    ASK,
    answer_and_resume,
    begin,
    events,
    invoke,
    log_path,
    mandate,
    report,
    run,
    states,
    task,
    wait_for_rest,
)
from tests.support.repos import git


def gated(project, gate, **keys):
    """Works, says its process id, and waits for the gate."""
    script = f'echo x > early; surrogate note "$$"; until [ -e {gate} ]; do sleep 0.1; done'
    return task(project, "gated", script, **keys)


def worker_process(number=1):
    eventually(lambda: len(events("noted")) >= number)
    return psutil.Process(int(events("noted")[number - 1]["text"]))


def test_kills_at_random_moments_change_nothing(project):
    expected, seconds = faults.undisturbed(project)
    found, kills = faults.disturbed(project, random.Random(7), seconds / 4, most_kills=6)
    assert kills >= 2
    assert found == expected
    assert set(found[2].values()) == {1}


def test_after_a_kill_workers_end_stale_locks_go_and_teardown_runs(project, tmp_path):
    gate, torn = tmp_path / "gate", tmp_path / "torn"
    coordinator = begin("run", mandate(gated(project, gate, teardown=f"touch {torn}")))
    worker = worker_process()
    Path(worker.cwd(), ".git/index.lock").touch()
    faults.kill_and_see_children_end(coordinator)
    assert not faults.alive(worker)
    assert surrogate_json("status", "--json")["state"] == "died"

    surrogate("stop")
    (stopped,) = report()["tasks"]
    assert (stopped["state"], git(project, "show", f"{stopped['branch']}:early"), torn.exists()) == (
        "stopped",
        "x",
        True,
    )
    gate.touch()
    surrogate("resume")
    assert states(report()) == {"gated": "done"}


@pytest.mark.parametrize("how", ["stop", "ctrl-c"])
def test_stopping_leaves_a_report_and_a_night_that_resumes(project, tmp_path, home, how):
    gate = tmp_path / "gate"
    with begin(
        "run", mandate(gated(project, gate), task(project, "later", "echo x > x"), parallel=1)
    ) as night:
        worker = worker_process()
        surrogate("stop") if how == "stop" else night.send_signal(signal.SIGINT)
    assert night.returncode == 0 and not faults.alive(worker)
    assert states(report()) == {"gated": "stopped", "later": "stopped"}
    assert list(home.glob("state/report-*.md"))
    gate.touch()
    surrogate("resume")
    assert set(states(report()).values()) == {"done"}


def test_a_detached_night_restarts_its_coordinator_but_not_after_stop(project, tmp_path):
    script = f'{ASK}; surrogate note "$$"; sleep 600'
    surrogate("answer", run(task(project, "long", script))["holds"][0]["id"], "red")
    worker_process(1).parent().kill()
    supervisor = worker_process(2).parent().parent()
    surrogate("stop")
    eventually(lambda: not faults.alive(supervisor))
    night = wait_for_rest()
    assert states(night) == {"long": "stopped"}
    assert any("died" in warning for warning in night["health"]["warnings"])


def test_a_project_that_was_moved_away_pauses_its_task_until_it_is_back(project, tmp_path):
    (hold,) = run(task(project, "badge", f"echo x > early; {ASK}; echo x > late"))["holds"]
    away = project.rename(tmp_path / "elsewhere")
    (paused,) = answer_and_resume(hold, "red")["tasks"]
    assert paused["state"] == "paused" and f"{project} is gone" in paused["reason"]
    away.rename(project)
    surrogate("resume")
    assert states(report()) == {"badge": "done"}
    assert {"early", "late"} < set(git(project, "ls-tree", "--name-only", paused["branch"]).split())


def test_after_a_failed_write_nothing_more_is_answered(project, tmp_path):
    ask = "surrogate ask --point naming --option short --option long --question"
    script = f'for n in $(seq 80); do {ask} "Name $n?" > name; echo >> {tmp_path}/answers; done'
    path = mandate(task(project, "many", script), grants=faults.GRANTS, checkpoints="off")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (25_000, 25_000))

    done = subprocess.run([*SURROGATE, "run", path], preexec_fn=small_disk, capture_output=True, text=True)
    assert done.returncode == 1 and "paused" in done.stderr and "Traceback" not in done.stderr
    assert 0 < (tmp_path / "answers").read_text().count("\n") <= len(events("ruled")) < 80

    before = log_path().read_bytes()
    surrogate("resume")
    assert log_path().read_bytes().startswith(before)
    assert (len(events("line_torn")), len(events("ruled")), states(report())) == (1, 80, {"many": "done"})
    surrogate("log", "--verify")


def test_a_log_cut_at_any_byte_opens_and_the_loss_is_reported(project, home):
    run(task(project, "badge", ASK))
    path = log_path()
    whole = path.read_bytes()
    opening = whole.index(b"\n") + 1
    for size in reversed(range(len(whole))):
        os.truncate(path, size)
        with pytest.raises(log.LostTail):
            log.verify(path)
        if size >= opening:
            assert log.read_log(path).last_seq == whole.count(b"\n", 0, size)
    path.write_bytes(whole[: opening // 2])
    assert "opening event" in surrogate("report", code=1).stderr

    # The newline alone is missing, so the line is whole JSON and must still not count.
    path.write_bytes(whole[:-1])
    invoke("log", "--verify", code=1)
    # A command that is refused takes the log up too, and never syncs it.
    with open_journal(Home(home), Home(home).night(), patience=0):
        pass
    invoke("resume")
    assert any("tail is lost" in warning for warning in report()["health"]["warnings"])
    surrogate("log", "--verify")


def test_a_coordinator_that_start_had_standing_by_is_restarted_too(project, home):
    job = task(project, "long", 'surrogate note "$$"; sleep 600')
    surrogate("start", "--yes", "--no-rehearsal", "--mandate", mandate(job))
    worker_process(1).parent().kill()
    worker_process(2)
    surrogate("stop")
    assert states(wait_for_rest()) == {"long": "stopped"}
    eventually(lambda: next(home.glob("run/*/output.txt")).read_text().count("long running") == 2)
