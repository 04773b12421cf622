"""Decisions that nobody asked about, from the brief to the morning."""

import json

import pytest

from surrogate import read_night
from surrogate.learning.signals import night_signals
from tests.morning.terminal import Terminal
from tests.review.kit import Judge, decision, met, path_decision, review
from tests.support.cli import surrogate
from tests.support.nights import answer_and_resume, events, invoke, report, run_here, states, task

GRANT = {"about": "the health check's path", "answer": "/_status"}
STUBBORN = "echo 'path = /health' > app"
# It never asks, and changes its mind only when it is told to its face.
TOLD = f"if sed -n '/^## Now/,$p' | grep -q _status; then echo 'path = /_status' > app; else {STUBBORN}; fi"


def reviews(**keys):
    agrees = {"agrees": True} if "source" in keys else {}
    return (
        review(
            met("path = /_status"),
            decisions=[path_decision("/_status", **keys | agrees)],
            when="+path = /_status",
        ),
        review(met("path = /health"), decisions=[path_decision("/health", **keys)]),
    )


def found(night):
    return [(each["chosen"], each["standing"], each["status"]) for each in night["unasked"]]


def library(home, *entries):
    (home / "preferences").mkdir(parents=True, exist_ok=True)
    (home / "preferences/mine.yaml").write_text(json.dumps({"preferences": entries}))


def test_the_brief_has_the_tasks_grants_and_a_bounded_share_of_the_library(project, home):
    filler = [{"id": f"e{n}", "situation": f"Topic {n}", "prefer": "Plainly"} for n in range(150)]
    library(home, *filler, {"id": "probe", "situation": "A health endpoint", "prefer": "Answer with 204"})
    grants = [GRANT, {"about": "the port", "answer": "8099", "tasks": ["other"]}]
    work = task(project, "app", "cat > brief", goal="Add a health check", criteria=["It needs no login"])
    night = run_here(work, task(project, "other", "true"), grants=grants)
    brief = night["tasks"][0]["patch"]
    for expected in ("/_status", "Answer with 204", "It needs no login", "51 more are left out"):
        assert expected in brief
    assert "8099" not in brief
    assert [grant["basis"] for grant in night["unused_grants"]] == ["grant:1", "grant:2"]
    assert "the port → 8099" in invoke("report", "--format", "md")


def test_work_against_a_grant_goes_back_and_is_mended(project):
    judge = Judge(*reviews(source="grant:1", agrees=False), ruling=("grant:1", "/_status"))
    night = run_here(task(project, "app", TOLD), judge=judge.key, grants=[GRANT])
    assert (states(night), found(night)) == ({"app": "done"}, [("/_status", "follows", "follows")])
    assert (night["unused_grants"], night["decisions"]) == ([], [])


def test_work_that_stays_against_a_grant_is_held_and_the_user_may_keep_it(project):
    judge = Judge(*reviews(source="grant:1", agrees=False), ruling=("grant:1", "/_status"))
    night = run_here(task(project, "app", STUBBORN), judge=judge.key, grants=[GRANT], limits={"repairs": 1})
    (hold,) = night["holds"]
    assert (hold["kind"], hold["leaning"], found(night)) == (
        "decision",
        "/_status",
        [("/health", "against", "held")],
    )
    night = answer_and_resume(hold, "--option", "1")
    assert (states(night), len(events("turn_ended"))) == ({"app": "done"}, 3)
    assert night["tasks"][0]["verdict"]["review"]["passed"]


def test_work_that_may_go_against_a_grant_is_not_done_while_the_judge_is_down(project):
    judge = Judge(*reviews(source="grant:1", agrees=False))
    assert states(run_here(task(project, "app", STUBBORN), judge=judge.key, grants=[GRANT])) == {
        "app": "unverified"
    }


