import json

import pytest

from surrogate.agents.model import Completion
from surrogate.core.question import Precedent, Question
from tests.verify.kit import ADD, DOUBLE, GREEN, SUM, ZERO, Case, Replies, suite

FEATURE = {"calc.py": ADD + DOUBLE}
FAST = {"done_when": ("true",)}
PASS = json.dumps({"passed": True, "summary": "Fine.", "concerns": []})
CONCERN = json.dumps({"passed": True, "summary": "Nearly.", "concerns": ["calc.py: double is a stub"]})


def test_the_reviewer_sees_the_mandate_the_rulings_and_the_files_but_no_copied_secret(tmp_path):
    ruling = Precedent(
        id="d1", task="t", question=Question(text="Which name?"), answer="twice", basis=None, by_user=True
    )
    case, model = Case(tmp_path, GREEN, {**FEATURE, "env.local": "secret"}), Replies(PASS)
    verdict = case.verify(
        verify="full",
        model=model,
        scope=("*.py",),
        copy=("env.local",),
        rulings=(ruling,),
        mandate={"red_lines": ("never touch billing",)},
        **FAST,
    )
    assert (verdict.result, verdict.level, verdict.review.passed) == ("done", "full", True)
    for expected in ("Add double", "*.py", "Which name?", "twice", "never touch billing", "+def double"):
        assert expected in model.prompts[0].variable
    assert "calc.py" in model.files[0]
    assert "env.local" not in model.files[0]
    assert [call.role for call in case.calls] == ["reviewer"]


def test_concerns_go_back_and_accepting_them_holds_for_that_change_only(tmp_path):
    case = Case(tmp_path, GREEN, FEATURE)
    verdict = case.verify(verify="full", model=Replies(CONCERN), **FAST)
    assert verdict.result == "repair"
    assert "double is a stub" in verdict.reason
    assert (
        case.verify(verify="full", model=Replies(CONCERN), waived=verdict.findings, **FAST).result == "done"
    )
    case.change({"more.py": "x = 1\n"})
    assert (
        case.verify(verify="full", model=Replies(CONCERN), waived=verdict.findings, **FAST).result == "repair"
    )


@pytest.mark.parametrize(
    "replies",
    [None, ["Looks good!", '{"passed": "yes"}'], [Completion(failure="limit", reason="out of quota")]],
)
def test_a_review_that_is_due_and_cannot_be_had_is_unverified(tmp_path, replies):
    verdict = Case(tmp_path, GREEN, FEATURE).verify(
        verify="full", model=replies and Replies(*replies), **FAST
    )
    assert verdict.result == "unverified"
    assert "A review is due" in verdict.reason


@pytest.mark.parametrize(
    ("change", "options", "result"),
    [
        (FEATURE, {}, "done"),
        ({"uv.lock": "x\n" * 999, "guide.md": "y\n" * 999}, {}, "done"),
        ({"big.py": "x = 1\n" * 500}, {"verify": "quick", "escalated": True}, "done"),
        ({"big.py": "x = 1\n" * 500}, {}, "unverified"),
        ({"db/migrations/2.sql": "drop table a;\n"}, {}, "unverified"),
        (FEATURE, {"escalated": True}, "unverified"),
    ],
)
def test_with_no_judge_only_a_small_safe_change_is_done(tmp_path, change, options, result):
    assert Case(tmp_path, GREEN, change).verify(**FAST, **options).result == result


@pytest.mark.parametrize(("verify", "calls"), [("auto", 1), ("quick", 0)])
def test_every_claim_is_reviewed_once_unless_the_task_is_quick(tmp_path, verify, calls):
    case = Case(tmp_path, GREEN, FEATURE)
    verdict = case.verify(model=Replies(PASS), verify=verify, **FAST)
    assert (verdict.result, len(case.calls)) == ("done", calls)
    assert ("lacks evidence" in verdict.reason) == bool(calls)


def test_a_command_judge_that_only_rules_on_questions_is_no_reviewer(tmp_path):
    ruling = json.dumps({"point": "approach", "verdict": "hold"})
    case = Case(tmp_path, GREEN, FEATURE)
    verdict = case.verify(model=Replies(ruling, ruling), **FAST)
    assert (verdict.result, "not reviewed" in verdict.reason) == ("done", True)
    assert case.verify(model=Replies(ruling, ruling), verify="full", **FAST).result == "unverified"


def test_a_changed_expectation_is_told_and_is_reviewed_if_there_is_a_model(tmp_path):
    case = Case(tmp_path, GREEN, {"test_calc.py": suite(zero=ZERO, sum=SUM.replace("5", "6"))})
    alone = case.verify(**FAST)
    assert alone.result == "done"
    assert "Assertions were changed in test_calc.py" in alone.reason
    assert case.verify(model=Replies(CONCERN), **FAST).result == "repair"
