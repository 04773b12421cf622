"""A command that was killed is finished by running it again, and nothing is doubled."""

import random
import signal
from pathlib import Path

import psutil
import pytest

from tests.support.cli import eventually, surrogate
from tests.support.fault_points import FaultPoints
from tests.support.nights import ASK, begin, events, invoke, mandate, run_here, states, task, wait_for_rest
from tests.support.repos import git, make_repo


def test_a_sample_of_the_points_at_which_a_night_and_its_morning_can_be_struck(project):
    night, dice = FaultPoints(project), random.Random(3)

    def one(phase, what, fault):
        return dice.choice([t for t in night.trials if (t.phase, t.what, t.fault) == (phase, what, fault)])

    sample = [
        one(0, "write", "stop"),
        one(2, "git update-ref", "fail"),
        # Between the two tasks that `take` logs.
        [t for t in night.trials if (t.phase, t.what, t.fault) == (4, "write", "stop")][-1],
        one(0, "git checkout", "fail"),
        next(t for t in night.trials if t.phase == 5 and t.what == "rmtree"),
    ]
    assert all(map(night.attempt, sample))


def test_an_answer_or_revision_that_was_logged_but_not_sent_on_is_sent_on_once(project):
    (hold,) = run_here(task(project, "badge", f"{ASK} > colour"))["holds"]
    invoke("answer", hold["id"], "red", "--no-resume")
    invoke("revise", "badge", "Rounder", "--no-resume")
    invoke("revise", "badge", "Rounder", "--no-resume")
    invoke("answer", hold["id"], "blue", code=2)
    # What a power cut in the middle of git's own write leaves.
    Path(project, ".git/refs/heads", git(project, "branch", "--list", "night/*").strip() + ".lock").touch()
    assert "in the log already" in invoke("answer", hold["id"], "red")
    assert states(wait_for_rest()) == {"badge": "done"}
    assert (len(events("answered")), len(events("revised"))) == (1, 1)


def test_a_batch_that_was_partly_logged_logs_the_rest_and_refuses_another_answer(project):
    ask = "surrogate ask --question"
    night = run_here(task(project, "a", f"{ask} Name? > a"), task(project, "b", f"{ask} Port? > b"))
    first, second = (hold["id"] for hold in night["holds"])
    invoke("answer", first, "one", "--no-resume")
    surrogate("answer", "--batch", "-", input=f"{first} other\n{second} two\n", code=2)
    for _ in range(2):
        said = surrogate("answer", "--batch", "-", input=f"{first} one\n{second} two\n").stdout
        assert f"{first} is in the log already" in said
    assert states(wait_for_rest()) == {"a": "done", "b": "done"}
    assert [event["answer"] for event in events("answered")] == ["one", "two"]


@pytest.mark.parametrize("night_is", ["at work", "over", "stopped"])
def test_start_killed_after_it_detached_starts_no_second_night_unless_that_was_stopped(
    project, tmp_path, home, night_is
):
    script = f"touch {tmp_path}/began; until [ -e {tmp_path}/go ]; do sleep 0.1; done; echo x > x"
    start = ("start", "--yes", "--no-rehearsal", "--mandate", mandate(task(project, "job", script)))
    with begin(*start) as first:
        eventually((tmp_path / "began").exists)
        first.kill()
    if night_is == "stopped":
        surrogate("stop")
    if night_is != "at work":
        (tmp_path / "go").touch()
        wait_for_rest()
    assert "has begun" in surrogate(*start).stdout
    (tmp_path / "go").touch()
    assert states(wait_for_rest()) == {"job": "done"}
    assert len(list(home.glob("state/*.jsonl"))) == (2 if night_is == "stopped" else 1)
    assert not list(home.glob("run/*/starting"))


@pytest.mark.parametrize("ending", ["refused", "killed"])
def test_a_start_that_does_not_get_to_its_night_leaves_no_coordinator_waiting(project, home, ending):
    def waiting():
        lines = (process.info["cmdline"] or () for process in psutil.process_iter(["cmdline"]))
        return [words for words in lines if str(home) in words and "--standby" in words]

    job = task(project, "job", "true", setup="sleep 60" if ending == "killed" else "false")
    with begin("start", "--yes", "--mandate", mandate(job)) as start:
        if ending == "killed":
            eventually(lambda: len(waiting()) == 2)
            start.kill()
        start.communicate()
    assert start.returncode and not events()
    eventually(lambda: not waiting())


def test_a_goal_that_has_joined_the_night_does_not_join_it_twice(project):
    night = run_here(task(project, "first", "echo $SURROGATE_TASK > made"))["night"]
    for _ in range(2):
        invoke("add", "Fix the rounding", "--night", night, "--project", project)
    assert list(states(wait_for_rest())) == ["first", "fix-the-rounding"]


def test_a_take_over_two_projects_that_failed_at_the_second_is_finished_under_the_same_name(
    project, tmp_path
):
    other = make_repo(tmp_path / "other", {"README.md": "# other\n"})
    run_here(task(project, "a", "echo x > a"), task(other, "b", "echo x > b"))
    # A lock that no take can clear.
    (lock := other / ".git/refs/heads/mine.lock").mkdir()
    invoke("take", "a", "b", "--branch", "mine", code=1)
    lock.rmdir()
    invoke("take", "a", "b", "--branch", "mine")
    assert git(project, "show", "mine:a") == git(other, "show", "mine:b") == "x"
    assert [event["task"] for event in events("taken")] == ["a", "b"]
    invoke("take", "a", "--branch", "mine", code=2)


def test_a_suspended_night_is_not_run_twice_and_an_instruction_is_not_given_twice(project, tmp_path):
    gate = f"surrogate note waiting; until [ -e {tmp_path}/go ]; do sleep 0.1; done"
    path = mandate(task(project, "job", f"{gate}; echo x > x"))
    with begin("run", path) as night:
        try:
            eventually(lambda: events("noted"))
            invoke("revise", "job", "Rounder")
            invoke("revise", "job", "Rounder")
            night.send_signal(signal.SIGSTOP)
            eventually(lambda: psutil.Process(night.pid).status() == psutil.STATUS_STOPPED)
            assert f"kill -CONT {night.pid}" in surrogate("run", path, code=1).stderr
        finally:
            night.send_signal(signal.SIGCONT)
            (tmp_path / "go").touch()
    assert len(events("revised")) == 1 and states(wait_for_rest()) == {"job": "done"}


def test_a_task_that_failed_and_was_cleaned_can_be_tried_again_and_taken(project, tmp_path):
    first = task(project, "first", f"test -e {tmp_path}/mended; echo x > a")
    night = run_here(first, task(project, "second", "cp a b", depends_on="first"))
    assert states(night) == {"first": "failed", "second": "skipped"}
    invoke("clean", "--yes")
    assert events("cleaned")
    (tmp_path / "mended").touch()
    invoke("revise", "first", "Try again")
    assert states(wait_for_rest()) == {"first": "done", "second": "done"}
    # What a power cut in the middle of git's own write leaves.
    (project / ".git/refs/heads/morning.lock").touch()
    invoke("take", "--all", "--branch", "morning")
    assert git(project, "show", "morning:b") == "x"