@pytest.mark.parametrize(
    ("confidence", "chosen", "rulings"), [("high", "/_status", 4), ("low", "/health", 0)]
)
def test_only_a_firm_entry_sends_work_back(project, home, confidence, chosen, rulings):
    library(
        home, {"id": "path", "situation": "A health check", "prefer": "/_status", "confidence": confidence}
    )
    judge = Judge(*reviews(source="preference:path", agrees=False), ruling=("preference:path", "/_status"))
    night = run_here(task(project, "app", TOLD), judge=judge.key)
    assert (states(night), night["unasked"][0]["chosen"]) == ({"app": "done"}, chosen)
    assert len(judge.prompts("ruling")) == rulings


def test_an_open_decision_is_flagged_and_once_changed_is_not_raised_again(project):
    invented = decision("Which port?", "8080", "80", "port = 8080")
    mended, first = reviews()
    judge = Judge(mended, first | {"decisions": [invented, *first["decisions"]]})
    night = run_here(task(project, "app", TOLD), judge=judge.key)
    (flagged,) = night["unasked"]
    assert (states(night), flagged["status"], judge.prompts("ruling")) == ({"app": "done"}, "to_review", [])
    assert (flagged["task"], flagged["file"], flagged["line"], flagged["quote"]) == (
        "app",
        "app",
        1,
        "path = /health",
    )
    opening, _, rest = invoke("report", "--format", "md").partition("\n## ")
    assert "1 decision was made without asking" in opening and "path = /health" in rest

    invoke("overturn", flagged["id"], "--option", "2", "--no-resume")
    surrogate("resume")
    night = report()
    assert (states(night), found(night)) == ({"app": "done"}, [("/health", "open", "changed")])
    assert "+path = /_status" in night["tasks"][0]["patch"]


def test_a_grave_decision_is_held_and_taking_its_leaning_costs_no_turn_and_no_call(project):
    judge = Judge(*reviews(stakes="breaks an interface"))
    after = task(project, "after", "echo x > y", depends_on=["app"], verify="quick")
    night = run_here(task(project, "app", f"{STUBBORN}; cat > brief"), after, judge=judge.key)
    (hold,) = night["holds"]
    assert (states(night), hold["kind"], hold["leaning"]) == (
        {"app": "held", "after": "waiting"},
        "decision",
        "/health",
    )
    night = answer_and_resume(hold, "--leaning")
    assert (states(night), found(night)) == (
        {"app": "done", "after": "done"},
        [("/health", "open", "confirmed")],
    )
    assert ([turn["task"] for turn in events("turn_ended")], len(judge.prompts("review"))) == (
        ["app", "after"],
        1,
    )

    invoke("revise", "app", "Add a comment", "--no-resume")
    surrogate("resume")
    assert (states(report())["app"], found(report())) == ("done", [("/health", "open", "confirmed")])


def test_evidence_that_is_not_there_is_no_evidence(project):
    night = run_here(task(project, "app", STUBBORN), judge=Judge(review(met("def health():"))).key)
    assert (states(night), night["tasks"][0]["criteria"][0]["met"]) == ({"app": "unverified"}, None)


def test_a_default_judge_with_no_login_is_no_judge(project):
    night = run_here(task(project, "app", STUBBORN), judge="agent")
    assert (states(night), events("model_called")) == ({"app": "done"}, [])


def test_one_key_confirms_a_decision_and_learning_counts_it(project):
    night = run_here(task(project, "app", STUBBORN), judge=Judge(*reviews()).key)
    assert night_signals(read_night()) == []
    terminal = Terminal("review")
    terminal.after("[y] confirm", "r")
    terminal.after("[y] confirm", "y")
    terminal.after("Remembered for this project", "")
    assert "app:1 — path = /health" in terminal.screen
    assert found(report()) == [("/health", "open", "confirmed")]
    signals = [(signal.id, signal.kind, signal.answer) for signal in night_signals(read_night())]
    assert signals == [(night["unasked"][0]["id"], "confirmed", "/health")]
