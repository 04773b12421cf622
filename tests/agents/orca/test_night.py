"""Whole nights on the stand-in, and coordinators that are killed."""

import pytest
from click.testing import CliRunner

from surrogate.agents.orca.worker import OrcaWorker
from surrogate.cli.main import cli
from tests.support import nights
from tests.support.cli import eventually, surrogate
from tests.support.nights import begin, events, mandate, states
from tests.support.orca.app import ask, done, escalate, run, stand_in
from tests.support.orca.runtime import Hangup
from tests.support.repos import git
from tests.teamflow import kit

GRANTS = [{"point": "naming", "answer": "short"}]
NAME, COLOUR = ask("[naming] Which name?", "short", "long"), ask("Which colour?", "red", "blue")
WORK = run("echo work > made")


def task(project, name="csv", **keys):
    return nights.task(project, name, "", agent="orca", done_when="test -f made") | keys


def logged_states():
    return {event["task"]: event["to"] for event in events("moved")}


def killed_at(orca, project, moment, name, flag="json", night=None):
    """Run a night, and kill its coordinator `before` or `after` the first such command takes effect."""

    def trap(called, flags):
        if called == name and flag in flags:
            setattr(orca, moment, lambda *_: None)
            coordinator.kill()
            coordinator.wait()
            raise Hangup

    setattr(orca, moment, trap)
    coordinator = begin("run", night or mandate(task(project), grants=GRANTS))
    coordinator.communicate()
    assert coordinator.returncode == -9


def test_tasks_share_one_run_and_a_hold_waits_for_the_morning(start_orca, project):
    push = run("git push origin main")
    orca = start_orca(
        {
            "Add csv": [NAME, push, run("surrogate note 'Rows are sorted'"), WORK, done()],
            "Add badge": [COLOUR, run("surrogate note 'Woken'"), WORK, done()],
        }
    )
    night = nights.run(task(project), task(project, "badge"), grants=GRANTS)
    assert states(night) == {"csv": "done", "badge": "held"}
    assert [(row["task"], row["line"]) for row in night["blocked"]] == [("csv", "push")]
    assert git(project, "show", f"{night['tasks'][0]['branch']}:made") == "work"
    assert any("outside the sandbox" in warning for warning in night["health"]["warnings"])

    surrogate("answer", night["holds"][0]["id"], "blue", "--no-resume")
    surrogate("resume")
    assert logged_states()["badge"] == "done"
    assert "The developer's answer: blue" in orca.heard()
    assert [event["text"] for event in events("noted")] == ["Rows are sorted", "Woken"]
    assert (len(orca.runtime.runs), len(orca.workers), orca.living()) == (1, 2, [])
    assert git(project, "status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(
    ("moment", "name", "flag"),
    [
        pytest.param("before", "reply", "json", id="between log and reply"),
        pytest.param("before", "check", "ack", id="between reply and acknowledgement"),
        pytest.param("after", "worker-start", "json", id="before the start is confirmed"),
    ],
)
def test_a_killed_coordinator_rules_once_and_replies_once(start_orca, project, moment, name, flag):
    orca = start_orca([NAME, WORK, done()])
    orca.runtime.is_current = flag != "ack"
    killed_at(orca, project, moment, name, flag)
    assert len(events("ruled")) == (name != "worker-start")
    assert len(orca.runtime.answers) == (flag == "ack")
    surrogate("resume")
    assert logged_states() == {"csv": "done"}
    assert len(events("ruled")) == 1 and len(orca.called("reply")) == 1
    assert list(orca.runtime.answers.values()) == ["short"] and len(orca.workers) == 1
    assert all(message["read"] for message in orca.runtime.messages)


def test_a_hold_that_was_logged_but_not_sent_reaches_the_worker(start_orca, project):
    orca = start_orca([COLOUR])
    killed_at(orca, project, "before", "reply")
    surrogate("resume")
    (reply,) = orca.called("reply")
    assert reply["body"].startswith("HOLD: ") and orca.workers[0].release == "retained"
    assert len(events("ruled")) == 1 and events()[-1]["type"] == "rested"


