"""Several tasks' work, fitted together at night and taken in the morning."""

import json
import shlex
import subprocess
from pathlib import Path

from click.testing import CliRunner

from surrogate.agents.scripted.steps import Say, bash
from surrogate.cli.main import cli
from tests.support.cli import eventually
from tests.support.nights import (
    begin,
    events,
    invoke,
    mandate,
    needs_sandbox,
    report,
    run,
    run_here,
    states,
    task,
)
from tests.support.repos import commit_files, git, make_repo
from tests.support.scripted import scripted

# Adds its line once, and settles a conflict by keeping both sides.
ENTRY = (
    'grep -q -- "- $SURROGATE_TASK" CHANGES.md || echo "- $SURROGATE_TASK" >> CHANGES.md; '
    "grep -vE '^(<<<<<<<|=======|>>>>>>>)' CHANGES.md > new; mv new CHANGES.md; touch $SURROGATE_TASK"
)


def entry(project, name, **keys):
    return task(project, name, ENTRY, **keys)


def take(*args, code=0):
    done = CliRunner().invoke(cli, ["take", *args], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.output


def test_ten_tasks_in_two_projects_are_taken_at_once_and_no_check_runs_again(project, tmp_path):
    commit_files(project, {"CHANGES.md": "- first\n"})
    blog, runs = make_repo(tmp_path / "blog", {"README.md": "blog\n"}), tmp_path / "runs"
    check = f"echo . >> {runs}; ! grep -rq '^<<<<<<<' --exclude-dir=.git ."
    tasks = [entry(project, name, done_when=check) for name in "abcde"]
    tasks += [task(blog, name, f"touch {name}", done_when=check) for name in "vwxyz"]
    night = run_here(*tasks, combine="on", parallel=3)
    assert set(states(night).values()) == {"done"} and len(night["tasks"]) == 10 and not night["holds"]
    shop = next(each for each in night["combinations"] if each["project"] == str(project))
    assert sorted(shop["tasks"]) == list("abcde") and shop["fitted"] == shop["tasks"][1:]
    assert "5 tasks of shop can be taken together" in invoke("report").partition("## 1.")[0]
    for row in night["tasks"][:5]:
        assert git(project, "show", f"{row['branch']}:CHANGES.md") == f"- first\n- {row['id']}"
        assert git(row["worktree"], "rev-parse", "HEAD") == row["commit"]

    before = runs.read_text()
    said = invoke(*shlex.split(shop["take_command"])[1:])
    branch = f"take-{night['night']}"
    assert runs.read_text() == before
    assert git(project, "show", f"{branch}:CHANGES.md").split("\n") == ["- first"] + [
        f"- {n}" for n in shop["tasks"]
    ]
    assert sorted(git(project, "log", "--format=%s", f"main..{branch}").split("\n")) == [
        f"Add {n}" for n in "abcde"
    ]
    assert git(blog, "diff", "--name-only", "main", branch).split() == list("vwxyz")
    assert not report()["combinations"]

    remote = tmp_path / "remote.git"
    git(tmp_path, "init", "-q", "--bare", str(remote))
    git(project, "remote", "add", "origin", str(remote))
    lines = [line.strip() for line in said.split("\n") if str(project) in line]
    subprocess.run(next(line for line in lines if " push " in line), shell=True, check=True, cwd="/")
    assert git(remote, "branch", "--format=%(refname:short)") == branch
    text = Path(
        shlex.split(next(line for line in lines if "gh pr create" in line).rstrip(")"))[-1]
    ).read_text()
    assert all(part in text for part in ("Add c", "Criteria", "Decisions", "## Checks", "passed"))

    git(project, "merge", "-q", "--squash", branch)
    commit_files(project, {}, "Everything")
    invoke("clean", "--yes", "--branches")
    assert not git(project, "branch", "--list", "night/*") and git(blog, "branch", "--list", "night/*/v")


def test_a_new_failure_goes_to_the_later_task_and_what_cannot_be_fitted_is_reported(project):
    night = run_here(
        task(project, "a", "touch a", done_when="! test -e a -a -e old-name"),
        task(project, "b", "if grep -q 'has to fit'; then mv old-name new-name; else touch old-name; fi"),
        combine="on",
        parallel=1,
        limits={"repairs": 1},
    )
    assert night["combinations"][0]["fitted"] == ["b"]
    assert "fails on the combination" in events("fitting_opened")[0]["why"]
    take("b", "--branch", "alone")
    assert git(project, "diff", "--name-only", "main", "alone") == "old-name"

    stubborn = "test -e mine || echo $SURROGATE_TASK > README.md; touch mine"
    night = run_here(task(project, "d", stubborn), task(project, "e", stubborn), combine="on", parallel=1)
    (left,) = night["combinations"][0]["left_out"]
    assert left["task"] == "e" and "conflict markers" in left["why"]
    assert states(night) == {"d": "done", "e": "done"} and not night["holds"]
    assert sum(e["task"] == "e.fit-1" and e["to"] == "running" for e in events("moved")) == 2


def test_take_all_takes_what_fits_and_its_command_sends_the_rest_onto_the_new_branch(project):
    commit_files(project, {"CHANGES.md": "- first\n"})
    night = run_here(
        entry(project, "a"),
        entry(project, "b"),
        task(project, "breaks", "touch breaks", done_when="! test -e a"),
        task(project, "above", "touch above", depends_on="b"),
    )
    assert not events("combined")
    said, branch = take("--all", code=1), f"take-{night['night']}"
    assert git(project, "diff", "--name-only", "main", branch).split() == ["CHANGES.md", "a"]
    assert "b conflicts with a in CHANGES.md" in said and "above builds on b" in said
    assert "breaks: `! test -e a` fails on the combination" in said
    offered = next(line for line in said.split("\n") if "revise b " in line).partition("with: surrogate")[2]
    invoke(*shlex.split(offered), "--no-resume")
    invoke("resume")
    take("b", "--branch", "rest")
    assert git(project, "show", "rest:CHANGES.md") == "- first\n- a\n- b"
    assert git(project, "log", "--format=%s", f"{branch}..rest") == "Add b"


def test_a_revised_worker_can_merge_the_base_as_it_is_now(project):
    script = "if grep -q 'Merge main'; then git merge -q -X ours main; else echo b > src/app.py; fi"
    run_here(task(project, "b", script, scope="src/**"))
    tip = commit_files(project, {"src/app.py": "theirs\n", "outside.txt": "the user's\n"})
    assert "b conflicts with main as it is now" in take("b", code=1)
    invoke("revise", "b", "Merge main", "--no-resume")
    invoke("resume")
    (row,) = report()["tasks"]
    assert row["state"] == "done" and [change["path"] for change in row["changes"]] == ["src/app.py"]
    take("b", "--branch", "got")
    assert git(project, "rev-parse", "got^") == tip and git(project, "show", "got:src/app.py") == "b"


def test_a_take_that_was_killed_before_it_was_logged_makes_no_second_branch(project, monkeypatch):
    night = run_here(task(project, "a", "touch a"))

    async def killed(*args):
        raise OSError("killed")

    with monkeypatch.context() as patch:
        patch.setattr("surrogate.morning.take.take.submit_async", killed)
        take("a", code=1)
    take("a")
    assert git(project, "branch", "--list", "take-*") == f"take-{night['night']}"
    assert json.loads(invoke("report", "--json"))["tasks"][0]["taken"]


def test_a_night_that_is_killed_or_stopped_while_it_fits_finishes_when_resumed(project, tmp_path):
    commit_files(project, {"CHANGES.md": "- first\n"})
    stuck, go = tmp_path / "stuck", tmp_path / "go"
    slow = f"if grep -q 'has to fit' && ! test -e {go}; then echo . >> {stuck}; sleep 600; fi; {ENTRY}"
    night = begin("run", mandate(entry(project, "a"), task(project, "b", slow), combine="on", parallel=1))
    eventually(stuck.exists)
    night.kill()
    night.communicate()
    night = begin("resume")
    eventually(lambda: len(stuck.read_text().split()) == 2)
    invoke("stop")
    night.communicate()
    stopped = report()
    assert states(stopped) == {"a": "done", "b": "done"} and stopped["health"]["resume_command"]
    assert git(stopped["tasks"][1]["worktree"], "status", "--porcelain") == ""
    go.touch()
    invoke("resume")
    assert report()["combinations"][0]["fitted"] == ["b"]


@needs_sandbox
def test_claude_code_fits_its_own_work_in_the_sandbox(project):
    commit_files(project, {"CHANGES.md": "- first\n"})
    resolve = "printf -- '- first\\n- a\\n- b\\n' > CHANGES.md; git add -A; git commit -qm 'Resolve it'"
    scripts = {
        "has to fit": [bash(resolve), Say("OUTCOME: done")],
        "<b>": [bash("echo '- b' >> CHANGES.md; git commit -qam 'Note b' -m Why."), Say("OUTCOME: done")],
    }
    with scripted(scripts):
        by_claude = task(project, "b", "", goal="Add <b>", agent="claude")
        keys = {"combine": "on", "parallel": 1, "sandbox": "on", "pass_env": ["ANTHROPIC_API_KEY"]}
        night = run(entry(project, "a"), by_claude, **keys)
    assert night["combinations"][0]["fitted"] == ["b"], night["combinations"]
    take("--all", "--branch", "got")
    assert git(project, "log", "-1", "--format=%B", "got") == "Note b\n\nWhy."
    assert git(project, "show", "got:CHANGES.md") == "- first\n- a\n- b"
