"""A learned change under the user's own edit: what carries over, what collides, and the way back."""

import pytest
from click.testing import CliRunner

from surrogate.cli.main import cli
from surrogate.core.preferences import Remembered
from tests.learning.kit import HTTP, Judge, answering, held, listed, morning, prefs, write_library
from tests.learning.test_overlay import change

NONE = "--judge=none"


@pytest.fixture
def edit(home):
    def write(prefer="Use httpx", more=""):
        fields = f"id: http, situation: Choosing an HTTP client, prefer: {prefer}, {more}"
        write_library(home, f"preferences:\n- {{{fields}}}\n")

    write()
    return write


def entry(*names):
    return tuple(listed()[0][name] for name in names)


def journal():
    return [(step["action"], step["state"]) for step in listed("history")]


@pytest.mark.parametrize("command", ["rebase", "learn"])
def test_fields_that_do_not_collide_carry_over_and_can_be_rolled_back(home, edit, command):
    change(home, "http", unless="It is a script")
    edit(more="why: 它支持异步")
    written = (home / "preferences/mine.yaml").read_bytes()
    assert entry("unless") == (None,) and "prefs rebase" in prefs("diff")
    assert "Rebased" in prefs(command, NONE)
    assert entry("unless", "why") == ("It is a script", "它支持异步")
    assert journal() == [("reword", "superseded"), ("rebase", "in force")]
    assert (home / "preferences/mine.yaml").read_bytes() == written
    assert "No learned change is parked" in prefs("rebase", NONE)
    prefs("rollback")
    prefs("learn", NONE)
    assert entry("unless", "why") == (None, "它支持异步") and journal()[0] == ("reword", "parked")


@pytest.mark.parametrize(("keep", "words"), [("mine", "Use aiohttp"), ("learned", "Use requests")])
def test_a_collision_keeps_the_users_words_until_they_choose(home, edit, keep, words):
    remembered = Remembered(question=HTTP.text, options=HTTP.options, answer="requests")
    change(home, "http", prefer="Use requests", confidence="low", remembered=remembered)
    edit("Use aiohttp")
    for _ in range(2):
        assert "yours    Use aiohttp\n    learned  Use requests" in prefs("rebase", NONE)
        assert entry("prefer", "confidence", "remembered") == ("Use aiohttp", "low", None)
    assert len(journal()) == 2
    edit("Use aiohttp", "why: Speed")
    prefs("rebase", "http", "--keep", keep, NONE)
    assert entry("prefer", "confidence", "why") == (words, "low", "Speed")
    assert bool(*entry("remembered")) == (keep == "learned")
    assert "No learned change is parked" in prefs("rebase", NONE)


def test_on_a_terminal_each_collision_is_asked_about(home, edit, monkeypatch):
    change(home, "http", prefer="Use requests", unless="Never")
    edit("Use aiohttp", "unless: Sometimes")
    monkeypatch.setattr("surrogate.morning.terminal.is_attended", lambda: True)
    assert CliRunner().invoke(cli, ["prefs", "rebase", NONE], input="m\nl\n").exit_code == 0
    assert entry("prefer", "unless") == ("Use aiohttp", "Never")


def test_the_gate_or_a_failed_judge_leaves_it_parked(home, edit):
    change(home, "http", prefer="Use requests")
    edit(more="confidence: high")
    morning(held(HTTP, "httpx"))
    assert "judge failed" in prefs("rebase", Judge().flag, code=1)
    said = prefs("rebase", Judge(ruling=answering("http", "Use requests", "requests")).flag)
    assert "would be answered wrongly" in said
    assert "· parked" in prefs("history") and "rebase" not in prefs("history")


def test_what_the_user_retired_deleted_froze_or_suspended_is_not_changed_unasked(home, edit):
    change(home, "http", unless="It is a script")
    edit(more="suspended: true")
    prefs("freeze", "http")
    assert "is frozen" in prefs("rebase", NONE)
    prefs("freeze", "http", "--off")
    prefs("rebase", NONE)
    assert entry("unless", "suspended") == ("It is a script", True)
    prefs("retire", "http")
    edit("Use aiohttp")
    assert "retired it" in prefs("rebase", NONE) and entry("prefer") == ("Use aiohttp",)
    prefs("rebase", "--keep=learned", NONE)
    assert listed() == []
    write_library(home, "preferences: []")
    assert "No learned change is parked" in prefs("rebase", NONE)
