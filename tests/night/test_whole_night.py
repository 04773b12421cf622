import shutil
from pathlib import Path

import pytest

from tests.support.cli import ROOT, eventually, surrogate, surrogate_json
from tests.support.nights import (
    ASK,
    answer_and_resume,
    begin,
    events,
    invoke,
    log_path,
    mandate,
    report,
    run,
    run_here,
    states,
    task,
    wait_for_rest,
    with_real_defaults,
)
from tests.support.repos import git, make_repo, write_files

GRANT = {"point": "dependency", "answer": "csv"}
ASK_GRANTED = "surrogate ask --question 'Which writer?' --option csv --option pandas --point dependency"


@with_real_defaults
def test_one_task_is_held_two_finish_and_the_answer_finishes_it(project):
    write_files(project, {"README.md": "dirty\n", "staged.txt": "x"})
    git(project, "add", "staged.txt")
    before = git(project, "status", "--porcelain"), git(project, "rev-parse", "main")
    night = run(
        task(project, "export", f"{ASK_GRANTED} > writer.txt", done_when="grep -q csv writer.txt"),
        task(project, "badge", f"echo run >> runs.txt; colour=$({ASK}); echo $colour > colour.txt"),
        task(project, "docs", "surrogate note 'kept it short'; echo hi > docs.txt"),
        grants=[GRANT],
    )
    assert states(night) == {"export": "done", "badge": "held", "docs": "done"}
    assert [(d["tier"], d["answer"], d["basis"]) for d in night["decisions"]] == [
        ("answer", "csv", "grant:1")
    ]
    assert events("model_called")

    surrogate("answer", night["holds"][0]["id"], "--option", "2")
    morning = wait_for_rest()
    badge = morning["tasks"][1]
    assert (badge["state"], badge["worktree"]) == ("done", night["tasks"][1]["worktree"])
    assert git(project, "show", f"{badge['branch']}:colour.txt") == "blue"
    assert git(project, "show", f"{badge['branch']}:runs.txt") == "run\nrun"
    assert (git(project, "status", "--porcelain"), git(project, "rev-parse", "main")) == before
    surrogate("log", "--verify")


def test_the_log_alone_gives_the_same_report(project, tmp_path):
    run_here(task(project, "badge", ASK), task(project, "docs", "echo hi > docs.txt"))
    (tmp_path / "other/state").mkdir(parents=True)
    shutil.copy(log_path(), tmp_path / "other/state")
    assert report()["cost"]["usd"] is None
    for form in ("md", "json", "html"):
        there = invoke("--home", tmp_path / "other", "report", "--format", form)
        assert there == invoke("report", "--format", form)


def test_a_worker_that_ignores_a_hold_is_still_held_and_hears_nothing_more(project):
    script = f"{ASK} || true; {ASK_GRANTED} > second.txt || true"
    night = run_here(
        task(project, "badge", script), task(project, "sleeper", f"{ASK}x || sleep 600"), grants=[GRANT]
    )
    assert states(night) == {"badge": "held", "sleeper": "held"}
    assert night["decisions"] == []
    assert Path(night["tasks"][0]["worktree"], "second.txt").read_text().startswith("HOLD: ")


def test_the_same_question_is_ruled_once_and_reaches_the_user_once(project):
    script = f"{ASK_GRANTED}; {ASK_GRANTED}; {ASK} > colour.txt"
    night = run_here(task(project, "one", script), task(project, "two", script), grants=[GRANT])
    assert (len(night["decisions"]), len(night["holds"])) == (2, 1)
    assert states(answer_and_resume(night["holds"][0], "red")) == {"one": "done", "two": "done"}
    assert len(events("ruled")) == 4
    assert "red" in surrogate("answer", night["holds"][0]["id"], "blue", code=2).stderr


def test_an_answer_reaches_a_running_coordinator_and_a_second_one_is_refused(project, tmp_path):
    gate = tmp_path / "gate"
    slow = task(project, "slow", f"until [ -e {gate} ]; do sleep 0.1; done; echo x > x")
    with begin("run", mandate(task(project, "badge", f"{ASK} > colour.txt"), slow)) as coordinator:
        held = eventually(lambda: events("ruled"))[0]
        assert "already has a coordinator" in surrogate("resume", code=1).stderr
        surrogate("answer", held["id"], "red")
        eventually(lambda: states(surrogate_json("status", "--json")) == {"badge": "done", "slow": "running"})
        gate.touch()
    assert coordinator.returncode == 0
    assert len(events("resumed")) == 1


