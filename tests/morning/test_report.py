"""What the report says of a night."""

import json
import re
from string import Formatter

import pytest

from surrogate.core.night import events as ev
from surrogate.core.question import Strike
from surrogate.core.work import Cost
from surrogate.report.render import render_report
from surrogate.report.summary import summary
from surrogate.report.trend import counts
from surrogate.report.words import PHRASES
from tests.morning.nights import Script, busy_night, spec
from tests.support.cli import surrogate


def as_json(script):
    return json.loads(render_report(script.night, "json"))


def started(*tasks, **keys):
    script = Script(*tasks, **keys)
    for task in script.night.tasks.values():
        if not task.spec.depends_on:
            script.start(task.id)
    return script


def test_json_separates_rulings_holds_blocks_and_failures():
    report = as_json(busy_night())
    assert [(d["tier"], d["basis"], d["status"]) for d in report["decisions"]] == [
        ("answer", "grant:1", "granted"),
        ("infer", "preference:stdlib-first", "to_review"),
    ]
    assert [(h["task"], h["kind"], h["waiting_tasks"]) for h in report["holds"]] == [
        ("refunds", "question", ["refunds", "refund-mail"]),
        ("release", "question", ["release"]),
        ("tidy", "diff", ["tidy"]),
    ]
    assert [(b["line"], b["command"]) for b in report["blocked"]] == [("push", "git push origin HEAD")]
    assert [(f["task"], f["state"], f["reason"]) for f in report["failures"]] == [
        ("search", "unverified", "pytest fails just as on the base; nothing new fails"),
        ("upgrade", "failed", "`npm ci` exited with 1"),
        ("upgrade", "retried", "the service was overloaded"),
    ]
    assert [report["cost"][key] for key in ("usd", "tokens", "seconds")] == [1.84, 912_000, 195 * 60]


def test_markdown_leads_with_what_needs_the_user_and_then_has_six_sections():
    lead, *sections = render_report(busy_night().night, "md").split("\n## ")
    assert "3 questions wait for you" in lead and "surrogate review" in lead and lead.count("\n") < 16
    _, tasks, decisions, holds, _, _ = sections
    assert "`night/2026-03-14/csv-export`" in tasks and "1 file, +3 -0" in tasks
    assert "inferred, to review" in decisions and "a new dependency or the standard library" in decisions
    assert "One new table" in holds and "`surrogate answer uqx-3 --option 2`" in holds


def test_chinese_has_the_skills_six_headings(home):
    busy_night().save(home)
    assert re.findall("^##? (.*)", surrogate("report", "--lang", "zh").stdout, re.MULTILINE) == [
        "替身早报 2026-03-14",
        "① 夜间健康度",
        "② 各 change 进度",
        "③ 我替你做的决策",
        "④ 等你决定的（HOLD）",
        "⑤ 试过但失败的",
        "⑥ 成本",
    ]


def test_both_languages_take_the_same_values():
    for key, pair in PHRASES.items():
        english, chinese = ({field for _, field, _, _ in Formatter().parse(t) if field} for t in pair)
        assert english == chinese, key


def test_the_page_shows_the_evidence():
    page = render_report(busy_night().night, "html")
    for shown in (
        '<span class="sign">+</span><span class="source">import csv</span>',
        "FAILED test_tax",
        "Amounts keep two decimals.",
        "git push origin HEAD",
        "surrogate take csv-export --night 2026-03-14",
        "surrogate revise search --night 2026-03-14",
        "which date format the export uses → ISO 8601",
    ):
        assert shown in page
    assert page.count('class="track"') == 7
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall(' id="(.*?)"', page))


@pytest.mark.parametrize(
    ("options", "ruling", "flags"),
    [
        (["a", "b"], {"leaning": "b"}, " --option 2"),
        (["a", "A"], {"leaning": "A"}, " --option 2"),
        (["a", "b", "c"], {"leaning": ("a", "c"), "multiple": True}, " --option 1 --option 3"),
        ([], {"leaning": "--it's $(free)\ntext"}, " --leaning"),
        (["a", "b"], {}, ""),
        (["Push", "Wait"], {"leaning": "Push", "struck": (Strike("Push", "push"),)}, ""),
    ],
)
def test_the_offered_command_takes_a_safe_leaning_or_names_no_answer(options, ruling, flags):
    script = started("a")
    hold = script.hold("a", "Which?", options, **ruling)
    assert as_json(script)["holds"][0]["answer_command"] == f"surrogate answer {hold}{flags}"


def test_a_red_line_hold_hands_over_a_command_for_the_users_own_project():
    command = as_json(busy_night())["holds"][1]["user_command"]
    assert command == "git -C '/code/my shop' push origin night/2026-03-14/release"


