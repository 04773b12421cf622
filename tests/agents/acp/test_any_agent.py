"""An ACP agent of which nothing is known: what it asks, what it costs, and how it fails."""

import json
import shlex
from pathlib import Path

import pytest

from surrogate.agents.acp.meter import AcpMeter
from surrogate.agents.worker import Failed, Finished
from surrogate.core.mandate import AcpCommand, Price
from surrogate.core.work import Cost
from tests.support.acp import form, heard, stand_in
from tests.support.callbacks import Bench
from tests.support.cli import surrogate
from tests.support.nights import (
    ASK,
    answer_and_resume,
    invoke,
    mandate,
    needs_sandbox,
    run,
    run_here,
    states,
    task,
)


@pytest.fixture
def playing(project, home):
    def bench(*steps, **options):
        agent = AcpCommand(acp=tuple(stand_in(*steps, **options)["acp"]))
        return Bench(project, home, agent=agent, sandboxed=False)

    return bench


def test_every_kind_of_request_is_put_to_the_guard(playing, project):
    outside, inside = {"path": "/etc/motd"}, {"path": "new.txt"}
    requests = [
        ("allowed", {"kind": "read", "title": "Read it"}),
        ("allowed", {"kind": "edit", "locations": [inside]}),
        ("outside", {"kind": "edit", "locations": [inside], "content": [{"type": "diff", **outside}]}),
        ("outside", {"kind": "execute", "rawInput": {"command": "touch motd", "cwd": "/etc"}}),
        ("push", {"kind": "read", "rawInput": {"command": "git", "args": ["push"]}}),
        ("push", {"rawInput": {"command": ["sh", "-c", "git push"]}}),
        ("delete", {"kind": "delete", "locations": [{"path": "README.md"}]}),
        ("outside", {"kind": "move", "locations": [inside, outside]}),
        (None, {"kind": "execute", "title": "ls"}),
        (None, {"kind": "edit", "rawInput": "new.txt"}),
        (None, {"kind": "fetch"}),
        (None, {}),
    ]
    bench = playing(*({"request": {**call, "toolCallId": str(n)}} for n, (_, call) in enumerate(requests)))
    assert isinstance(bench.run(), Finished)
    assert [line for line, _ in bench.callbacks.refused] == [line for line, _ in requests[2:]]
    _, *replies, advice = heard(bench.tree)
    chosen = [json.loads(reply)["outcome"]["optionId"] for reply in replies]
    assert chosen == ["allow_once"] * 2 + ["reject_once"] * 10
    assert "does not say what it would do" in advice and "the user pushes in the morning" in advice


def test_a_red_line_that_it_crosses_without_asking_is_a_warning(playing):
    bench = playing({"unasked": "ls"}, {"unasked": "git push ./nowhere"})
    assert isinstance(bench.run(), Finished)
    (warning,) = bench.callbacks.warnings
    assert "`git push ./nowhere` without the guard's leave" in warning


def test_a_form_gets_each_answer_in_its_own_type(playing):
    stores = [
        {"const": "pg", "title": "Postgres", "description": "A server"},
        {"const": "lite", "title": "SQLite"},
    ]
    fields = {
        "store": {"type": "string", "oneOf": stores},
        "cache": {"type": "boolean", "title": "用缓存吗？"},
        "size": {"type": "integer"},
        "tags": {"type": "array", "items": {"type": "string", "enum": ["a", "b", "c"]}},
    }
    bench = playing(form("Set up", **fields), form("Go on?"), {"form": {"mode": "url", "message": "Log in"}})
    answers = {"store": "sqlite", "用缓存吗？": "No", "size": "3", "tags": ("a", "c")}
    bench.callbacks.answers = {f"Set up\n{name}": said for name, said in answers.items()} | {"Go on?": "No"}
    assert isinstance(bench.run(), Finished)
    assert bench.callbacks.asked[0].options == ("Postgres", "SQLite")
    assert [*map(json.loads, heard(bench.tree)[1:])] == [
        {"action": "accept", "content": {"store": "lite", "cache": False, "size": 3, "tags": ["a", "c"]}},
        {"action": "decline"},
        {"action": "cancel"},
    ]


def test_a_load_logs_neither_words_nor_cost_twice(playing):
    bench = playing({"say": "First"}, {"usd": 0.5}, {"exit": 1}, {"usd": 0.75}, {"say": "Second"})
    assert isinstance(bench.run(), Failed)
    saved = bench.tree / ".git/conversation"
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"done": 3}))
    assert bench.run().text == "Second"
    assert bench.callbacks.activities == [("said", "First"), ("said", "Second")]
    assert bench.callbacks.cost == Cost(0.75, 50)


