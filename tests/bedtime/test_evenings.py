"""Bedtime on a real terminal, with the real Claude Code and a scripted model."""

import os
import signal
import subprocess

import pytest

from surrogate.agents.scripted.steps import HttpError, Say, Tool, ask, bash
from tests.agents.codex.support import needs_codex, responses
from tests.bedtime.evenings import DATES, LIBRARY, confirmed, files_in, reply
from tests.morning.terminal import Terminal
from tests.support.cli import eventually, surrogate_json
from tests.support.nights import events, mandate, needs_sandbox, states, task, wait_for_rest
from tests.support.repos import commit_files, git, write_files
from tests.support.scripted import cautious_judge, scripted

CTRL_C = "\x03"


@pytest.fixture
def shop(project, home, monkeypatch):
    commit_files(project, {".gitignore": ".env\n", "test.sh": "#!/bin/sh\ntest -f README.md\n"})
    (project / "test.sh").chmod(0o755)
    commit_files(project, {".env": "DATABASE_URL=mysql://me:hunter2hunter2@localhost/shop\n"})
    write_files(home, {"preferences/mine.yaml": LIBRARY})
    monkeypatch.chdir(project)
    return project


def judge(request):
    prompt = request.prompts[0]
    if "# The task to foresee" in prompt and "<clear>" in prompt:
        return {"questions": []}
    if "# The task to foresee" in prompt and not request.results:
        return Tool("Read", {"file_path": "src/app.py"})
    return reply(prompt)


@needs_sandbox
def test_an_answer_at_bedtime_settles_the_night_and_the_next_evening_takes_one_confirmation(shop, home):
    work = [ask("How should days be written in the file?", "31/01/2031", "2031-01-31"), bash("touch csv.py")]
    with scripted({"<csv>": [*work, Say("OUTCOME: done")]}, judge=judge) as model:
        first = Terminal("start", "Add the <csv> export", "--until", "2h")
        first.after("billed by use", "")
        first.after("[y/N]", "y\n")
        first.after("Use these?", "\n")
        first.after("Keep them to these?", "\n")
        first.after("Enter to leave it:", "git push to origin\n")
        first.after("could never apply", "")
        first.after("Enter to leave it:", "1\n")
        first.after("Start the night?", "\n")
        first.after("Start the night?", "y\n")
        screen = first.end()
        night = wait_for_rest()

        assert "Would be inferred: SQL (preference:plain-sql)" in screen
        assert "no answer in advance can change that" in screen
        assert "mysql://localhost/shop" in screen and "hunter2" not in screen
        assert "got going" in screen
        assert any("print('shop')" in result for r in model.requests for result in r.results)
        name = "add-the-csv-export"
        assert confirmed()["grants"] == [
            {"about": DATES, "answer": "ISO 8601", "point": None, "tasks": [name]}
        ]
        assert states(night) == {name: "done"} and night["holds"] == []
        assert [(d["answer"], d["basis"]) for d in night["decisions"]] == [("2031-01-31", "grant:1")]
        roles = [event["call"]["role"] for event in events("model_called")]
        assert (roles.count("foresight"), roles.count("criteria")) == (1, 1)
        assert "- There is an export" in screen
        brief = model.requests_of("<csv>")[0].prompts[0]
        assert "ISO 8601" in brief and "There is an export" in brief and "left them open" in brief
        assert git(shop, "status", "--porcelain", "-uall") == "?? .surrogate/project.yaml"
        assert not list(home.glob("tasks/bedtime-*"))

        second = Terminal("start", "A <clear> goal")
        second.after("Start the night?", "n\n")
        screen = second.end()
    assert "passed before" in screen and "./test.sh" in screen and "metered" in screen
    assert "uncommitted changes now" not in screen and "Nothing was started" in screen
    assert len(list(home.glob("state/decisions-*.jsonl"))) == 1


def test_a_login_that_is_refused_comes_out_before_the_user_leaves(shop, quick):
    with scripted({"<csv>": [HttpError(401)]}):
        said = quick("start", "<csv>", "--yes", "--metered", "--no-sandbox", code=1)
        night = wait_for_rest()
    assert "no worker got going" in said and night["tasks"][0]["reason"].split()[0] in said
    assert confirmed()["tasks"][0]["copy"] == [] and "--copy .env" in said
    assert not (shop / ".surrogate").exists()


