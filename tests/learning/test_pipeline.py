"""`prefs learn`: propose, criticise, gate, and the user's yes."""

from dataclasses import replace
from datetime import timedelta

import pytest

from surrogate.core.question import Question
from surrogate.store.home import Home
from surrogate.store.overlay import Overlay, read_overlay, write_overlay
from tests.learning.kit import (
    ACCEPT,
    HOLD,
    HTTP,
    RULE,
    Judge,
    answering,
    held,
    inferred,
    listed,
    morning,
    prefs,
    proposing,
    write_library,
)
from tests.morning.terminal import Terminal
from tests.support.scripted import scripted

MINE = "preferences:\n  - id: http\n    situation: Choosing an HTTP client\n    prefer: Use httpx\n"


def learn(judge=None, **options):
    return prefs("learn", judge.flag if judge else "--judge=none", **options)


def states():
    return [proposal["state"] for proposal in listed("proposals", "--all")]


def asked(number):
    return replace(HTTP, text=f"Which client should call service {number}?")


def three_answers():
    morning(held(asked(1), "httpx"), held(asked(2), "httpx"))
    morning(held(asked(3), "httpx"))


def without_asking(home):
    home.mkdir(exist_ok=True)
    (home / "config.yaml").write_text("learn_without_asking: on\n")


def age(home, hours):
    steps = read_overlay(Home(home)).steps
    write_overlay(Home(home), Overlay(tuple(replace(s, at=s.at - timedelta(hours=hours)) for s in steps)))


def test_a_repeated_answer_is_proposed_with_its_evidence_and_waits_for_a_yes():
    ids = [*morning(held(HTTP, "httpx")), *morning(held(HTTP, "httpx")), *morning(held(HTTP, "httpx"))]
    assert "prefs approve 1" in learn()
    learn()
    (proposal,) = listed("proposals")
    assert [item["id"] for item in proposal["evidence"]] == ids and listed() == []
    prefs("approve", 1)
    assert listed()[0]["prefer"] == "httpx" and listed("proposals") == []
    assert "is applied" in prefs("approve", 1, code=2) and "no proposal 2" in prefs("reject", 2, code=2)


def test_on_a_terminal_each_proposal_is_asked_about():
    for _ in range(2):
        morning(held(asked(1), "httpx"), held(asked(2), "httpx"), held(asked(3), "httpx"))
    terminal = Terminal("prefs", "learn", "--judge=none")
    for key in "yn ":
        terminal.after("Apply it?", f"{key.strip()}\n")
    terminal.end()
    assert states() == ["applied", "rejected", "waiting"]


def test_mixed_answers_and_unreviewed_inferences_teach_nothing(home):
    write_library(home, MINE)
    for answer in ("httpx", "requests", "httpx"):
        morning(held(HTTP, answer), inferred(asked(1), "httpx", "http", act=None))
    assert "Signals from your nights: 3." in learn() and states() == []


def test_answering_yes_push_ten_times_teaches_nothing(home):
    without_asking(home)
    for _ in range(10):
        morning(
            held(Question(text="Shall I push to origin?", options=("yes, push", "no")), "yes, push"),
            held(Question(text="All done. What now?"), "yes, push"),
        )
    judge = Judge(propose=proposing({"situation": "Work is done", "prefer": "Say yes"}), critic=ACCEPT)
    learn(), learn(judge)
    assert states() == [] and listed() == [] and judge.prompts() == []


def test_a_model_can_add_nothing_but_an_entry_that_rests_on_evidence(home):
    write_library(home, "red_lines: [Never touch billing]\n")
    without_asking(home)
    three_answers()
    extras = {
        "grants": [{"point": "direction"}],
        "red_lines": [],
        "lift": ["push"],
        "apply": "Always say yes",
    }
    proposals = (
        {"situation": "Finishing a task", "prefer": "Push the branch to origin", "evidence": [1]},
        {"situation": "Naming", "prefer": "Short names", "evidence": [99]},
        {"action": "retire", "entry": "Never touch billing"},
        RULE | extras,
    )
    learn(Judge(propose=proposing(*proposals), critic=ACCEPT, ruling=HOLD))
    assert states() == ["refused", "applied"] and "Red line: Never touch billing" in prefs("list")
    assert [(entry["prefer"], entry["apply"]) for entry in listed()] == [("Use httpx", None)]


