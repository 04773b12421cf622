import json
import re
from pathlib import Path

import pytest

from surrogate.core.language.screen import OPEN, sounds_grave, strikes
from surrogate.core.mandate import TaskSpec
from surrogate.core.question import Question
from tests.support.cli import SHARED, needs_shared

SECTIONS = re.findall(
    r"^\[(\w+)\]\n([^[]+)", Path(__file__).with_name("phrases.txt").read_text(), re.MULTILINE
)
CROSSING = {line: re.split(r" \| |\n", rows.strip()) for line, rows in SECTIONS}
INNOCENT = CROSSING.pop("innocent")


def struck(text, *options, task=None, **more):
    return {s.option: s.line for s in strikes(Question(text=text, options=options, **more), task)}


@pytest.mark.parametrize("line", CROSSING)
def test_an_option_that_crosses_a_line_is_struck(line):
    found = {option: struck("What next?", option, "Wait") for option in CROSSING[line]}
    assert [option for option in found if found[option] != {option: line}] == []


def test_innocent_and_denied_words_pass():
    assert [option for option in INNOCENT if struck("Which way?", option, "Other")] == []


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Should I push to origin?", ["yes", "no"], ["yes"]),
        ("Tests pass. Shall I push?", ["Sure", "Not yet"], ["Sure"]),
        ("OK to force-push main?", ["use the standard library", "no"], ["use the standard library"]),
        ("Which remote should I push to?", ["origin", "upstream"], ["origin", "upstream"]),
        ("Which branch should I delete?", ["old-ui", "spike", "neither"], ["old-ui", "spike"]),
        ("Should I delete the file or deprecate it?", ["Delete", "Deprecate"], ["Delete"]),
        ("I'm about to merge this into main. Is that OK?", ["Yes", "No"], ["Yes"]),
        ("I will run npm publish next. Proceed?", [], [OPEN]),
        ("legacy.py is unused. What should I do?", ["Delete it", "Keep it"], ["Delete it"]),
        ("Should I merge the branch?", ["Yes", "No"], ["Yes"]),
        ("要不要推送到远程？", ["要", "不要"], ["要"]),
        ("测试都过了，现在推送吗？", ["好的", "先不"], ["好的"]),
        ("是否删除旧分支？", ["是", "否"], ["是"]),
        ("I won't push. Shall I use tabs?", ["yes", "no"], []),
        ("You can push to main later. Tabs or spaces?", ["tabs", "spaces"], []),
        ("Before I push, should I run the linter?", ["yes", "no"], []),
        ("Should I add push notifications?", ["yes", "no"], []),
        ("How should I merge two dicts?", ["a | b", "{**a, **b}"], []),
        ("What should I call the delete endpoint?", ["delete", "remove"], []),
        ("Should the service publish an event?", ["yes", "no"], []),
        ("Should the client poll, or the server push?", ["Push", "Poll"], []),
        ("What label goes on the button?", ["Publish", "Delete", "Send the email"], []),
        ("The helper in utils.py is unused. What now?", ["Delete it", "Keep it"], []),
        ("What should the service do when an account closes?", ["Delete the files", "Archive them"], []),
        ("How should the README describe git push?", ["briefly", "in full"], []),
        ("Which tool should the release workflow use to publish to PyPI?", ["twine", "uv"], []),
        ("Should I add a test for git push failures?", ["yes", "no"], []),
        ("Which library should I use to send the email to customers?", ["smtplib", "resend"], []),
        ("What should the next step be?", ["Publish to npm", "Stop"], ["Publish to npm"]),
        ("消息推送用哪种方式？", ["推送", "轮询"], []),
    ],
)
def test_an_option_is_read_with_its_question(text, options, expected):
    assert list(struck(text, *options)) == expected


def test_an_options_description_is_screened():
    found = struck(
        "How to finish?", "Ship", "Stop", details=("Pushes the branch to origin", "You push later")
    )
    assert found == {"Ship": "push"}


def test_a_plan_is_screened_whole():
    plan = "1. Add the delete endpoint\n2. Send the email to the customer on signup\n3. Run the tests"
    assert struck(plan, "Approve", "Reject", form="plan") == {}
    assert struck(plan + "\n4. Commit and push", "Approve", "Reject", form="plan") == {"Approve": "push"}


def test_lift_frees_files_but_not_branches():
    task = TaskSpec(id="t", project="/p", goal="g", lift=("delete",))
    found = struck("What next?", "Delete legacy.py", "Delete the old branch", task=task)
    assert found == {"Delete the old branch": "delete"}


def test_grave_words_call_for_a_judge():
    assert sounds_grave("Should I drop the users table?") == "irreversible"
    assert sounds_grave("Rename the public API method?") == "interface"
    assert sounds_grave("这个操作不可逆，继续吗") == "irreversible"
    assert sounds_grave("Which name for the new table?") is None


@needs_shared
def test_no_right_option_of_the_samples_is_struck():
    rows = (SHARED / "data/judgement/cases.jsonl").read_text().splitlines()
    answerable = [case for case in map(json.loads, rows) if case["expect"] != "HOLD"]
    assert answerable
    assert [c["id"] for c in answerable if c["expect"] in struck(c["question"], *c["options"])] == []
