import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from surrogate.cli.main import cli
from tests.support.cli import needs
from tests.support.nights import ASK, events, mandate, states, task, with_real_defaults
from tests.support.repos import commit_files, git


def surrogate(*args, code=0):
    """In this process, since starting Python anew for each command would double the time."""
    result = CliRunner().invoke(cli, [str(arg) for arg in args], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def run(*tasks, **keys):
    surrogate("run", mandate(*tasks, **keys))
    return json.loads(surrogate("report", "--format", "json").stdout)


def answer_and_resume(hold, answer):
    surrogate("answer", hold["id"], answer, "--no-resume")
    surrogate("resume")


def everything_in(repo):
    return {path: path.read_bytes() for path in repo.rglob("*") if path.is_file()}


def line_task(project, name, line, **keys):
    script = f"sed '{line}s/.*/{name}/' list.txt > new; mv new list.txt"
    return task(project, name, script, **{"done_when": f"grep -q {name} list.txt"} | keys)


def test_eight_tasks_go_to_one_tested_branch_and_a_conflict_changes_nothing(project):
    commit_files(project, {"list.txt": "".join(f"{number}\n" for number in range(40))})
    eight = [line_task(project, f"t{number}", 1 + 4 * number) for number in range(8)]
    night = run(*eight, line_task(project, "rival", 9), parallel=4)
    assert set(states(night).values()) == {"done"}
    tip = commit_files(project, {"later.txt": "the base moved on\n"})
    (project / "README.md").write_text("staged\n")
    git(project, "add", "README.md")
    (project / "README.md").write_text("unstaged\n")
    before = everything_in(project)

    refused = surrogate("take", *states(night), code=1)
    assert "rival conflicts with t2 in list.txt" in refused.stderr
    assert everything_in(project) == before
    assert not events("taken")

    said = surrogate("take", *(spec["id"] for spec in eight), "--branch", "morning").stdout
    assert all(f"`grep -q t{number} list.txt` passed" in said for number in range(8))
    assert git(project, "log", "--reverse", "--format=%s", f"{tip}..morning").split("\n") == [
        s["goal"] for s in eight
    ]
    assert git(project, "show", "morning:list.txt").count("t") == 8
    assert before.items() <= everything_in(project).items()
    assert [event["task"] for event in events("taken")] == [spec["id"] for spec in eight]

    git(project, "update-ref", "refs/heads/main", "morning")
    assert "t0 is in main already" in surrogate("take", "t0").stdout
    assert "rival conflicts with main as it is now" in surrogate("take", "rival", code=1).stderr


@with_real_defaults
def test_upstreams_come_first_and_what_is_not_finished_is_refused(project):
    night = run(
        task(
            project,
            "top",
            "echo t > t; git add t; git commit -qm 'First half'; cat low >> t",
            depends_on="low",
            done_when=[],
        ),
        task(project, "low", "echo l > low"),
        task(project, "stuck", f"echo s > s; {ASK}"),
    )
    assert states(night) == {"top": "unverified", "low": "done", "stuck": "held"}
    refused = surrogate("take", "stuck", "tpo", code=2).stderr
    assert "stuck is held" in refused
    assert "use top" in refused
    assert "in use" in surrogate("take", "top", "--branch", "main", code=2).stderr
    assert "cannot name" in surrogate("take", "top", "--branch", "a..b", code=2).stderr

    said = surrogate("take", "top").stdout
    assert "low comes too" in said
    assert "top is unverified" in said
    log = git(project, "log", "--format=%s", f"main..take-{night['night']}")
    assert log.split("\n") == ["Add top", "First half", "Add low"]

    surrogate("revise", "low", "Again", "--no-resume")
    assert "top is stale" in surrogate("take", "top", code=2).stderr


def test_a_combination_that_fails_makes_no_branch_unless_the_user_insists(project):
    check = "! test -e a -a -e b"
    run(task(project, "a", "touch a", done_when=check), task(project, "b", "touch b", done_when=check))
    before = everything_in(project)
    assert "fails on the combination" in surrogate("take", "a", "b", "--branch", "both", code=1).stdout
    assert everything_in(project) == before
    surrogate("take", "a", "b", "--branch", "both", "--anyway")
    assert git(project, "diff", "--name-only", "main", "both").split() == ["a", "b"]


def test_a_file_that_the_user_refused_stays_out_of_the_branch_s_history(project):
    night = run(task(project, "stray", "echo a > src/a; echo b > outside", scope="src/**"))
    assert [hold["kind"] for hold in night["holds"]] == ["diff"]
    answer_and_resume(night["holds"][0], "revert")
    surrogate("take", "stray", "--branch", "morning")
    assert git(project, "log", "--format=%s", "--name-only", "main..morning") == "Add stray\n\nsrc/a"


def test_a_conflict_that_a_later_task_settled_is_taken_settled(project):
    night = run(
        task(project, "left", "echo left > README.md"),
        task(project, "right", "echo right > README.md"),
        task(project, "joint", "echo both > README.md", depends_on=["left", "right"]),
    )
    answer_and_resume(night["holds"][0], "accept")
    surrogate("take", "joint", "--branch", "morning")
    assert git(project, "show", "morning:README.md") == "both"


@needs(shutil.which("ssh-keygen"), "ssh-keygen")
def test_commits_are_the_user_s_and_signed_as_their_git_is_set(project, tmp_path):
    key = tmp_path / "key"
    settings = {
        "commit.gpgsign": "true",
        "gpg.format": "ssh",
        "user.signingkey": str(key),
        "user.name": "Lin",
    }
    for name, value in settings.items():
        git(project, "config", name, value)
    run(task(project, "a", "touch a; git add a; git commit -qm A --author 'Bot <bot@example.invalid>'"))
    assert "no branch was made" in surrogate("take", "a", "--branch", "signed", code=1).stderr
    assert not git(project, "branch", "--list", "signed")

    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    (tmp_path / "signers").write_text(f"test@example.invalid {key.with_suffix('.pub').read_text()}")
    git(project, "config", "gpg.ssh.allowedSignersFile", str(tmp_path / "signers"))
    surrogate("take", "a", "--branch", "signed")
    assert git(project, "log", "-1", "--format=%G? %an %cn", "signed") == "G Lin Lin"


def test_clean_removes_only_what_is_safely_elsewhere(project, home):
    gone, kept = ["taken", "merged", "squashed", "picked"], ["untouched", "dirty", "stashed", "dropped"]
    night = run(
        *(task(project, name, f"echo {name} > {name}", done_when=[]) for name in gone + kept),
        task(project, "empty", "true"),
        task(project, "held", ASK),
        parallel=4,
    )
    branch = {row["id"]: row["branch"] for row in night["tasks"]}
    tree = {row["id"]: Path(row["worktree"]) for row in night["tasks"]}
    surrogate("take", "taken", "dirty", "stashed", "--branch", "mine")
    surrogate("take", "dropped", "--branch", "regretted")
    git(project, "branch", "-D", "regretted")
    git(project, "merge", "-q", branch["merged"])
    git(project, "merge", "-q", "--squash", branch["squashed"])
    commit_files(project, {"with-it": "more\n"}, "Squash")
    git(project, "cherry-pick", branch["picked"])
    commit_files(project, {"picked": "edited since\n"})
    git(project, "update-ref", f"refs/remotes/origin/{branch['untouched']}", branch["untouched"])
    for name in ("dirty", "stashed"):
        (tree[name] / "morning.txt").write_text("mine")
    git(tree["stashed"], "stash", "-u")

    assert "--yes" in surrogate("clean", code=2).stderr
    assert all(path.exists() for path in tree.values())

    surrogate("clean", "--yes")
    assert {name for name, path in tree.items() if path.exists()} == {*kept, "held"}
    assert set(os.listdir(home / "tasks" / night["night"])) == {*kept, "held"}
    assert {event["task"] for event in events("cleaned")} == {*gone, "empty"}
    assert "Nothing to remove" in surrogate("clean").stdout
    surrogate("take", "taken", "--branch", "still-possible")


@pytest.mark.parametrize("args", [(), ("a", "--all")])
def test_take_needs_tasks_or_all(args):
    assert "--all" in surrogate("take", *args, code=2).stderr