def test_a_hold_answered_while_the_coordinator_was_dead(start_orca, project):
    orca = start_orca([COLOUR, WORK, done()])
    killed_at(orca, project, "after", "reply")
    surrogate("answer", events("ruled")[0]["id"], "blue", "--no-resume")
    surrogate("resume")
    assert logged_states() == {"csv": "done"} and len(events("ruled")) == len(orca.workers) == 1
    assert "answer: blue" in orca.heard()
    assert not any("not delivered" in event["text"] for event in events("warned"))


def test_stop_ends_a_worker_that_outlived_its_coordinator(start_orca, project):
    orca = start_orca([])
    killed_at(orca, project, "after", "worker-show")
    assert orca.living()
    surrogate("stop")
    assert logged_states() == {"csv": "stopped"} and orca.called("worker-stop")
    eventually(lambda: not orca.living())


def test_a_silent_worker_is_tried_again_and_a_busy_one_runs_until_its_budget(start_orca, project):
    orca = start_orca([])
    orca.is_printing = False
    orca.after = lambda *_: setattr(orca, "is_printing", len(orca.workers) > 1)
    surrogate("run", mandate(task(project, budget={"time": "15s"}), limits={"silence": "3s"}))
    _, second = orca.workers
    assert "silent" in second.task.spec and logged_states() == {"csv": "paused"}
    assert len(orca.called("worker-stop")) == 2 and orca.living() == []


def test_a_remote_task_says_what_cannot_be_enforced_or_checked(start_orca, project):
    orca = start_orca({"Add far": [done()], "Add stuck": [escalate("Blocked", "The disk is full.")]})
    tasks = task("/srv/no-such/shop", "far", on="box"), task("/srv/no-such/mill", "stuck", on="box")
    said = CliRunner().invoke(cli, ["check", str(mandate(*tasks, budget={"usd": 5}))]).stdout
    assert "nothing enforces" in said and "Orca reports no usage" in said
    night = nights.run(*tasks)
    assert states(night) == {"far": "unverified", "stuck": "held"}
    assert "The disk is full." in night["holds"][0]["question"]
    assert any("nothing enforces" in warning for warning in night["health"]["warnings"])
    assert "path:/srv/no-such/shop" in [start["worktree"] for start in orca.called("worker-start")]


def test_an_error_in_a_remote_task_is_not_blamed_on_a_missing_folder(start_orca, monkeypatch):
    async def broken(*_):
        raise OSError("too many open files")

    start_orca({})
    monkeypatch.setattr(OrcaWorker, "run", broken)
    (far,) = nights.run_here(task("/srv/no-such/shop", "far", on="box"))["tasks"]
    assert far["state"] == "failed" and "too many open files" in far["reason"]


def test_a_team_flow_change_is_ruled_once_though_its_files_move_on():
    root = kit.make_project()
    gates = [
        ask("[DP-3 + G4 + DP-4] Approve the contract?", "Approve", "Revise", *kit.SYNC, *kit.MODES),
        run("echo '- [x] More' >> changes/renewal/execution-contract.md && touch made"),
        ask("[DP-7] Archive the change?", "Archive", "Adjust"),
        done(),
    ]
    change = {"change": "renewal", "requirements": "Only the loans module", "execution_mode": "SDD"}
    grants = [{"point": point, "answer": answer} for point, answer in kit.GRANTS.items()]
    night = mandate(task(root, **change), judge={"command": kit.REVIEWER}, grants=grants)
    with stand_in(root, gates) as orca:
        killed_at(orca, root, "after", "reply", night=night)
        eventually((root / "made").exists)
        surrogate("resume")
        ruled = [(event["ruling"]["point"], event["ruling"]["answer"]) for event in events("ruled")]
        assert ruled == [("DP-3", "Approve"), ("G4", "Commit only"), ("DP-4", "sdd"), ("DP-7", None)]
        surrogate("answer", events("ruled")[-1]["id"], "Archive", "--no-resume")
        surrogate("resume")
        assert logged_states() == {"csv": "done"} and len(orca.workers) == 1
        assert orca.heard().count("DP-3: Approve; G4: Commit only; DP-4: sdd") == 1
