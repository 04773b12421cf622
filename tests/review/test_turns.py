"""A task goes on to its goal for as long as it makes progress, and no longer."""

import pytest

from surrogate.agents.scripted.steps import HttpError, Say, Tool, bash
from tests.review.kit import UNMET, Judge, met, review
from tests.support.nights import ASK, answer_and_resume, events, invoke, report, run_here, states, task
from tests.support.scripted import PASS_ENV, scripted

# Each turn makes the next of step1, step2, ...
STEP = 'n=$(($(ls | grep -c "^step" || true) + 1)); echo "made step $n" > step$n'


def turns():
    return len(events("turn_ended"))


def test_continue_is_free_while_the_tree_changes(project):
    script = f'{STEP}; [ $n = 3 ] || echo "OUTCOME: continue"'
    night = run_here(task(project, "steps", script, done_when="test -f step3"), limits={"repairs": 0})
    assert (states(night), turns(), night["failures"]) == ({"steps": "done"}, 3, [])


@pytest.mark.parametrize(
    ("script", "limits", "taken", "why"),
    [
        (STEP, {"turns": 2}, 2, "limits.turns"),
        (
            "echo x > same; git add -A; git commit -qm Again --allow-empty",
            {"repairs": 1},
            3,
            "changed nothing",
        ),
    ],
)
def test_a_worker_that_never_finishes_is_held_and_never_done(project, script, limits, taken, why):
    night = run_here(task(project, "endless", f"{script}; echo OUTCOME: continue"), limits=limits)
    assert (states(night), turns()) == ({"endless": "held"}, taken)
    assert why in night["holds"][0]["question"]
    assert (states(answer_and_resume(night["holds"][0], "accept")), turns()) == (
        {"endless": "unverified"},
        taken,
    )


def test_each_criterion_met_earns_another_turn_and_the_report_has_the_evidence(project):
    steps = [met(f"made step {n}") for n in (1, 2, 3)]
    drawn = [
        {"text": f"Step {n} is made", "quote": word} for n, word in enumerate(("one", "two", "three"), 1)
    ]
    judge = Judge(
        review(*steps, when="+made step 3"),
        review(*steps[:2], UNMET, when="+made step 2"),
        review(steps[0], UNMET, UNMET),
        criteria=drawn,
    )
    work = task(project, "steps", f"cat > brief; {STEP}", goal="Make steps one, two and three")
    night = run_here(work, judge=judge.key, limits={"repairs": 0})
    assert (states(night), turns(), len(judge.prompts("criteria"))) == ({"steps": "done"}, 3, 1)
    shown = [(c["text"], c["met"], c["file"], c["quote"]) for c in night["tasks"][0]["criteria"]]
    assert shown == [(f"Step {n} is made", True, f"step{n}", f"made step {n}") for n in (1, 2, 3)]
    assert "+- Step 1 is made" in night["tasks"][0]["patch"]
    assert "Not met: Step 3 is made It is missing." in night["tasks"][0]["patch"]


def test_after_a_review_a_changed_tree_alone_is_no_progress(project):
    judge = Judge(review(UNMET), criteria=[{"text": "It has a logo", "quote": "words that the goal lacks"}])
    night = run_here(task(project, "busy", STEP), judge=judge.key, limits={"repairs": 1})
    assert (states(night), turns()) == ({"busy": "held"}, 2)
    assert [criterion["text"] for criterion in night["tasks"][0]["criteria"]] == ["Add busy"]
    assert states(answer_and_resume(night["holds"][0], "accept")) == {"busy": "unverified"}
    assert len(judge.prompts("review")) == 2


def test_tests_that_the_goal_is_about_are_mended_one_a_turn(project):
    tap = 'for n in 1 2 3; do test -f step$n && echo "ok $n - s$n" || { echo "not ok $n - s$n"; c=1; }; done'
    check = f'echo "TAP version 13"; echo 1..3; {tap}; exit $c'
    work = task(project, "green", STEP, goal="Make the tests pass", done_when=[check])
    assert (states(run_here(work, limits={"repairs": 0})), turns()) == ({"green": "done"}, 3)


def claude(project, name, **keys):
    return task(project, name, "", agent="claude", goal=f"Add <{name}>", **keys)


def test_a_turn_with_no_outcome_claims_nothing_and_the_agent_is_asked_for_one(project):
    def typed(outcome):
        return Tool("StructuredOutput", {"outcome": outcome})

    conversations = {
        "<made>": [bash("echo x > out"), Say("I wrote the file."), typed("done")],
        "<stuck>": [
            bash("echo stub > out"),
            Say("I am blocked. The column list is missing."),
            typed("blocked"),
        ],
        "<mute>": [bash("echo stub > out")],
    }
    tasks = [claude(project, name) for name in ("made", "stuck", "mute")]
    with scripted(conversations):
        night = run_here(
            *tasks, task(project, "after", "echo x > y", depends_on=["stuck"]), pass_env=PASS_ENV
        )
    assert states(night) == {"made": "done", "stuck": "held", "mute": "held", "after": "waiting"}
    assert night["tasks"][0]["summary"] == "I wrote the file."
    assert "column list" in next(hold["question"] for hold in night["holds"] if hold["task"] == "stuck")


def test_a_conversation_that_the_service_keeps_refusing_is_dropped(project):
    def step(request):
        return bash(
            "echo x > out" if "conversation was lost" in request.text else "echo a > part; echo BULKY$?"
        )

    def end(request):
        return HttpError(400, "invalid image") if "BULKY0" in request.text else Say("OUTCOME: done")

    with scripted({"<job>": [step, end]}):
        night = run_here(claude(project, "job", done_when="test -f part -a -f out"), pass_env=PASS_ENV)
    assert (states(night), len(events("conversation_dropped"))) == ({"job": "done"}, 1)


def test_after_an_overturn_the_worker_is_told_the_users_other_answers(project):
    size = 'surrogate ask --question "Which size?" --option small --option large --point naming'
    script = f"sed -n '/^## Now/,$p' > told; {size} > size; {ASK} > colour"
    night = run_here(task(project, "badge", script), grants=[{"point": "naming", "answer": "small"}])
    night = answer_and_resume(night["holds"][0], "blue")
    invoke("overturn", night["decisions"][0]["id"], "large", "--no-resume")
    invoke("resume")
    night = report()
    assert (states(night), len(events("ruled"))) == ({"badge": "done"}, 2)
    for answer in ("large", "blue"):
        assert f"+The developer's answer: {answer}" in night["tasks"][0]["patch"]