@pytest.mark.parametrize("answers", [0, 1, 3])
def test_ctrl_c_at_a_prompt_leaves_nothing_behind(shop, home, answers):
    before = files_in(home, shop)
    prompts = [("[y/N]", "y\n"), ("Use these?", "y\n"), ("Enter skips", "\n"), ("Start the night?", "")]
    with scripted(judge=judge):
        terminal = Terminal("start", "Add it", "--no-sandbox", "--no-foresight", "--no-rehearsal")
        for prompt, keys in prompts[:answers]:
            terminal.after(prompt, keys)
        terminal.after(prompts[answers][0], CTRL_C)
        assert "Aborted" in terminal.end(1)
    # A self-test that passed is remembered at once, and is no choice of the user's.
    after = {path: data for path, data in files_in(home, shop).items() if path.parent.name != "self-tests"}
    assert after == before and not (home / "bedtime.json").exists()


@pytest.mark.parametrize("key", ["\n", CTRL_C])
def test_a_slow_rehearsal_can_be_skipped_or_interrupted(shop, home, tmp_path, key):
    slow = f"echo $$ > {tmp_path}/pid; exec sleep 600"
    terminal = Terminal("start", "--mandate", mandate(task(shop, "a", "true", setup=slow)))
    terminal.after("Rehearsing", "")
    pid = int(eventually(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()))
    terminal.after("Enter skips", key)
    if key == "\n":
        terminal.after("the rehearsal was skipped", "")
        terminal.after("Start the night?", "n\n")
    terminal.end(0 if key == "\n" else 1)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
    assert not list(home.glob("tasks/*")) and not events()


def test_the_night_outlives_its_terminal_and_can_be_watched(shop, tmp_path):
    go = tmp_path / "go"
    script = (
        f"until [ -e {go} ]; do sleep 0.1; done; surrogate ask --question '[red]Which[/red] \x1b[2J one?'"
    )
    file = mandate(task(shop, "tidy", script, goal="Remove the old src/app.py"))
    terminal = Terminal("start", "--mandate", file)
    terminal.after("delete tracked files", "y\n")
    terminal.after("Start the night?", "e\n")
    terminal.after("Waiting for the first worker", "")
    os.killpg(terminal._process.pid, signal.SIGHUP)
    terminal._process.wait()
    os.close(terminal._master)
    assert (confirmed()["tasks"][0]["lift"], confirmed()["on_hold"]) == (["delete"], "explore")
    assert surrogate_json("status", "--json")["running"]

    piped = subprocess.Popen(["surrogate", "status", "--watch"], stdout=subprocess.PIPE, text=True)
    assert "running" in piped.stdout.readline()
    watching = Terminal("status", "--watch")
    watching.after("running", "")
    go.touch()
    screen = watching.end()
    assert "at rest" in screen and "Latest rulings" in screen and "[red]Which[/red]" in screen
    assert "\x1b[2J" not in screen
    assert "tidy HOLD" in piped.communicate()[0] and piped.returncode == 0


@pytest.mark.parametrize(
    ("keys", "answer", "on_hold"),
    [({}, "y", "explore"), ({}, "w", "stop"), ({"on_hold": "stop"}, "y", "stop")],
)
def test_on_a_terminal_held_tasks_are_explored_unless_the_user_declines(shop, keys, answer, on_hold):
    terminal = Terminal("start", "--mandate", mandate(task(shop, "a", "touch a"), **keys), "--no-rehearsal")
    terminal.after("Start the night?", f"{answer}\n")
    assert ("Answer w" in terminal.end()) == (not keys)
    wait_for_rest()
    assert confirmed().get("on_hold", "stop") == on_hold


def test_run_shows_the_live_view_on_a_terminal(shop):
    screen = Terminal("run", mandate(task(shop, "a", "touch a"))).end()
    assert "at rest. Until" in screen and "a  done" in screen


def test_a_failing_set_up_is_mended_on_the_spot(shop):
    write_files(shop, {".surrogate/project.yaml": "agent: {command: [touch, made]}\nsetup: [exit 3]\n"})
    terminal = Terminal("start", "Add it", "--no-sandbox")
    terminal.after("Let these count", "y\n")
    terminal.after("Change the commands", "\n")
    for keys in ("true\n", "test -f README.md\n", "\n"):
        terminal.after("Change to:", keys)
    terminal.after("Start the night?", "y\n")
    assert "there is no judge" in terminal.end()
    assert states(wait_for_rest()) == {"add-it": "done"}
    assert confirmed()["tasks"][0]["setup"] == ["true"]


@needs_codex
def test_codex_does_the_work_when_it_alone_is_logged_in(shop, quick):
    with responses({"<csv>": [bash("touch csv.py"), Say("OUTCOME: done")]}, judge=cautious_judge):
        said = quick("start", "<csv>", "--yes", "--no-sandbox")
        assert states(wait_for_rest()) == {"csv": "done"}
    assert "so Codex does the work" in said and "its model is answering" in said
