import pytest

from tests.support.nights import ASK, answer_and_resume, events, run_here, states, task, with_real_defaults
from tests.support.repos import git


def attempts():
    return sorted(event["task"] for event in events("moved") if event["to"] == "running")


@with_real_defaults
def test_a_diamond_with_a_hold_on_one_side(project):
    night = run_here(
        task(project, "top", "echo top > top.txt; echo laid the ground"),
        task(project, "left", f"grep -q 'laid the ground'; {ASK} > left.txt", depends_on="top"),
        task(project, "right", "cp top.txt right.txt", depends_on="top"),
        task(project, "bottom", "cat left.txt right.txt > all.txt", depends_on=["left", "right"]),
    )
    assert states(night) == {"top": "done", "left": "held", "right": "done", "bottom": "waiting"}
    night = answer_and_resume(night["holds"][0], "blue")
    assert set(states(night).values()) == {"done"}
    assert git(project, "show", f"{night['tasks'][3]['branch']}:all.txt") == "blue\ntop"
    assert attempts() == ["bottom", "left", "left", "right", "top"]


def test_triggers(project):
    both = {"depends_on": ["good", "bad"]}
    night = run_here(
        task(project, "good", "echo x > good"),
        task(project, "bad", "exit 3"),
        task(project, "all", "echo x > x", **both),
        task(project, "one", "cp good x", trigger="one_success", **both),
        task(project, "none-failed", "echo x > x", trigger="none_failed_min_one_success", **both),
        task(project, "anyway", "echo x > x", trigger="all_done", **both),
        task(
            project,
            "past-a-skip",
            "cp good x",
            trigger="none_failed_min_one_success",
            depends_on=["good", "all"],
        ),
    )
    assert states(night) == {
        "good": "done",
        "bad": "failed",
        "all": "skipped",
        "one": "done",
        "none-failed": "skipped",
        "anyway": "done",
        "past-a-skip": "done",
    }
    assert attempts().count("bad") == 3


@pytest.mark.parametrize(("answer", "readme"), [("accept", "both"), ("revert", "one")])
def test_a_conflict_between_upstreams_is_a_hold(project, answer, readme):
    join = "echo x > x; ! grep -q '^<<<<<<<' README.md || echo both > README.md"
    night = run_here(
        task(project, "one", "echo one > README.md"),
        task(project, "two", "echo two > README.md"),
        task(project, "join", join, depends_on=["one", "two"]),
    )
    (hold,) = night["holds"]
    assert hold["kind"] == "conflict" and "README.md" in hold["question"]
    joined = answer_and_resume(hold, answer)["tasks"][2]
    assert (joined["state"], git(project, "show", f"{joined['branch']}:README.md")) == ("done", readme)