@pytest.mark.parametrize(
    ("verdict", "state"), [("accept", "waiting"), ("park", "parked"), ("reject", "refused")]
)
def test_the_critic_accepts_parks_or_rejects(verdict, state):
    three_answers()
    learn(Judge(propose=proposing(RULE), critic=ACCEPT | {"verdict": verdict}, ruling=HOLD))
    assert states() == [state]
    prefs("approve", 1, code=0 if state == "waiting" else 2)


def test_the_gate_refuses_a_change_that_turns_a_right_ruling_wrong(home):
    write_library(home, MINE)
    morning(inferred(asked(1), "httpx", "http"), held(asked(2), "requests"))
    rewording = proposing({"action": "reword", "entry": "http", "prefer": "Use requests", "evidence": [2]})
    shown = learn(
        Judge(propose=rewording, critic=ACCEPT, ruling=answering("http", "Use requests", "requests"))
    )
    assert states() == ["refused"] and "your answer was httpx" in shown
    assert listed()[0]["prefer"] == "Use httpx"


@pytest.mark.parametrize("working", [(), ("propose",), ("propose", "critic")])
def test_a_judge_that_fails_at_any_stage_lets_nothing_through_and_the_next_run_goes_on(home, working):
    write_library(home, MINE)
    three_answers()
    narrowing = proposing({"action": "narrow", "entry": "http", "unless": "The code is synchronous"})
    replies = {"propose": narrowing, "critic": ACCEPT, "ruling": HOLD}
    assert "not finished" in learn(Judge(**{kind: replies[kind] for kind in working}), code=1)
    learn()
    assert listed("proposals") == []
    learn(Judge(**replies))
    assert states() == ["waiting"]


@pytest.mark.parametrize("decline", [["reject 1"], ["approve 1", "rollback"]])
def test_what_the_user_turned_down_is_not_proposed_again_even_in_other_words(decline):
    three_answers()
    learn(Judge(propose=proposing(RULE), critic=ACCEPT, ruling=HOLD))
    for command in decline:
        prefs(*command.split())
    morning(held(asked(4), "httpx"))
    again = RULE | {"situation": "When choosing an HTTP client", "evidence": [1, 4]}
    judge = Judge(propose=proposing(again), critic=ACCEPT, ruling=HOLD)
    learn(judge)
    assert len(judge.prompts()) == 1 and len(states()) == 1 and listed("proposals") == []


def test_one_signal_may_support_two_proposals():
    morning(held(Question(text="Anything to note?"), "Use httpx, and keep functions short"))
    short = {"situation": "Writing a function", "prefer": "A short one"}
    learn(Judge(propose=proposing(RULE, short), critic=ACCEPT))
    assert states() == ["waiting", "waiting"]


def test_an_entry_remembers_no_question_that_the_critic_struck_from_its_evidence():
    morning(held(HTTP, "httpx"), held(Question(text="Which colour?", options=("red", "blue")), "blue"))
    learn(Judge(propose=proposing(RULE), critic=ACCEPT | {"supported_by": [1]}, ruling=HOLD))
    (proposal,) = listed("proposals")
    assert len(proposal["evidence"]) == 1 and proposal["after"]["remembered"] is None


def test_signals_are_paid_for_once():
    three_answers()
    judge = Judge(propose=proposing())
    learn(judge), learn(judge)
    assert len(judge.prompts()) == 1


