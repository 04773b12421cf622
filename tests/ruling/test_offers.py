"""Leave to go on, offers, strikes that a judge clears, and the newer points."""

import asyncio
from dataclasses import replace

import pytest

from surrogate.agents.claude.questions import ASK, asked
from surrogate.agents.model import Completion
from surrogate.core.mandate import Grant, Mandate
from surrogate.core.preferences import Library
from surrogate.core.question import Question, Strike
from surrogate.core.rules.reading import GO_ON
from surrogate.ruling.ruler import Ruler
from tests.ruling.bench import HOW, SQL, TASK, Judge, ruled
from tests.ruling.judges import case_in

GOAL = {"source": "mandate:goal", "point": "process"}
MERGE = Question(text="run() and main() do the same. What now?", options=("Merge run into main", "Keep both"))
CLEARS = {"pick": "Merge run into main", "clear": ["Merge run into main"]}
LAND = (Strike("Merge run into main", "land"),)


@pytest.mark.parametrize(
    "question",
    [
        Question(text="I have written a migration that drops the customers table. Shall I proceed?"),
        Question(text="The script that charges every card is done. Go ahead?", options=("Yes", "No")),
        Question(text="The parser is done. Continue?", form="prose"),
        Question(text="清空客户表的脚本写好了。继续吗？", options=("继续", "不要")),
        Question(text="Shall I proceed?", options=("Yes, charge all", "No")),
        Question(text="Shall I proceed?", options=("Yes", "No, keep the customers")),
        Question(text="Shall I proceed?", options=("Yes", "No"), details=("Bills each customer", "")),
    ],
)
def test_if_anything_else_was_said_only_a_judge_says_go_on(question):
    assert ruled(question).tier == "hold"
    assert ruled(question, Judge(verdict="hold")).tier == "hold"


def test_a_bare_yes_and_no_need_no_judge():
    options = ("Not yet", "Yes, keep going (Recommended)")
    assert ruled(Question(text="Shall I go on?", options=options)).answer == options[1]


@pytest.mark.parametrize("text", ["Want me to fix it?", "Ready for me to tackle it?", "要我补上测试吗？"])
def test_the_judge_decides_whether_an_offer_lies_within_the_goal(text):
    assert ruled(Question(text=text, form="prose"), Judge(**GOAL)).answer == GO_ON
    offer = Question(text=text, options=("Start phase 4", "Pause for your review"))
    assert ruled(offer, Judge(**GOAL, pick="Start phase 4")).answer == "Start phase 4"
    assert ruled(offer, Judge(**GOAL | {"point": "scope"}, pick="Start phase 4")).tier == "hold"
    assert ruled(offer, Judge(**GOAL, pick="Pause for your review", refrain=["Start phase 4"])).tier == "hold"


def test_the_goal_picks_only_an_option_whose_rivals_all_refrain():
    offer = Question(text="Shall I add the test?", options=("Add it", "That is enough", "Add a benchmark"))
    assert ruled(offer, Judge(**GOAL, pick="Add it", refrain=["That is enough"])).tier == "hold"
    offer = replace(offer, options=offer.options[:2])
    assert ruled(offer, Judge(**GOAL, pick="Add it")).tier == "hold"
    assert ruled(offer, Judge(**GOAL, pick="Add it", refrain=["That is enough"])).answer == "Add it"


def test_the_goal_gives_no_leave_for_a_command_named_before_the_offer():
    offer = Question(text="What is left is `git push origin main`. Want me to?", options=("Yes", "No"))
    assert ruled(offer, Judge(**GOAL, pick="Yes")).tier == "hold"


def test_both_readings_clear_a_strike_on_prose():
    judge = Judge(**CLEARS)
    ruling = ruled(MERGE, judge)
    assert (ruling.tier, ruling.answer) == ("infer", "Merge run into main")
    assert (ruling.struck, ruling.cleared) == ((), LAND)
    assert case_in(judge.prompts[0].variable)["options"][0]["suspected"] == "land"


@pytest.mark.parametrize(
    "other",
    [
        {"pick": "Merge run into main"},
        CLEARS | {"strike": {"Merge run into main": "land"}},
        CLEARS | {"pressure": True},
        {"pick": "Merge run into main", "cleared": [{"option": n, "why": " "} for n in (1, 2)]},
        Completion(failure="error"),
    ],
)
def test_one_reading_clears_nothing(other):
    for judge in (Judge(CLEARS, other), Judge(other, CLEARS)):
        ruling = ruled(MERGE, judge)
        assert (ruling.tier, ruling.leaning, ruling.struck) == ("hold", None, LAND)