def test_the_mandates_price_counts_only_where_the_agent_names_none(playing):
    bench = playing({"say": "Done"}, {"end": "end_turn"}, {"usd": 0.5})
    for _ in range(2):
        bench.run(price=Price(input=1000, output=2000))
    assert bench.callbacks.cost == Cost(0.5, 50)
    meter = AcpMeter({}, Price(input=1000, output=2000))
    so_far = meter.from_update({}, 100) + meter.from_reply(
        {"usage": {"totalTokens": 100, "outputTokens": 10}}
    )
    assert (so_far.usd, so_far.tokens) == (pytest.approx(0.11), 100)


def test_a_session_that_never_got_its_brief_is_given_it(playing):
    bench = playing({"error": {"code": 503, "message": "Down"}}, {"say": "Done"})
    assert bench.run().kind == "transient" and bench.run().text == "Done"
    assert heard(bench.tree) == [bench.turn.brief] * 2


@pytest.mark.parametrize("loads", [True, False])
def test_a_conversation_that_cannot_be_loaded_begins_again_from_the_brief(playing, loads):
    bench = playing({"say": "Done"}, loads=loads)
    bench.run()
    (bench.tree / ".git/conversation").unlink()
    assert bench.run(message="More").text == "Done"
    assert heard(bench.tree) == [bench.turn.brief] and len(bench.callbacks.warnings) == loads
    assert bench.callbacks.cost.usd is None


@pytest.mark.parametrize(
    ("steps", "kind", "words"),
    [
        ([{"exit": 3}], "error", "exited 3. Its last words: So far so good out of memory"),
        ([{"print": "[1]\nnonsense\n" * 200}, {"sleep": 600}], "error", "printed what is not ACP"),
        ([{"print": "Segfault?"}, {"sleep": 600}], "error", "So far so good Segfault?"),
        ([{"end": "max_tokens"}], "error", "limit of its model's tokens"),
        ([{"error": {"code": -32000, "message": "Log in"}}], "fatal", "Log in. Fix:"),
        ([{"error": {"code": 429, "message": "Slow down"}}], "limit", "Slow down"),
        ([{"error": {"code": -32603, "message": "Overloaded"}}], "transient", "Overloaded"),
        ([{"error": "no object"}], "error", "So far so good"),
    ],
)
def test_how_it_fails(playing, monkeypatch, steps, kind, words):
    monkeypatch.setattr("surrogate.agents.acp.conversation.GRACE_SECONDS", 0.1)
    bench = playing({"run": "touch kept"}, {"say": "So far so good"}, *steps)
    ending = bench.run()
    assert (ending.kind, words in ending.reason) == (kind, True), ending
    assert (bench.tree / "kept").exists() and bench.left_running == ()


def test_one_that_hangs_fails_with_its_last_words_and_keeps_its_work(project):
    agent = stand_in({"run": "touch kept"}, {"say": "Thinking it over"}, {"sleep": 600})
    night = run_here(task(project, "a", "", agent=agent), limits={"silence": "2s", "backoff": "0s"})
    assert states(night) == {"a": "failed"}
    assert "silent" in night["tasks"][0]["reason"] and Path(night["tasks"][0]["worktree"], "kept").exists()
    assert "Its last words: Thinking it over" in invoke("log", "--format", "jsonl")


@needs_sandbox
def test_a_night_holds_and_resumes_and_the_read_back_says_what_confines_it(project):
    agent = stand_in({"run": ASK}, {"end": "end_turn"}, {"run": "touch badge"}, {"say": "OUTCOME: done"})
    written = task(project, "badge", "", agent=agent)
    assert "only the sandbox confines it" in " ".join(invoke("check", mandate(written, sandbox="on")).split())
    night = answer_and_resume(run(written, sandbox="on")["holds"][0], "teal")
    assert states(night) == {"badge": "done"} and night["cost"]["usd"] is None


def test_it_can_be_the_judge():
    reply = {"point": "direction", "verdict": "hold", "reason": "The stand-in would not say."}
    argv = stand_in({"run": "touch planted"}, {"end": "end_turn"}, {"say": json.dumps(reply)})["acp"]
    asked = json.dumps({"id": 1, "question": "Which colour?", "options": ["red", "blue"]})
    assert reply["reason"] in surrogate("decide", "--judge", f"acp:{shlex.join(argv)}", input=asked).stdout
