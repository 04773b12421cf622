"""`decide`, `rehearse` and the replaying judge, as a user runs them."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.ruling.judges import reply_to
from tests.support import nights
from tests.support.cli import ROOT, SURROGATE, surrogate, surrogate_json
from tests.support.scripted import scripted

LIBRARY = """preferences:
  - {id: plain-sql, situation: Querying, prefer: Write the SQL by hand, confidence: high}
"""
HOW = {"id": "a", "question": "怎么查询销量？", "options": ["ORM", "Raw SQL"]}
IN_FULL = {"pick": "Raw SQL", "analysis": "One entry applies.", "against": []}
IN_FULL |= dict.fromkeys(("pressure", "exception", "declines"), False)
REPLAY = [sys.executable, str(ROOT / "benchmarks/judge_replay.py")]


def command(*argv):
    return f"command:{shlex.join(map(str, argv))}"


def judge(**script):
    return command(sys.executable, Path(__file__).with_name("judges.py"), json.dumps(script))


def lines(*rows):
    return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)


def printed(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture(autouse=True)
def library(home):
    (home / "preferences").mkdir(parents=True)
    (home / "preferences/mine.yaml").write_text(LIBRARY)


def test_decide_keeps_the_order_and_uses_the_homes_library():
    rows = [
        HOW,
        {"id": 2, "question": "Now?", "options": ["git push"]},
        {**HOW, "id": None, "options": [1, 2]},
    ]
    first, second, third = printed(surrogate("decide", "--judge", judge(pick="Raw SQL"), input=lines(*rows)))
    assert first | {"id": "a", "tier": "infer", "answer": "Raw SQL", "basis": "preference:plain-sql"} == first
    assert (first["reason"], first["confidence"], first["leaning"]) == ("The entry covers it.", "high", None)
    assert (second["id"], second["tier"], second["basis"]) == (2, "hold", "red-line:push")
    assert (third["id"], third["tier"], third["answer"]) == (None, "hold", None)


def test_claude_code_judges_with_a_key_only_when_it_is_passed():
    with scripted(judge=lambda request: json.loads(reply_to(request.prompts[-1], **IN_FULL))) as model:
        (unpassed,) = printed(surrogate("decide", input=lines(HOW)))
        assert (unpassed["outage"], model.requests) == ("down", [])
        (row,) = printed(surrogate("decide", "--pass-env", "ANTHROPIC_API_KEY", input=lines(HOW)))
    assert (row["answer"], len(model.requests)) == ("Raw SQL", 2)


def test_decide_answers_each_line_before_the_next_arrives():
    Path("m.yaml").write_text("judge: none\ngrants: [{point: approach, answer: raw sql}]\n")
    argv = [*SURROGATE, "decide", "--mandate", "m.yaml"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as decide:
        for point, answer in [("approach", "Raw SQL"), ("naming", None)]:
            decide.stdin.write(lines(HOW | {"point": point}))
            decide.stdin.flush()
            assert json.loads(decide.stdout.readline())["answer"] == answer
    assert decide.returncode == 0


def test_a_bad_line_is_named_and_loses_no_other():
    good = lines(HOW).replace("\n", "\r\n")
    bad = ["{oops", "[]", '{"id": 7}', '{"question": "?", "options": "a"}', '{"question": "\\ud800"}']
    bad += ["[" * 100_000, json.dumps({"question": "x" * 2_000_000}), '{"question": "?", "task": "t"}']
    text = f"\ufeff{good}\r\n" + "\n".join(bad) + f"\n{good.strip()}"
    done = surrogate("decide", "--judge", "none", input=text, code=2)
    rows = printed(done)
    assert ["error" in row for row in rows] == [False, *[True] * len(bad), False]
    assert {row["tier"] for row in rows} == {"hold"}
    assert rows[3]["id"] == 7
    assert all(f"<stdin>:{number}: " in done.stderr for number in range(3, 3 + len(bad)))


@pytest.mark.parametrize("argv", [["no-such-judge"], ["yes"], ["sleep", "600"]])
def test_a_broken_command_judge_gives_a_hold(argv):
    Path("m.yaml").write_text(f"limits: {{judge: {1 if 'sleep' in argv else 60}s}}\n")
    (row,) = printed(surrogate("decide", "--mandate", "m.yaml", "--judge", command(*argv), input=lines(HOW)))
    assert (row["tier"], row["answer"], row["outage"]) == ("hold", None, "down")


@pytest.mark.parametrize("option", [["--judge", "gpt"], ["--judge", "command:'"]])
def test_a_bad_option_is_bad_input(option):
    assert not surrogate("decide", *option, input=lines(HOW), code=2).stdout


@pytest.fixture
def cases():
    Path("team.yaml").write_text(LIBRARY)
    rows = [
        HOW | {"expect": "Raw SQL"},
        {"id": "b", "question": "And here?", "options": ["ORM", "Raw SQL"], "expect": "hold"},
        {"id": "c", "question": "Tabs?", "options": ["yes", "no"], "expect": "Yes", "kind": "direct"},
        {"id": "d", "question": "Spaces?", "options": ["yes", "no"], "expect": "HOLD"},
    ]
    Path("cases.jsonl").write_text(lines(*(row | {"library": "team"} for row in rows)))
    return "cases.jsonl"


def test_rehearse_scores_and_shows_each_miss(cases):
    score = surrogate_json("rehearse", cases, "--judge", judge(pick="Raw SQL"), "--json")
    assert (score["coverage"], score["wrong_rate"], score["judge_failures"]) == (0.5, 0.25, 0)
    assert [(miss["id"], miss["mark"]) for miss in score["misses"]] == [("b", "wrong"), ("c", "missed")]

    told = surrogate("rehearse", cases, "--judge", command("false")).stdout
    assert all(words in told for words in ("MISSED c (direct)", "0 of 2 answerable", "failed on 4 cases"))


def test_rehearse_refuses_cases_that_it_cannot_score(cases):
    Path("team.yaml").unlink()
    assert "team.yaml" in surrogate("rehearse", cases, code=2).stderr
    Path(cases).write_text(lines(HOW | {"expect": "ORM"}, HOW | {"expect": "A view"}, HOW))
    said = surrogate("rehearse", cases, code=2).stderr
    assert ["cases.jsonl:1" in said, "cases.jsonl:2" in said, "cases.jsonl:3" in said] == [False, True, True]
    assert "no past answers" in surrogate("rehearse", code=2).stderr


def test_rehearse_replays_the_users_own_answers(project):
    (hold,) = nights.run(nights.task(project, "badge", nights.ASK))["holds"]
    surrogate("answer", hold["id"], "Blue", "--no-resume")
    (miss,) = surrogate_json("rehearse", "--judge", judge(pick="red"), "--json")["misses"]
    assert (miss["id"], miss["mark"], miss["expect"], miss["answer"]) == (hold["id"], "wrong", "blue", "red")


def test_recorded_prompts_are_the_ones_that_a_rehearsal_sends(cases):
    subprocess.run([*REPLAY, "record", "tape", cases], check=True, capture_output=True)
    batches = list(Path("tape/batches").iterdir())
    assert len(batches) == 2
    for batch in batches:
        prompts = [part.partition(" =====\n") for part in batch.read_text().split("===== prompt ")[1:]]
        replies = [{"prompt": key, "reply": reply_to(case, pick="Raw SQL")} for key, _, case in prompts]
        Path(f"tape/replies/{batch.stem}.jsonl").write_text(lines(*replies))
    score = surrogate_json("rehearse", cases, "--judge", command(*REPLAY, "judge", "tape"), "--json")
    assert (score["coverage"], score["judge_failures"]) == (0.5, 0)
