from dataclasses import replace

import pytest

from surrogate.core.question import Precedent, Question
from surrogate.core.rules.precedents import MOST_SHOWN
from tests.ruling.bench import HOW, TASK, Judge, ruled
from tests.ruling.judges import case_in

HELD = Precedent(id="h1", task="other", question=HOW, answer=None, basis=None, by_user=False)
TOLD = replace(HELD, answer="A view", by_user=True)


def reworded(*options):
    return replace(HELD, question=Question(text="Query by what means?", options=options))


def test_the_judge_sees_a_bounded_number_of_the_nearest_precedents():
    others = [
        replace(HELD, id=f"d{n}", question=Question(text=f"Name number {n}?"), answer="x", basis="grant:1")
        for n in range(100)
    ]
    judge = Judge(verdict="hold")
    ruled(judge=judge, earlier=[TOLD, *others])
    shown = case_in(judge.prompts[0].variable)["earlier"]
    assert len(shown) == MOST_SHOWN
    assert (shown[0]["answer"], shown[0]["state"]) == ("A view", "answered by the user")


def test_a_users_answer_gives_a_leaning_but_no_authority():
    for judge in (None, Judge(source="h1", pick="A view")):
        ruling = ruled(judge=judge, earlier=[TOLD])
        assert (ruling.tier, ruling.leaning) == ("hold", "A view")


def test_no_inference_contradicts_the_users_answer():
    ruling = ruled(judge=Judge(pick="Raw SQL"), earlier=[TOLD])
    assert (ruling.tier, ruling.leaning) == ("hold", "A view")
    assert ruled(judge=Judge(pick="Raw SQL"), earlier=[replace(TOLD, answer="raw sql")]).tier == "infer"


def test_the_same_words_from_another_task_are_one_hold():
    assert ruled(earlier=[HELD, replace(HELD, id="h2", task="third")]).same_as == "h1"
    assert ruled(earlier=[replace(HELD, id="h0", task=TASK.id), HELD]).same_as is None
    assert ruled(earlier=[HELD], tasks=(TASK, replace(TASK, id="other", project="/blog"))).same_as is None
    assert ruled(replace(HOW, point="irreversible"), earlier=[HELD]).same_as is None


@pytest.mark.parametrize(
    ("hold", "joined"),
    [
        (reworded("a view", "Use raw SQL", "The ORM (Recommended)"), True),
        (reworded("ORM", "Raw SQL"), False),
        (reworded("No ORM", "Raw SQL", "A view"), False),
        (reworded(), False),
        (replace(reworded(*HOW.options), task=TASK.id), False),
        (replace(reworded(*HOW.options), answer="ORM"), False),
        (replace(reworded(*HOW.options), basis="catalog:irreversible"), False),
        (replace(reworded(*HOW.options), id="h2"), False),
    ],
)
def test_a_judge_joins_holds_only_where_one_answer_serves(hold, joined):
    ruling = ruled(judge=Judge(verdict="hold", same_as="h1"), earlier=[hold])
    assert ruling.same_as == ("h1" if joined else None)
