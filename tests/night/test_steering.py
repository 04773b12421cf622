"""Looking at one task, and stopping, adding, correcting or instructing it, during its night."""

import json
from pathlib import Path

import pytest

from surrogate.agents.scripted.steps import Say, bash, write
from tests.support.cli import eventually, surrogate
from tests.support.nights import ASK, begin, events, invoke, mandate, report, run_here, states, task
from tests.support.repos import git
from tests.support.scripted import PASS_ENV, scripted


def until(flag):
    """A worker's wait, which the test ends by touching the file."""
    return f"echo waiting; until [ -e {Path(flag).resolve()} ]; do sleep 0.05; done"


def status_of(name):
    tasks = json.loads(invoke("status", "--json"))["tasks"] if events() else []
    return next((found for found in tasks if found["id"] == name), {})


@pytest.fixture
def night():
    """Starts `run` in the background, and waits until the worker of the first task says `waiting`."""
    started = []

    def start(*tasks, **keys):
        started.append(begin("run", mandate(*tasks, **keys)))
        eventually(lambda: status_of(tasks[0]["id"]).get("latest") == "waiting")
        return started[-1]

    yield start
    for process in started:
        process.terminate()
        process.communicate()


def test_a_running_task_is_seen_and_hears_a_revision_and_a_task_joins(night, project):
    script = f"cat > brief.txt; echo $DB_PASSWORD; {until('go')}"
    running = night(task(project, "badge", script, env={"DB_PASSWORD": "hunter2-hunter2"}))
    assert status_of("badge")["phase"] == "work" and "waiting" in invoke("status")
    assert "next safe moment" in invoke("revise", "badge", "Make it round")
    assert "has joined" in invoke("add", "Add a footer", "--tonight", "--project", project)
    Path("go").touch()
    running.wait()

    result = report()
    assert states(result) == {"badge": "done", "add-a-footer": "done"}
    briefs = [git(project, "show", f"{done['branch']}:brief.txt") for done in result["tasks"]]
    assert "Make it round" in briefs[0] and "Add a footer" in briefs[1]
    story = json.loads(invoke("show", "badge", "--json"))["activity"]
    assert {*story[0]} == {"at", "kind", "text"} and "hunter2" not in str(story)
    assert [entry["text"] for entry in story if entry["kind"] == "phase"][-3:] == ["setup", "work", "checks"]
    assert "[secret]" in invoke("show", "add-a-footer") and "Make it round" in invoke("show", "badge")
    assert "+++ b/brief.txt" in invoke("show", "badge", "--diff")
    assert "no night is running" in surrogate("add", "More", "--tonight", cwd=project, code=2).stderr


def test_a_running_task_is_dropped_and_revise_brings_it_back(night, project):
    running = night(
        task(project, "badge", f"echo half > badge.txt; {until('go')}"),
        task(project, "footer", "touch footer.txt", depends_on=["badge"]),
    )
    assert "Skipped, since they build on it: footer" in invoke("stop", "badge")
    running.wait()
    invoke("resume")
    assert states(result := report()) == {"badge": "dropped", "footer": "skipped"}
    assert git(project, "show", f"{result['tasks'][0]['branch']}:badge.txt").strip() == "half"
    assert "dropped already" in surrogate("stop", "badge", code=2).stderr
    Path("go").touch()
    invoke("revise", "badge", "Finish it", "--no-resume")
    invoke("resume")
    assert states(report()) == {"badge": "done", "footer": "done"}


def test_dropping_a_held_task_closes_its_hold_and_lets_clean_remove_it(project, home):
    held = run_here(task(project, "badge", f"touch badge.txt; {ASK}"))
    invoke("stop", "badge")
    assert json.loads(invoke("holds", "--json")) == []
    invoke("answer", held["holds"][0]["id"], "red", code=2)
    invoke("clean", "--yes")
    assert not home.joinpath("worktrees", held["night"], "badge").exists()
    assert git(project, "ls-tree", held["tasks"][0]["branch"], "badge.txt")


def test_a_wrong_setup_and_a_wrong_check_are_corrected_and_the_worker_runs_once(project, tmp_path):
    script = f"echo ran >> {tmp_path}/runs; touch badge.txt"
    wrong = task(project, "badge", script, setup="exit 3", done_when="test ! -e badge.txt")
    assert states(run_here(wrong, limits={"repairs": 0})) == {"badge": "failed"}
    invoke("revise", "badge", "--setup", "true", "--no-resume")
    invoke("resume")
    assert [hold["kind"] for hold in report()["holds"]] == ["check"]
    invoke("revise", "badge", "--check", "echo ghp_" + "a1" * 18, code=2)
    invoke("revise", "badge", "--check", "test -e badge.txt", "--no-resume")
    invoke("resume")
    assert states(result := report()) == {"badge": "done"} and not result["holds"]
    assert Path("runs").read_text() == "ran\n"


def test_a_worker_cannot_steer(project):
    tries = ("stop badge", "revise badge Relax", "revise badge --check true", "add More --tonight")
    as_user = f"env -u SURROGATE_TASK surrogate --home {Path('home').resolve()}"
    script = "; ".join(f"if {as_user} {words}; then exit 1; fi" for words in tries)
    assert states(
        run_here(
            task(
                project, "badge", f"{script.replace('--tonight', f'--tonight --project {project}')}; touch a"
            )
        )
    ) == {"badge": "done"}
    assert not {"dropped", "revised", "corrected", "task_added"} & {event["type"] for event in events()}


def test_an_agent_hears_a_revision_at_its_next_tool_call_which_does_not_run(project):
    def next_step(request):
        if "Make it round" not in request.text:
            return write("square.txt", "x")
        return Say("Made it.\nOUTCOME: done") if "round.txt" in request.latest else write("round.txt", "x")

    # An instant model may try any number of calls before its agent is ended.
    steps = [bash(f"touch draft.txt; {until('go')}"), *[next_step] * 50]
    spec = {"id": "badge", "project": str(project), "goal": "Build <badge>", "done_when": "true"}
    with scripted({"<badge>": steps}):
        running = begin("run", mandate(spec, pass_env=PASS_ENV))
        try:
            eventually(lambda: "Bash: touch draft.txt" in (status_of("badge").get("latest") or ""))
            eventually(lambda: "draft.txt" in invoke("show", "badge", "--diff"))
            invoke("revise", "badge", "Make it round")
        finally:
            Path("go").touch()
            running.communicate()
    (done,) = report()["tasks"]
    assert (done["state"], [change["path"] for change in done["changes"]]) == (
        "done",
        ["draft.txt", "round.txt"],
    )
    story = [
        (entry["kind"], entry["text"]) for entry in json.loads(invoke("show", "badge", "--json"))["activity"]
    ]
    assert {("tool", "Write: round.txt"), ("said", "Made it.\nOUTCOME: done")} <= {*story}


def test_a_flood_of_output_is_kept_within_bounds(project, home):
    run_here(task(project, "badge", "yes 'line of noise' | head -c 6000000; touch a"))
    assert sum(path.stat().st_size for path in home.glob("run/*/activity/*")) < 2_100_000
    assert "too fast to be kept" in invoke("show", "badge")
