"""What a task needs is taken away in mid-night, and comes back."""

import json
import shutil

import pytest

from tests.support.cli import as_ordinary_user, eventually
from tests.support.nights import (
    begin,
    events,
    invoke,
    mandate,
    needs_sandbox,
    report,
    states,
    task,
)
from tests.support.repos import git, make_repo

GATE = "surrogate note waiting; until [ -e go ]; do sleep 0.1; done"


def open_gate(home):
    (next(home.glob("worktrees/*/first")) / "go").touch()


def unmounted(project):
    """Inside another repository, where git would still find one."""
    git(project.parent, "init", "-q")
    git(project.parent, "commit", "-qm", "Outer", "--allow-empty")
    project.rename(away := project.with_name("away"))
    project.mkdir()
    return lambda: away.replace(project)


def unreadable(project):
    project.chmod(0)
    return lambda: project.chmod(0o700)


def mistyped_settings(project):
    config = project / ".git/config"
    whole = config.read_text()
    config.write_text(f"{whole}[broken\n")
    return lambda: config.write_text(whole)


def copied_file_moved(project):
    (project / ".env").rename(project / "aside")
    return lambda: (project / "aside").rename(project / ".env")


@pytest.mark.parametrize(
    ("mishap", "reason"),
    [
        (unmounted, "is gone"),
        pytest.param(unreadable, "cannot be read", marks=as_ordinary_user),
        (mistyped_settings, "bad config"),
        (copied_file_moved, "no longer finds .env"),
    ],
)
def test_only_that_projects_tasks_pause_and_they_go_on_when_it_is_mended(tmp_path, home, mishap, reason):
    project = make_repo(tmp_path / "code/shop", {".gitignore": ".env\ngo\n"})
    other = shutil.copytree(project, tmp_path / "other")
    (project / ".env").write_text("COLOUR=red\n")
    tasks = [
        task(project, "first", f"{GATE}; echo x > a"),
        task(project, "second", "cp .env b", copy=".env"),
        task(other, "elsewhere", "echo x > c"),
    ]
    with begin("run", mandate(*tasks, parallel=1)) as night:
        eventually(lambda: events("noted"))
        mend = mishap(project)
        open_gate(home)
        said = night.stderr.read()
    mend()
    _, second, elsewhere = report()["tasks"]
    assert (night.returncode, second["state"], elsewhere["state"]) == (0, "paused", "done"), said
    assert reason in second["reason"] and "Fix:" in second["reason"]
    invoke("resume")
    assert set(states(report()).values()) == {"done"} and len(events("noted")) == 1


@pytest.mark.parametrize("sandbox", [pytest.param("on", marks=needs_sandbox), "off"])
@pytest.mark.parametrize("worker", ["fails", "waits"])
def test_a_task_outlives_the_removal_of_its_own_temporary_folder(project, home, sandbox, worker):
    use = "mktemp" if worker == "fails" else "until mktemp; do sleep 0.1; done"
    with begin("run", mandate(task(project, "first", f"{GATE}; {use}", done_when="mktemp"), sandbox=sandbox)):
        eventually(lambda: events("noted"))
        shutil.rmtree(next(home.glob("tasks/*/first/tmp")).resolve())
        open_gate(home)
    assert states(report()) == {"first": "done"}


def test_a_coordinator_is_found_again_after_its_sockets_were_removed(project, home):
    with begin("run", mandate(task(project, "first", GATE), task(project, "next", "echo x > x"), parallel=1)):
        try:
            eventually(lambda: events("noted"))
            (home / "run").rename("removed")
            eventually(lambda: json.loads(invoke("status", "--json"))["running"])
        finally:
            open_gate(home)
    assert states(report()) == {"first": "done", "next": "done"}