def test_one_question_from_two_tasks_is_one_hold_and_most_waiting_work_comes_first():
    script = started("a", "b", "c", spec("d", depends_on=("c",)))
    alone = script.hold("a", "Alone?")
    first = script.hold("b", "Shared?")
    second = script.hold("c", "Shared?", same_as=first)
    shared, other = as_json(script)["holds"]
    assert (shared["merged"], shared["waiting_tasks"]) == ([{"id": second, "task": "c"}], ["b", "c", "d"])
    assert other["id"] == alone

    report = as_json(script.rest().add(ev.Answered(id=second, answer="yes")))
    assert [hold["id"] for hold in report["answered"]] == [first, second]
    assert report["decisions"] == [] and "resume" in report["health"]["resume_command"]


@pytest.mark.parametrize("form", ["md", "html"])
def test_overturned_void_stale_and_explored_work_is_shown(form):
    script = started("a", spec("b", depends_on=("a",)), "c")
    first = script.infer("a")
    script.add(ev.Checkpointed(task="a", id=first, commit="1" * 40))
    script.infer("a", "A later question?")
    script.finish("a")
    script.start("b")
    script.finish("b")
    script.add(ev.ExplorationOpened(task="c.explore-1", hold=script.hold("c", "Fork?", ["x"], leaning="x")))
    script.add(
        ev.Overturned(id=first, answer="polars"), ev.Rewound(task="a", commit="1", side_branch="old-a")
    )
    assert [d["status"] for d in as_json(script)["decisions"]] == ["overturned", "void"]
    text = render_report(script.night, form)
    for shown in ("polars", "void", "1 task is stale", "old-a", "night/2026-03-14/c.explore-1"):
        assert shown in text
    assert "to review" not in text and "ready to take" not in text


@pytest.mark.parametrize(("times", "folded"), [(2, False), (3, True)])
def test_inferences_from_an_entry_confirmed_three_times_are_folded_away(times, folded):
    script = started("a", confirmations={"stdlib-first": times})
    script.infer("a")
    text = render_report(script.night, "md")
    assert ("pandas" not in text, "folded away" in text, "to review" not in text) == (folded,) * 3
    assert "pandas" in render_report(script.night, "html") and len(as_json(script)["decisions"]) == 1


def test_unknown_cost_is_null_and_partial_cost_says_so():
    script = started("a", spec("b", agent="codex"))
    assert (as_json(script)["cost"]["usd"], as_json(script)["cost"]["tokens"]) == (None, None)
    assert "Money: unknown" in render_report(script.night, "md")
    script.add(ev.Spent(task="a", cost=Cost(0.5, 10)))
    assert as_json(script)["cost"]["partial"] and "at least $0.50" in render_report(script.night, "md")


def test_a_log_with_no_ending_says_so_first():
    script = started("a")
    assert summary(script.night)[1].startswith("The night is still running, or it died")
    script.finish("a")
    title, body = summary(script.rest().night)
    assert title == "Night 2026-03-14: 1 of 1 task done"
    assert body.splitlines() == ["1 task is ready to take: a", "Cost: unknown. Time: 0 s."]


def test_the_trend_counts_holds_overturns_and_waiting():
    earlier = ev.NightCounts(
        night="2026-03-13", decisions=0, holds=4, overturns=0, seconds_waited={"tests": 60}
    )
    script = started("a", "b", history=(earlier,))
    inference, hold = script.infer("a"), script.hold("b", "Name?", point="naming")
    script.wait(30)
    script.add(ev.Answered(id=hold, answer="x"))
    script.wait(30)
    script.add(ev.Overturned(id=inference, answer="pandas"))
    assert counts(script.night) == ev.NightCounts(
        night=script.id, decisions=1, holds=1, overturns=1, seconds_waited={"naming": 1800}
    )
    text = render_report(script.night, "md")
    assert "| 2026-03-13 | 0 | 4 | 0 |\n| 2026-03-14 | 1 | 1 | 1 |" in text
    assert "naming 30 min, tests 1 min" in text


@pytest.mark.parametrize("form", ["md", "html"])
def test_a_long_night_is_summarised_with_inferences_first_and_the_json_is_whole(form):
    script = started("a")
    for number in range(450):
        script.rule("a", f"Question {number}?", tier="answer", answer="yes", basis="grant:1")
    script.infer("a")
    text = render_report(script.night, form)
    assert "pandas" in text and "251 more" in text and "Question 449?" not in text
    assert len(as_json(script)["decisions"]) == 451


def test_no_night_and_an_unknown_night_are_bad_input(home):
    assert "no night" in surrogate("report", code=2).stderr
    busy_night().save(home)
    assert "2026-03-14" in surrogate("report", "--night", "2020-01-01", code=2).stderr
