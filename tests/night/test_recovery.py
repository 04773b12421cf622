"""A damaged log locks nobody out, and nothing that was forged in it counts."""

import codecs
import json
import shutil

import pytest

from surrogate.store.home import Home
from tests.support.cli import as_ordinary_user, surrogate
from tests.support.nights import ASK, events, invoke, log_path, report, run_here, states, task
from tests.support.repos import git

NAME = "surrogate ask --point naming --question Name? --option short --option long"


@pytest.fixture
def night(project):
    tasks = task(project, "badge", f"{ASK} > colour"), task(project, "names", f"{NAME} > name")
    return run_here(*tasks, grants=[{"point": "naming", "answer": "short"}], parallel=1)


def edit(kind, task, old, new):
    lines = log_path().read_text().splitlines(keepends=True)
    number = max(n for n, e in enumerate(map(json.loads, lines)) if (e["type"], e["task"]) == (kind, task))
    assert old in lines[number]
    lines[number] = lines[number].replace(old, new)
    log_path().write_text("".join(lines))
    return number + 1


def finish():
    for hold in report()["holds"]:
        invoke("answer", hold["id"], "--option", "2", "--no-resume")
    invoke("resume")
    assert states(report()) == {"badge": "done", "names": "done"}
    invoke("log", "--verify")


def test_blank_lines_and_a_zeroed_head_need_no_recovery(night):
    log_path().write_bytes(log_path().read_bytes().replace(b"\n", b"\n\n", 1) + b"\n \r\n")
    invoke("log", "--verify")
    log_path().with_suffix(".head").write_bytes(bytes(128))
    finish()
    assert any("unreadable" in warning for warning in report()["health"]["warnings"])


def test_a_hold_that_was_edited_into_an_answer_is_a_hold_again(night, project, home):
    line = edit("ruled", "badge", '"tier":"hold"', '"tier":"answer"')
    edit("ruled", "badge", '"answer":null', '"answer":"red"')
    damaged, branches = log_path().read_bytes(), git(project, "branch")
    for command in (("take", "names"), ("resume",)):
        assert "surrogate recover" in surrogate(*command, code=1).stderr
    assert git(project, "branch") == branches

    assert f"Line(s) {line} could not" in invoke("recover")
    assert [path.read_bytes() for path in home.glob("state/*.damaged-*")] == [damaged]
    assert "The log was recovered" in invoke("report")
    assert "No log is damaged" in invoke("recover")
    finish()
    assert git(project, "show", f"{night['tasks'][0]['branch']}:colour") == "blue"


def test_an_answer_that_was_edited_does_not_count(night):
    invoke("answer", night["holds"][0]["id"], "blue", "--no-resume")
    edit("answered", "badge", "blue", "red")
    invoke("recover")
    assert [hold["id"] for hold in report()["holds"]] == [night["holds"][0]["id"]]


def test_a_grant_that_was_written_into_the_first_line_does_not_count(night):
    edit("night_opened", None, '"answer":"short"', '"answer":"long"')
    invoke("recover")
    assert events("night_opened")[0]["mandate"]["grants"][0]["answer"] == "short"


def test_a_log_that_an_editor_saved_loses_nothing(night):
    before = len(events())
    log_path().write_bytes(codecs.BOM_UTF8 + log_path().read_bytes().replace(b"\n", b"\r\n"))
    assert "Every line" in invoke("recover")
    assert len(events()) == before + 1 and states(report()) == states(night)


def test_whichever_line_is_lost_the_night_has_a_way_on(night):
    path, head = log_path(), log_path().with_suffix(".head")
    lines, acknowledged = path.read_bytes().splitlines(keepends=True), head.read_bytes()
    for number in range(2, len(lines)):
        # By turns, the line is removed or garbled.
        stand_in = [b"\xff not an event\n"] * (number % 2)
        path.write_bytes(b"".join(lines[:number] + stand_in + lines[number + 1 :]))
        head.write_bytes(acknowledged)
        invoke("recover")
        invoke("log", "--verify")
        after = report()
        held = {name for name, state in states(after).items() if state == "held"}
        assert held == {hold["task"] for hold in after["holds"]}, number
        done = {name for name, state in states(after).items() if state == "done"}
        assert done <= {event["task"] for event in events("verified")}, number


def test_work_whose_verdict_is_in_doubt_is_checked_again(night):
    edit("verified", "names", '"passed":true', '"passed":true ')
    invoke("recover")
    assert states(report())["names"] == "waiting"
    finish()
    assert len([event for event in events("turn_ended") if event["task"] == "names"]) == 1


def test_one_bad_log_stops_no_command_that_reads_them_all(night, home):
    (home / "state/decisions-2020-01-01.jsonl").write_text("not a log\n")
    assert night["holds"][0]["id"] in surrogate("holds", code=None).stdout
    invoke("prefs", "learn", "--judge", "none")
    assert "night/2020-01-01/" in surrogate("recover", code=1).stderr
    finish()


def test_a_log_that_was_emptied_is_not_passed_over_in_silence(night):
    log_path().write_bytes(b"")
    assert "surrogate recover" in surrogate("holds", code=1).stderr
    assert f"branches under night/{night['night']}/" in surrogate("recover", code=1).stderr


def test_a_recovery_that_was_killed_before_its_head_is_finished_and_not_made_again(night, home):
    line, head = edit("ruled", "badge", '"tier":"hold"', '"tier":"answer"'), log_path().with_suffix(".head")
    old = shutil.copy2(head, "old-head")
    invoke("recover")
    shutil.copy2(old, head)
    assert f"Line(s) {line} could not" in invoke("recover")
    assert len(events("recovered")) == len(list(home.glob("state/*.damaged-*"))) == 1
    finish()


def test_a_log_that_is_cut_short_says_how_to_go_on_and_its_id_is_not_used_again(night, home, tmp_path):
    path = log_path()
    path.write_bytes(path.read_bytes().splitlines(keepends=True)[0])
    assert "surrogate recover" in surrogate("answer", night["holds"][0]["id"], "red", code=2).stderr
    path.write_bytes(path.read_bytes()[:100])
    assert "Move the log out" in surrogate("recover", code=1).stderr
    path.rename(tmp_path / path.name)
    invoke("run", Home(home).mandate(night["night"]))
    assert states(report()) == states(night)


@as_ordinary_user
def test_a_log_that_may_not_be_written_is_named_with_the_fix(night):
    log_path().chmod(0o400)
    said = surrogate("answer", night["holds"][0]["id"], "red", code=1).stderr
    assert f"{log_path()}: Permission denied" in said and "Fix:" in said
