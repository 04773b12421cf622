"""Trouble outside a task never fails it."""

import json
import os
import plistlib
import shlex
import shutil
import signal
import subprocess
import time
from datetime import date
from pathlib import Path

import psutil
import pytest

from surrogate.store.home import Home
from tests.support.cli import as_ordinary_user, eventually, needs, surrogate
from tests.support.nights import (
    ASK,
    answer_and_resume,
    begin,
    events,
    invoke,
    mandate,
    report,
    run_here,
    states,
    task,
    wait_for_rest,
)
from tests.support.repos import commit_files, git

NAME = "surrogate ask --point naming --question Name? --option short --option long"
GRANTS = [{"point": "naming", "answer": "short"}]
needs_mounts = needs(shutil.which("bwrap"), "bubblewrap")


def with_mounts(*mounts, script):
    """Runs a shell script that sees these mounts, which nothing else does."""
    command = ["bwrap", "--dev-bind", "/", "/", *mounts, "sh", "-ec", script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def rewrite_history(project):
    git(project, "commit", "-q", "--amend", "-m", "Reworded")
    git(project, "reflog", "expire", "--expire=now", "--all")
    git(project, "gc", "-q", "--prune=now")


def test_a_night_keeps_nothing_that_it_needs_in_a_temporary_folder(project, tmp_path, home, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    script = f'surrogate note "$SURROGATE_SOCKET"; until [ -e {tmp_path}/go ]; do sleep 0.1; done; {NAME} > a'
    tasks = task(project, "first", script), task(project, "second", "echo x > b")
    with begin("run", mandate(*tasks, grants=GRANTS, parallel=1)):
        (note,) = eventually(lambda: events("noted"))
        shutil.rmtree(temporary)
        (tmp_path / "go").touch()
        assert Path(note["text"]).is_relative_to(home)
    assert states(report()) == {"first": "done", "second": "done"}


@needs_mounts
@pytest.mark.parametrize("full", ["project", "home"])
def test_a_detached_night_waits_for_room_on_a_full_disk(project, tmp_path, monkeypatch, full):
    (small := tmp_path / "small").mkdir()
    if full == "home":
        monkeypatch.setenv("SURROGATE_HOME", str(small / "home"))
    work = (
        f"{ASK}; [ -e {tmp_path}/filled ] || {{ cat /dev/zero > {small}/fill || touch {tmp_path}/filled; }}"
    )
    work += "; for n in 1 2 3; do surrogate note $(seq 800); done; echo x > x"
    path = mandate(
        task(small / "shop" if full == "project" else project, "job", work), limits={"backoff": "1s"}
    )
    stuck = "paused" if full == "project" else "died"
    script = f"""
        cp -r {project} {small}/shop
        surrogate run {path}
        surrogate answer $(surrogate holds --json | cut -d'"' -f4) red
        until surrogate status 2> /dev/null | grep {stuck}; do sleep 0.2; done
        rm {small}/fill
        until surrogate status | grep -q 'at rest'; do sleep 0.2; done
        surrogate status --json
    """
    said = with_mounts("--size", "3000000", "--tmpfs", small, script=script)
    assert states(json.loads(said.splitlines()[-1])) == {"job": "done"}
    assert full == "home" or "No space left" in said


def test_a_task_outlives_a_rewritten_history_whether_or_not_it_has_begun(project, tmp_path):
    gate = f"surrogate note waiting; until [ -e {tmp_path}/go ]; do sleep 0.1; done"
    other = shutil.copytree(project, tmp_path / "other")
    tasks = task(project, "begun", f"echo x > a; {gate}"), task(other, "later", "echo x > b")
    with begin("run", mandate(*tasks, parallel=1)):
        eventually(lambda: events("noted"))
        rewrite_history(project)
        rewrite_history(other)
        (tmp_path / "go").touch()
    night = report()
    assert states(night) == {"begun": "done", "later": "done"} and len(events("noted")) == 1
    assert git(other, "rev-parse", night["tasks"][1]["branch"] + "^") == git(other, "rev-parse", "main")
    assert any("later: Its base" in warning for warning in night["health"]["warnings"])


def test_a_task_whose_branch_was_pruned_too_starts_afresh_and_keeps_its_files(project, home):
    night = run_here(task(project, "badge", f"echo run >> runs; {ASK} > colour"))
    branch = night["tasks"][0]["branch"]
    git(project, "branch", "-D", branch)
    rewrite_history(project)
    assert states(answer_and_resume(night["holds"][0], "red")) == {"badge": "done"}
    assert git(project, "show", f"{branch}:runs", f"{branch}:colour") == "run\nred"
    assert list(home.glob("tasks/*/badge/before-rewrite-*/runs"))


def test_work_is_taken_and_cleaned_after_its_base_and_a_branch_beside_it_were_pruned(project):
    git(project, "switch", "-qc", "old")
    commit_files(project, {"old.txt": "x"})
    git(project, "switch", "-q", "main")
    (job,) = run_here(task(project, "job", "echo x > x"))["tasks"]
    git(project, "branch", "-D", "old")
    rewrite_history(project)
    invoke("take", "job", "--branch", "morning")
    assert git(project, "rev-parse", "morning^") == git(project, "rev-parse", "main")
    invoke("clean", "--yes")
    assert not Path(job["worktree"]).exists()


def test_a_suspension_counts_against_no_limit_and_commands_say_why_they_cannot_wait(project, tmp_path):
    setup = f"touch {tmp_path}/up; until [ -e {tmp_path}/go ]; do sleep 0.1; done"
    path = mandate(task(project, "job", "echo x > x", setup=setup), limits={"command": "6s"})
    with begin("run", path) as night:
        eventually((tmp_path / "up").exists)
        night.send_signal(signal.SIGSTOP)
        began = time.monotonic()
        try:
            eventually(lambda: psutil.Process(night.pid).status() == psutil.STATUS_STOPPED)
            for command in ("stop", "resume"):
                assert f"kill -CONT {night.pid}" in surrogate(command, code=1).stderr
            time.sleep(max(0, began + 7 - time.monotonic()))
        finally:
            night.send_signal(signal.SIGCONT)
        eventually(lambda: events("time_skipped"))
        (tmp_path / "go").touch()
    assert states(report()) == {"job": "done"} and not events("stop_requested")


def test_a_night_begun_after_the_date_went_back_is_still_the_latest(project, home):
    today = run_here(task(project, "job", "echo x > x"))["night"]
    assert Home(home).unused_night(date(2001, 1, 1)) == f"{today}.2"


@as_ordinary_user
def test_a_read_only_folder_is_rewound_and_cleaned(project):
    script = f"mkdir -p gen; {NAME} > gen/name; touch gen/on-$(cat gen/name); chmod a-w gen"
    night = run_here(task(project, "job", script), grants=GRANTS)
    invoke("overturn", night["decisions"][0]["id"], "long", "--no-resume")
    invoke("resume")
    (job,) = report()["tasks"]
    assert git(project, "ls-tree", "--name-only", f"{job['branch']}:gen").split() == ["name", "on-long"]
    invoke("take", "job")
    invoke("clean", "--yes")
    assert not Path(job["worktree"]).exists()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_after_a_reboot_the_next_command_tells_of_the_night_and_autostart_takes_it_up(
    project, tmp_path, monkeypatch, ending
):
    (tmp_path / "systemctl").touch(0o755)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tmp_path}")
    invoke("autostart", "on")
    script = f"surrogate note waiting; until [ -e {tmp_path}/go ]; do sleep 0.1; done; echo x > x"
    with begin("run", mandate(task(project, "job", script))) as night:
        eventually(lambda: events("noted"))
        night.send_signal(ending)
    assert "was cut short" in surrogate("holds").stderr
    (tmp_path / "go").touch()
    subprocess.run(autostart_command(tmp_path / "user"), check=True, capture_output=True)
    assert states(wait_for_rest()) == {"job": "done"}
    assert ("SIGTERM" if ending == signal.SIGTERM else "died") in " ".join(report()["health"]["warnings"])
    assert not surrogate("holds").stderr
    assert "is off" in invoke("autostart", "off") and not list(tmp_path.glob("user/**/decision-surrogate*"))


def autostart_command(user):
    if plists := list(user.glob("Library/LaunchAgents/*.plist")):
        return plistlib.loads(plists[0].read_bytes())["ProgramArguments"]
    (unit,) = user.glob(".config/systemd/user/default.target.wants/*.service")
    return shlex.split(unit.read_text().partition("ExecStart=")[2].splitlines()[0])


@needs_mounts
def test_a_check_that_runs_out_of_room_pauses_its_task_and_is_no_baseline(project, tmp_path, monkeypatch):
    (small := tmp_path / "small").mkdir()
    monkeypatch.setenv("SURROGATE_HOME", str(small / "home"))
    check = "head -c 4000000 /dev/zero > big; code=$?; rm big; exit $code"
    path = mandate(task(project, "job", "echo x >> x", done_when=check))
    script = f"""
        head -c 6000000 /dev/zero > {small}/fill
        surrogate run {path} > /dev/null; surrogate status --json
        rm {small}/fill
        surrogate resume > /dev/null; surrogate status --json
    """
    full, roomy = map(
        json.loads, with_mounts("--size", "8000000", "--tmpfs", small, script=script).splitlines()
    )
    assert (states(full), states(roomy)) == ({"job": "paused"}, {"job": "done"})
    assert git(project, "show", f"night/{roomy['night']}/job:x") == "x"


@needs_mounts
def test_a_command_on_a_full_disk_says_which_and_works_when_run_again(project, tmp_path, monkeypatch):
    (small := tmp_path / "small").mkdir()
    monkeypatch.setenv("SURROGATE_HOME", str(small / "home"))
    script = f"""
        surrogate run {mandate(task(project, "job", ASK))} > /dev/null
        hold=$(surrogate holds --json | cut -d'"' -f4)
        cat /dev/zero > {small}/fill || surrogate answer $hold red --no-resume 2>&1 || rm {small}/fill
        surrogate answer $hold red --no-resume
    """
    said = with_mounts("--size", "3000000", "--tmpfs", small, script=script)
    assert "make room on the disk" in said and "Answered" in said


def test_an_expired_reflog_does_not_make_the_task_s_own_commits_the_user_s(project):
    night = run_here(task(project, "job", f"echo x > early; {ASK} > colour"))
    git(project, "reflog", "expire", "--expire=now", "--all")
    assert states(answer_and_resume(night["holds"][0], "red")) == {"job": "done"}


def test_work_whose_branch_was_deleted_and_pruned_is_taken_from_its_tree(project):
    first, second = run_here(task(project, "a", "echo x > a"), task(project, "b", "echo x > b"))["tasks"]
    git(project, "branch", "-D", first["branch"], second["branch"])
    git(project, "reflog", "expire", "--expire=now", "--all")
    git(project, "gc", "-q", "--prune=now")
    shutil.rmtree(second["worktree"])
    assert "surrogate revise b" in surrogate("take", "b", code=1).stderr
    invoke("take", "a", "--branch", "mine")
    assert git(project, "show", "mine:a") == "x"


@as_ordinary_user
def test_branches_that_may_not_be_written_pause_the_task(project):
    (heads := project / ".git/refs/heads").chmod(0o500)
    night = run_here(task(project, "job", "echo x > x"))
    heads.chmod(0o700)
    assert states(night) == {"job": "paused"} and str(heads) in night["tasks"][0]["reason"]
    invoke("resume")
    assert states(report()) == {"job": "done"}


@as_ordinary_user
@pytest.mark.parametrize("locking", ["chmod -R a-w .", "chmod 000 data/deep data"])
def test_work_that_its_worker_has_locked_is_committed_whole(project, locking):
    night = run_here(task(project, "job", f"mkdir -p data/deep; echo x > data/deep/x; touch y; {locking}"))
    assert states(night) == {"job": "done"}
    assert git(project, "show", f"{night['tasks'][0]['branch']}:data/deep/x") == "x"


@pytest.mark.parametrize("lost", ["objects/??/*", "refs/heads/night/*/job", "index", "HEAD"])
def test_git_s_files_that_a_power_cut_left_empty_cost_no_work(project, tmp_path, home, lost):
    first = "echo x > x; git add x; git commit -qm First; surrogate note waiting; sleep 600"
    with begin("run", mandate(task(project, "job", f"[ -e x ] || {{ {first}; }}; echo y > y"))) as night:
        eventually(lambda: events("noted"))
        night.kill()
    for path in list(home.glob(f"worktrees/*/job/.git/{lost}")):
        path.unlink()
        path.touch()
    surrogate("resume")
    night = report()
    assert states(night) == {"job": "done"} and any("mended" in text for text in night["health"]["warnings"])
    assert [change["path"] for change in night["tasks"][0]["changes"]] == ["x", "y"]


def test_bedtime_goes_on_when_the_temporary_folder_is_removed_under_it(project, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    # `rm` fails if bedtime writes there at that very moment.
    job = task(project, "job", "echo x > x", setup=f"until rm -rf {temporary}; do :; done")
    surrogate("start", "--yes", "--mandate", mandate(job))
    assert states(wait_for_rest()) == {"job": "done"}