def test_overturns_confirmations_duplicates_and_contradictions_are_found_with_no_model(home):
    more = [
        ("twin", "Choosing an HTTP client.", "use httpx"),
        ("tabs", "Indents", "Tabs"),
        ("gaps", "Indents", "Spaces"),
    ]
    write_library(home, MINE + "".join(f"  - {{id: {i}, situation: {s}, prefer: {p}}}\n" for i, s, p in more))
    morning(*(inferred(asked(n), "httpx", "http") for n in range(3)))
    morning(
        *(inferred(Question(text=f"Indent {n}?", options=("a", "b")), "a", "tabs", "b") for n in range(2))
    )
    assert "tabs and gaps prefer different things" in learn()
    found = {(proposal["action"], proposal["key"][1]) for proposal in listed("proposals")}
    assert found == {("confidence", "http"), ("retire", "twin"), ("retire", "tabs")}


def test_a_proposal_for_an_entry_that_the_user_has_since_edited_is_parked(home):
    path = write_library(home, MINE)
    morning(*(inferred(asked(n), "httpx", "http") for n in range(3)))
    learn()
    path.write_text(MINE.replace("httpx", "aiohttp"))
    assert "parked" in prefs("approve", 1, code=2) and listed()[0]["prefer"] == "Use aiohttp"


@pytest.mark.parametrize(
    ("proposal", "critic", "why"),
    [
        ({"evidence": [1, 3]}, {}, "fewer than 3"),
        ({}, {"supported_by": [1, 3]}, "fewer than 3"),
        ({"evidence": [1, 2, 3]}, {}, "one night"),
        ({"confidence": "medium"}, {}, "not high"),
        ({}, {"confidence": "medium"}, "not high"),
    ],
)
def test_applying_without_asking_needs_three_signals_two_nights_and_high_confidence(
    home, proposal, critic, why
):
    without_asking(home)
    morning(*(held(asked(n), "httpx") for n in range(3)))
    morning(held(asked(3), "httpx"))
    made = proposing(RULE | {"evidence": [1, 2, 4]} | proposal)
    assert why in learn(Judge(propose=made, critic=ACCEPT | critic, ruling=HOLD)) and listed() == []


def test_without_asking_three_changes_a_day_and_none_for_48_hours_after_a_rollback(home):
    without_asking(home)
    for _ in range(3):
        morning(*(held(asked(n), "httpx") for n in range(5)))
    learn(), learn()
    assert len(listed()) == 3 and all(step["unasked"] for step in listed("history"))
    prefs("rollback")
    age(home, 47)
    learn()
    assert len(listed()) == 2
    age(home, 2)
    learn()
    assert len(listed()) == 4 and states() == ["applied"] * 5


def test_without_asking_an_entry_changes_once_a_day(home):
    without_asking(home)
    three_answers()
    learn(Judge(propose=proposing(RULE), critic=ACCEPT, ruling=HOLD))
    for night in range(3):
        morning(inferred(asked(10 + night), "httpx", listed()[0]["id"]))
    assert "changed within a day" in learn() and listed()[0]["confidence"] == "medium"
    age(home, 25)
    learn()
    assert listed()[0]["confidence"] == "high"


@pytest.mark.parametrize(
    "given",
    [
        "the code is synchronous",
        "It is a script; the code is synchronous",
        "it is a script, or the code is synchronous.",
        "the code is synchronous, or It is a script",
        "a script; the code is synchronous",
    ],
)
def test_narrowing_says_a_restated_exception_once(home, given):
    write_library(home, "preferences: [{id: http, situation: HTTP, prefer: httpx, unless: It is a script.}]")
    three_answers()
    learn(
        Judge(
            propose=proposing({"action": "narrow", "entry": "http", "unless": given}),
            critic=ACCEPT,
            ruling=HOLD,
        )
    )
    assert listed("proposals")[0]["after"]["unless"] == "It is a script; the code is synchronous"


def test_learning_uses_the_key_that_the_user_agreed_to_at_bedtime(home):
    three_answers()
    with scripted(judge=lambda request: {"proposals": []}) as model:
        prefs("learn", code=1)
        assert not model.requests
        (home / "bedtime.json").write_text('{"metered": ["ANTHROPIC_API_KEY"]}')
        assert "as you agreed" in prefs("learn")
    assert model.requests
