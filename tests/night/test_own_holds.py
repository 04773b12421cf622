"""The coordinator's own holds, and those that an absent judge causes."""

import json
import sys

import pytest

from surrogate.workspace.tree import Tree
from tests.support.cli import ROOT
from tests.support.nights import ASK, events, invoke, report, run_here, states, task
from tests.support.repos import git

STRAY = "echo x | tee src/new.py README.md; ! grep -q 'Put it back' || echo '# shop' > README.md"
RED = "if grep -q 'Write good'; then echo good > verdict; else echo bad > verdict; fi"
NOT_BAD = {"done_when": "! grep -q bad verdict"}


def run(*tasks, **keys):
    return {hold["task"]: hold for hold in run_here(*tasks, **keys)["holds"]}


def test_diff_and_check_holds_take_accept_revert_and_an_instruction(project):
    answers = {
        "diff-accept": "accept",
        "diff-revert": "revert",
        "diff-told": "Put it back",
        "check-accept": "accept",
        "check-revert": "revert",
        "check-told": "Write good",
    }
    kinds = {"diff": (STRAY, {"scope": "src/**"}), "check": (RED, NOT_BAD)}
    specs = [(name, *kinds[name.partition("-")[0]]) for name in answers]
    holds = run(
        *(task(project, name, script, verify="quick", **keys) for name, script, keys in specs),
        limits={"repairs": 0},
    )
    for name, answer in answers.items():
        assert name.startswith(holds[name]["kind"])
        invoke("answer", holds[name]["id"], answer, "--no-resume")
    invoke("resume")
    night = report()
    assert states(night) == dict.fromkeys(answers, "done") | {
        "check-accept": "unverified",
        "check-revert": "failed",
    }
    branch = {task["id"]: task["branch"] for task in night["tasks"]}
    changed = {name: git(project, "diff", "--name-only", "main", branch[name]).split() for name in answers}
    assert changed["diff-accept"] == ["README.md", "src/new.py"]
    assert changed["diff-revert"] == changed["diff-told"] == ["src/new.py"]
    assert changed["check-revert"] == []
    assert git(project, "show", f"{branch['check-revert']}.reverted-1:verdict") == "bad"
    # Only an instruction costs another run of the worker.
    assert sorted(e["task"] for e in events("turn_ended")) == sorted([*answers, "diff-told", "check-told"])


def test_a_revert_that_is_cut_short_still_keeps_the_work(project, monkeypatch):
    holds = run(task(project, "red", RED, **NOT_BAD), limits={"repairs": 0})
    invoke("answer", holds["red"]["id"], "revert", "--no-resume")
    restore = Tree.restore

    async def restore_and_fail(tree, commit):
        monkeypatch.setattr(Tree, "restore", restore)
        await restore(tree, commit)
        raise OSError("cut short")

    monkeypatch.setattr(Tree, "restore", restore_and_fail)
    invoke("resume")
    assert git(project, "show", f"{report()['tasks'][0]['branch']}.reverted-1:verdict") == "bad"


def test_neither_a_new_run_nor_a_resume_approves_an_old_hold(project):
    badge = task(project, "badge", f"{ASK} > colour")
    old = run(badge)["badge"]
    invoke("resume")
    grant = {"point": "naming", "answer": "red"}
    assert run(task(project, "badge", f"{ASK} --point naming > colour"), grants=[grant]) == {}
    assert [hold["id"] for hold in json.loads(invoke("holds", "--json"))] == [old["id"]]


def test_a_worker_that_does_not_wait_for_the_ruling_is_still_held(project, tmp_path):
    script = (
        f"{ASK} > /dev/null 2>&1 & until [ -e {tmp_path}/reading ]; do sleep 0.05; done; echo red > colour"
    )
    holds = run(
        task(project, "hasty", script, verify="quick"),
        judge={"command": ["sh", "-c", f"touch {tmp_path}/reading; sleep 1"]},
        grants=[{"about": "the size of the badge", "answer": "small"}],
    )
    assert list(holds) == ["hasty"]


@pytest.mark.parametrize("point", ["naming", "irreversible"])
def test_holds_for_want_of_a_judge_are_tried_again(project, tmp_path, point):
    reading = json.dumps({"pick": "red", "source": "grant:1", "quote": "red", "point": point})
    judge = f"test -e {tmp_path}/up && exec {sys.executable} -IS {ROOT}/tests/ruling/judges.py '{reading}'"
    holds = run(
        *(task(project, name, f"{ASK} > colour", verify="quick") for name in ("one", "two")),
        judge={"command": ["sh", "-c", judge]},
        grants=[{"about": "the colour of the badge", "answer": "red"}],
    )
    assert len(holds) == 1
    (tmp_path / "up").touch()
    invoke("resume")
    night = report()
    if point == "naming":
        assert states(night) == {"one": "done", "two": "done"}
        assert [decision["basis"] for decision in night["decisions"]] == ["grant:1", "grant:1"]
    else:
        assert [hold["basis"] for hold in night["holds"]] == ["catalog:irreversible"] * 2
