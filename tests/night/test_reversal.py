"""Overturning, revising and exploring."""

from pathlib import Path

import pytest

from tests.support.cli import eventually, surrogate
from tests.support.nights import (
    answer_and_resume,
    begin,
    events,
    invoke,
    mandate,
    report,
    run_here,
    states,
    task,
    wait_for_rest,
    with_real_defaults,
)
from tests.support.repos import git

GRANTS = [{"point": "dependency", "answer": "csv"}, {"point": "naming", "answer": "export"}]
WRITER = "surrogate ask --question 'Which writer?' --option csv --option pandas --point dependency"
NAME = "surrogate ask --question 'Which name?' --option export --option dump --point naming"


def files(project, branch):
    return set(git(project, "ls-tree", "--name-only", branch).split()) - {"README.md", "src"}


@with_real_defaults
def test_overturn_rewinds_voids_later_rulings_and_marks_dependants_stale(project):
    script = f'touch before; w=$({WRITER}); touch "on-$w"; [ $w = pandas ] || {NAME}'
    night = run_here(
        task(project, "export", script),
        task(project, "docs", "ls on-* > docs", depends_on="export"),
        grants=GRANTS,
    )
    branch = night["tasks"][0]["branch"]
    invoke("overturn", night["decisions"][0]["id"], "pandas", "--no-resume")
    assert files(project, branch) == {"before"}
    assert files(project, f"{branch}.overturned-1") == {"before", "on-csv"}
    assert "void" in surrogate("overturn", night["decisions"][1]["id"], "dump", code=2).stderr

    invoke("resume")
    assert files(project, branch) == {"before", "on-pandas"}
    docs = report()["tasks"][1]
    assert docs["stale"]

    invoke("revise", "docs", "Catch up", "--no-resume")
    invoke("resume")
    assert git(project, "show", f"{docs['branch']}:docs") == "on-pandas"
    assert not report()["tasks"][1]["stale"]


def test_an_overturn_that_was_logged_but_not_sent_on_is_sent_on_once(project):
    night = run_here(task(project, "export", f'w=$({WRITER}); touch "on-$w"'), grants=GRANTS)
    overturn = ("overturn", night["decisions"][0]["id"], "pandas")
    invoke(*overturn, "--no-resume")
    assert "in the log already" in invoke(*overturn)
    assert files(project, wait_for_rest()["tasks"][0]["branch"]) == {"on-pandas"}
    assert len(events("overturned")) == 1


def test_overturn_while_the_task_is_running(project):
    script = f'w=$({WRITER}); touch "on-$w"; surrogate note building; [ $w = pandas ] || sleep 600'
    with begin("run", mandate(task(project, "export", script), grants=GRANTS)):
        eventually(lambda: events("noted"))
        surrogate("overturn", events("ruled")[0]["id"], "pandas")
    (export,) = report()["tasks"]
    assert (export["state"], files(project, export["branch"])) == ("done", {"on-pandas"})


@pytest.fixture
def leaning(home):
    """An entry remembered from the very question, of low confidence, leans with no judge."""
    (home / "preferences").mkdir(parents=True)
    (home / "preferences/mine.yaml").write_text(
        "preferences:\n- {id: w, situation: writing files, prefer: csv, confidence: low,\n"
        "   remembered: {question: 'Which writer?', options: [csv, pandas], answer: csv,\n"
        "                point: dependency}}\n"
    )


@pytest.mark.parametrize(("answer", "runs"), [("csv", 2), ("pandas", 3)])
def test_exploring_a_leaning(project, leaning, tmp_path, answer, runs):
    script = f'echo >> {tmp_path}/runs; touch before; w=$({WRITER}); touch "on-$w"'
    night = run_here(task(project, "export", script), on_hold="explore")
    (export,), (hold,) = night["tasks"], night["holds"]
    assert (export["state"], hold["leaning"], night["decisions"]) == ("held", "csv", [])
    assert files(project, export["branch"]) == {"before"}
    assert files(project, f"{export['branch']}.explore-1") == {"before", "on-csv"}
    assert not Path(export["worktree"], "on-csv").exists()
    assert events("answered") == []

    assert states(answer_and_resume(hold, answer)) == {"export": "done"}
    assert files(project, export["branch"]) == {"before", f"on-{answer}"}
    assert (tmp_path / "runs").read_text().count("\n") == runs
