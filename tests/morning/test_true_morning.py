"""What the morning is given: commits that are fit to push, whole counts, and commands that work."""

import os
import shlex
import subprocess
from pathlib import Path

from tests.morning.test_combining import take
from tests.support.cli import surrogate
from tests.support.nights import ASK, invoke, report, run_here, states, task
from tests.support.repos import commit_files, git


def test_litter_stays_out_even_if_the_worker_commits_it_and_can_be_added_on_purpose(project):
    (project / "model.bin").write_bytes(os.urandom(10_000_001))
    commit_files(project, {})
    litter = (
        "echo x > out; mv model.bin moved.bin; printf 'ELF\\0' > 'core.42'; mkdir __pycache__; "
        "touch __pycache__/a.pyc; echo API_TOKEN=made-up-0123456789 | tee .env > .env.example; "
        "echo text > core; echo DEBUG=1 > dev.env; truncate -s 11000000 'big [1].csv'"
    )
    key = (
        "if grep -q 'git add -f'; then git add -f t.pem; else echo '-----BEGIN PRIVATE KEY-----' > t.pem; fi"
    )
    night = run_here(
        task(project, "left", litter),
        task(
            project,
            "swept",
            "echo API_TOKEN=made-up-0123456789 > .env; touch a; git add -A; git commit -qm A",
        ),
        task(project, "needed", key, done_when="test -f t.pem"),
    )
    assert not night["failures"] or {f["state"] for f in night["failures"]} == {"retried"}, night["failures"]
    left, swept, needed = night["tasks"]
    assert {each["path"] for each in left["left_out"]} == {"core.42", "__pycache__", ".env", "big [1].csv"}
    assert {each["path"] for each in left["changes"]} == {
        "out",
        "moved.bin",
        ".env.example",
        "core",
        "dev.env",
    }
    assert git(project, "log", "--format=", "--name-only", f"main..{swept['branch']}") == "a"
    assert Path(swept["worktree"], ".env").exists()
    assert needed["left_out"] == [] and needed["changes"][0]["path"] == "t.pem"
    assert "5 files were left out" in invoke("report").partition("## 1.")[0]


def test_history_has_whole_messages_with_a_body_that_pass_the_user_s_hook(project):
    goal = "Make the export of invoices handle every currency that the shop has ever sold anything in"
    loud = r"""touch l; git add l; git commit -qm "$(printf 'Add l \033[2J\033]0;title\007')" """
    night = run_here(
        task(project, "long", "touch export.py; echo 'It reads the rates at start.'", goal=goal),
        task(project, "loud", loud),
        task(project, "asks", f"touch a; {ASK}; touch b; git add -A; git commit -qm 'feat: a and b' -m Why."),
    )
    invoke("answer", night["holds"][0]["id"], "red", "--no-resume")
    invoke("resume")
    assert git(project, "log", "--format=%s", f"main..{night['tasks'][2]['branch']}") == "feat: a and b"
    take("long", "loud", "--branch", "plain")
    long, shouted = (git(project, "log", "-1", "--format=%B", name) for name in ("plain^", "plain"))
    assert " ".join(long.split()) == f"Update export.py {goal} It reads the rates at start."
    assert shouted.startswith("Add l") and "\n\n" in shouted and shouted.replace("\n", "").isprintable()

    hook = project / ".git/hooks/commit-msg"
    hook.write_text(
        'grep -q "^feat: " "$1" || { echo "not conventional"; exit 1; }; echo "Change-Id: 1" >> "$1"'
    )
    hook.chmod(0o755)
    assert "not conventional" in take("long", "asks", "--branch", "hooked", code=1)
    take("asks", "--branch", "hooked")
    assert git(project, "log", "--format=%B", "main..hooked") == "feat: a and b\n\nWhy.\nChange-Id: 1"


def test_take_builds_on_a_rewritten_base_and_checks_with_the_real_env(project):
    commit_files(project, {"oops.txt": "by mistake\n"})
    keys = {"env": {"API_TOKEN": "made-up-value-1234"}, "done_when": "test ${#API_TOKEN} = 18"}
    run_here(task(project, "t", "touch t", **keys))
    git(project, "rm", "-q", "oops.txt")
    git(project, "commit", "-q", "--amend", "--allow-empty", "-m", "Amended")
    git(project, "checkout", "-qb", "elsewhere", "main^")
    assert "= 18` passed" in take("t", "--branch", "got")
    assert git(project, "rev-parse", "got^") == git(project, "rev-parse", "main")


def test_counts_are_whole_and_the_offered_commands_work_from_anywhere(project, home, monkeypatch):
    monkeypatch.setattr("surrogate.coordinator.trees.MOST_FILES_LOGGED", 12)
    said = "Did it:\n\n| a | b |\n|---|---|\n- one\n\nShall I also drop the old table?"
    night = run_here(
        task(
            project, "wide", f"for n in $(seq 30); do seq 900 > f$n; done; echo '{said}'", done_when="seq 9"
        ),
        task(project, "slow", f"test -e {home}/go || sleep 600; touch x", budget={"time": "1s"}),
    )
    wide, slow = night["tasks"]
    assert wide["diff"] == {"files": 30, "added": 27_000, "removed": 0} and wide["patch_cut"]
    assert wide["verdict"]["checks"][0]["output"].endswith("8\n9")
    text = invoke("report")
    assert "… and 20 more files" in text and "\n  | a | b |\n  |---|---|\n  - one\n" in text
    assert "drop the old table?" in text.partition("## 1.")[0]
    whole = subprocess.run(wide["diff_command"], shell=True, cwd="/", capture_output=True, text=True)
    assert whole.stdout.count("diff --git") == 30

    assert slow["state"] == "paused" and slow["resume_command"] == night["health"]["resume_command"]
    (home / "go").touch()
    surrogate(*shlex.split(slow["resume_command"])[1:], cwd="/", env={"SURROGATE_HOME": ""})
    assert states(report())["slow"] == "done"