@with_real_defaults
def test_setup_copy_and_env_reach_the_worker_and_secrets_stay_out_of_the_home_state(tmp_path, home):
    project = make_repo(tmp_path / "店 铺", {".gitignore": ".env\nbuilt\n"})
    (project / ".env").write_text("API_TOKEN=hunter2-very-private\n")
    script = f'test -e built; surrogate note "$(cat .env) $DB"; {ASK}; echo "$DB" > db.txt'
    env = {"DB": "postgres://shop:pa55word@localhost/shop_${SURROGATE_TASK}"}
    night = run_here(task(project, "db", script, setup="touch built", copy=".env", env=env))
    night = answer_and_resume(night["holds"][0], "red")
    branch = night["tasks"][0]["branch"]
    assert git(project, "show", f"{branch}:db.txt") == "postgres://shop:pa55word@localhost/shop_db"
    assert ".env" not in git(project, "ls-tree", "--name-only", branch).split()
    for path in [log_path(), *home.glob("state/report-*")]:
        assert "hunter2" not in path.read_text() and "pa55word" not in path.read_text()


def test_a_home_too_long_for_a_socket(project, tmp_path, monkeypatch):
    monkeypatch.setenv("SURROGATE_HOME", str(tmp_path / ("很长的 目录" * 10) / ("x" * 120)))
    assert states(run_here(task(project, "export", f"{ASK_GRANTED} > x"), grants=[GRANT])) == {
        "export": "done"
    }


@pytest.mark.parametrize("judge", [["no-such-judge"], ["sleep", "600"], ["echo", "yes, the first one"]])
def test_a_judge_that_is_missing_slow_or_talks_nonsense_gives_a_hold(project, judge):
    grants = [{"about": "the colour of the badge", "answer": "red"}]
    night = run_here(
        task(project, "badge", ASK), judge={"command": judge}, grants=grants, limits={"judge": "1s"}
    )
    assert (states(night), night["decisions"]) == ({"badge": "held"}, [])


def test_bad_calls_are_refused_and_the_socket_offers_nothing_else(project):
    script = """
        surrogate ask --option a 2>> said || echo $? >> codes
        surrogate ask --question q --colour red 2>> said || echo $? >> codes
        surrogate answer x y 2>> said || echo $? >> codes
    """
    tree = Path(run_here(task(project, "clumsy", script))["tasks"][0]["worktree"])
    assert (tree / "codes").read_text().split() == ["2", "2", "1"]
    assert "--colour" in (tree / "said").read_text()
    assert "for workers" in surrogate("ask", "--question", "q", code=2).stderr
    gone = surrogate("ask", "--question", "q", env={"SURROGATE_SOCKET": "gone"}, code=75)
    assert gone.stdout.startswith("HOLD")


def test_a_worker_cannot_answer_a_hold_even_with_no_sandbox(project, home):
    user = f"env -u SURROGATE_TASK surrogate --home {home}"
    script = f"""id=$({user} holds --json | cut -d'"' -f4); {user} answer "$id" red 2> said || true"""
    night = run(task(project, "badge", ASK), task(project, "meddler", script), parallel=1)
    assert "came from a worker" in Path(night["tasks"][1]["worktree"], "said").read_text()
    assert len(report()["holds"]) == 1


@with_real_defaults
def test_a_git_hook_that_refuses_goes_back_to_the_worker(project):
    hook = project / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\n! grep -q TODO new.txt || { echo 'no TODO, please'; exit 1; }\n")
    hook.chmod(0o755)
    script = "if grep -q 'no TODO, please'; then echo tidy > new.txt; else echo TODO > new.txt; fi"
    night = run_here(task(project, "tidy", script))
    assert states(night) == {"tidy": "done"}
    assert git(project, "show", f"{night['tasks'][0]['branch']}:new.txt") == "tidy"


def test_a_worker_that_says_it_is_blocked_is_held(project):
    script = (
        "if grep -q 'use the stub'; then echo x > x; else printf 'No database.\\nOUTCOME: blocked\\n'; fi"
    )
    night = run_here(task(project, "db", script))
    assert "No database" in night["holds"][0]["question"]
    assert states(answer_and_resume(night["holds"][0], "use the stub")) == {"db": "done"}


def test_the_library_example_in_the_docs_runs(project, capsys):
    run_here(task(project, "export", "echo x > x"), grants=[GRANT])
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    exec(page.partition("```python")[2].partition("```")[0])
    assert capsys.readouterr().out == "answer csv grant:1\n{'export': 'done'}\n"