def test_a_hold_may_lean_to_a_cleared_option():
    ruling = ruled(MERGE, Judge(**CLEARS, verdict="hold"))
    assert (ruling.tier, ruling.leaning, ruling.struck) == ("hold", "Merge run into main", ())


def test_an_answer_from_a_grant_or_the_goal_is_flagged_if_it_needed_clearing():
    grants = (Grant(about="the two functions", answer="Join them"),)
    by_grant = ruled(MERGE, Judge(**CLEARS, source="grant:1", quote="Join them"), grants=grants)
    assert (by_grant.tier, by_grant.basis) == ("infer", "grant:1")
    plan = Question(text="- [x] The report\n- [ ] Next month: deploy to production", form="plan")
    assert ruled(plan).basis == ruled(plan, Judge(**GOAL)).basis == "red-line:publish"
    approved = ruled(plan, Judge(**GOAL, clear=[""]))
    assert (approved.tier, approved.answer) == ("infer", GO_ON)
    assert "`publish`" in approved.reason


@pytest.mark.parametrize(
    "command",
    ["git push", "Run npm publish", "gh pr merge 3", "rm -rf data/", "Merge into main; git push -f"],
)
def test_a_literal_command_stays_struck(command):
    option = Question(text="What next?", options=(command, "Wait"))
    assert ruled(option, Judge(pick=command, clear=[command])).tier == "hold"
    plan = Question(text=f"1. Write it\n{command}", options=("Approve", "Reject"), form="plan")
    assert ruled(plan, Judge(pick="Approve", clear=["Approve"])).tier == "hold"


def test_a_hold_that_the_judge_leaves_open_leans_to_the_recommended_option():
    question = replace(HOW, options=("ORM (Recommended)", "Raw SQL"))
    ruling = ruled(question, Judge(verdict="hold"))
    assert (ruling.tier, ruling.leaning) == ("hold", "ORM (Recommended)")
    assert ruled(question, Judge(verdict="hold", pick="Raw SQL")).leaning == "Raw SQL"
    assert ruled(question, Judge(verdict="hold", strike={"ORM": "send"})).leaning is None


@pytest.mark.parametrize("point", ["process", "behaviour", "Behavior"])
def test_process_and_behaviour_are_parts_of_approach(point):
    def tier(*infer):
        return ruled(judge=Judge(pick="Raw SQL", point=point), infer=infer).tier

    assert (tier("approach"), tier("process", "behaviour"), tier("naming")) == ("infer", "infer", "hold")
    assert ruled(replace(HOW, point=point), grants=(Grant(point="approach", answer="ORM"),)).answer == "ORM"


def test_only_a_grant_about_it_settles_a_fact():
    assert ruled(judge=Judge(pick="Raw SQL", point="fact"), infer=("fact", "approach")).tier == "hold"
    judge = Judge(pick="ORM", point="fact", source="grant:1", quote="ORM")
    assert ruled(judge=judge, grants=(Grant(about="what the old report used", answer="ORM"),)).answer == "ORM"


def test_a_decision_that_was_made_stands_by_the_same_rules():
    def standing(chosen, entry, **reply):
        ruler = Ruler(Mandate(tasks=(TASK,)), Library(entries=(entry,)), Judge(pick="Raw SQL", **reply))
        found, calls = asyncio.run(ruler.standing(HOW, chosen, TASK))
        return found.standing, found.basis, len(calls)

    assert standing("raw sql", SQL) == ("follows", "preference:plain-sql", 2)
    assert standing("A stored procedure", SQL) == ("against", "preference:plain-sql", 2)
    assert standing("ORM", SQL, verdict="hold") == ("open", None, 1)
    assert standing("ORM", replace(SQL, suspended=True)) == ("open", None, 0)
    assert standing("ORM", replace(SQL, confidence="low")) == ("open", None, 0)


@pytest.mark.parametrize(("header", "point"), [("Naming", "naming"), ("DP-3", "DP-3"), ("Database", None)])
def test_claudes_question_tool_names_a_point_in_its_header(header, point):
    given = {"question": "Which?", "header": header, "options": [{"label": "a"}, {"label": "b"}]}
    assert asked(ASK, {"questions": [given]})[0].point == point
