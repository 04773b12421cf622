"""A command that was killed is finished by running it again, and nothing is doubled."""

import random
from pathlib import Path

from tests.support.fault_points import FaultPoints
from tests.support.nights import ASK, events, invoke, run_here, states, task, wait_for_rest
from tests.support.repos import git


def test_a_sample_of_the_points_at_which_a_night_and_its_morning_can_be_struck(project):
    night, dice = FaultPoints(project), random.Random(3)

    def one(phase, what, fault):
        return dice.choice([t for t in night.trials if (t.phase, t.what, t.fault) == (phase, what, fault)])

    sample = [
        one(0, "write", "stop"),
        one(2, "git update-ref", "fail"),
        one(4, "write", "stop"),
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
