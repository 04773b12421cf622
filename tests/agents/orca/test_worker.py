"""One Orca worker: its questions, its reports, each state, and a runtime that fails."""

import json
import threading
from dataclasses import replace

import pytest

from surrogate.agents.orca.messages import InboxMessage
from surrogate.agents.worker import Failed, Finished, Held
from tests.support.cli import eventually
from tests.support.orca.app import CRASH, IDLE, ask, done, escalate, run
from tests.support.orca.runtime import Hangup, Refused

WHICH = ask("Which store?", "Files", "Tables")
ANSWER = "Which store? Tables"


def once(name, action):
    """A trap for `before` or `after` that springs at the first such command."""
    sprung = []

    def trap(called, flags):
        if called == name and not sprung:
            sprung.append(flags)
            action()

    return trap


def remote(bench):
    bench.turn = replace(bench.turn, spec=replace(bench.turn.spec, on="box", model="opus"))


@pytest.mark.parametrize(
    ("body", "point", "text"),
    [
        ("[DP-3] Approve?", "DP-3", "Approve?"),
        (" **[DP-3 + G4 + DP-4]**: Approve?", "DP-3 + G4 + DP-4", "Approve?"),
        ("【DP-A】架构可以吗？", "DP-A", "架构可以吗？"),
        ("Is rows[0] the header?", None, "Is rows[0] the header?"),
        ("[The spec](spec.md) or the code?", None, "[The spec](spec.md) or the code?"),
        ("[DP-7]", "DP-7", "[DP-7]"),
    ],
)
def test_the_point_is_the_tag_in_front(body, point, text):
    question = InboxMessage(
        {"body": body, "payload": json.dumps({"options": ["a", " b", "", "a"]})}
    ).question()
    assert (question.point, question.text, question.options) == (point, text, ("a", "b"))


def test_it_logs_then_replies_then_acknowledges(start_orca, bench):
    orca = start_orca([ask("[naming] Which flag?", "a", "b"), done()])
    orca.runtime.is_current = False
    bench.callbacks.answers["Which flag?"] = "--dry-run"
    order = []

    def note(name, flags):
        if name == "reply" or flags.get("ack"):
            order.append((name, len(bench.callbacks.asked)))

    orca.before = note
    assert bench.run() == Finished(text="Done", outcome="done")
    assert order == [("reply", 1), ("check", 1), ("check", 1)]
    assert "--dry-run" in orca.heard() and "Never use AskUserQuestion" in orca.heard()
    assert bench.callbacks.asked[0].point == "naming"
    assert (orca.workers[0].release, orca.living(), bench.callbacks.warnings) == ("released", [], [])


@pytest.mark.parametrize("is_current", [True, False], ids=["current", "1.4.178"])
def test_a_held_worker_is_retained_can_do_nothing_and_is_woken(start_orca, bench, is_current):
    orca = start_orca([[*WHICH, "touch guessed"], run("touch woken"), done()])
    orca.vets_mail, orca.runtime.is_current = True, is_current
    assert bench.run() == Held()
    assert orca.workers[0].release == "retained" and orca.living()
    eventually(lambda: "on HOLD" in orca.heard())
    if is_current:
        worker = orca.workers[0]
        stop = {"dispatchId": worker.id, "stopReason": "idle"}
        orca.runtime.post(worker.run, worker.terminal.handle, "escalation", "Worker stopped", "", stop)
    assert bench.run(message=ANSWER).text == "Done"
    assert ANSWER in orca.heard() and len(orca.workers) == 1
    assert (bench.tree / "woken").exists() and not (bench.tree / "guessed").exists()
    assert bench.callbacks.warnings == []


@pytest.mark.parametrize("fault", ["agent_prompt_stalled", "agent_prompt_blocked", "died"])
def test_a_worker_that_cannot_be_woken_is_dispatched_again(start_orca, bench, fault):
    orca = start_orca({"": lambda served: [done()] if served else [WHICH]})
    assert bench.run() == Held()
    first = orca.workers[0]
    if fault == "died":
        orca.end(first.terminal)
        eventually(lambda: first.state == "failed")
    else:
        orca.runtime.typing_fault = fault
    assert bench.run(message=ANSWER, brief=f"Rulings so far: {ANSWER}").text == "Done"
    assert ANSWER in orca.workers[1].task.spec and orca.living() == []
    assert "could not be woken" in bench.callbacks.warnings[0]


def test_a_session_from_before_a_rewind_gets_a_worker_that_knows_nothing(start_orca, bench):
    orca = start_orca({"": lambda served: [done()] if served else [WHICH]})
    assert bench.run() == Held()
    assert bench.run(session=None).text == "Done"
    assert len(orca.workers) == 2 and orca.living() == [] and not orca.called("terminal send")


def test_a_rejected_report_is_not_done(start_orca, bench):
    bare = ["send", "--type", "worker_done", "--outcome", "succeeded", "--subject", "early"]
    orca = start_orca([bare, IDLE, done("Really done")])
    assert bench.run().text == "Really done"
    assert "rejected" in bench.callbacks.warnings[0] and "Send it again" in orca.heard()


def test_a_report_of_failure_is_never_done(start_orca, bench):
    start_orca([done("No database.\nOUTCOME: done", "failed")])
    assert bench.run().outcome == "blocked"


@pytest.mark.parametrize(
    "step",
    [escalate("HOLD at DP-5", "Disk full"), ["send", "--type", "escalation", "--subject", "Disk full"]],
)
def test_an_escalation_is_a_hold_even_if_orca_rejected_it(start_orca, bench, step):
    orca = start_orca([step, IDLE, done()])
    ending = bench.run(silence=4)
    assert (
        ending.outcome == "blocked"
        and "Disk full" in ending.text
        and "Disk full" in bench.callbacks.warnings[0]
    )
    assert bench.run(message="There is room now").text == "Done" and len(orca.workers) == 1


@pytest.mark.parametrize(("step", "expected"), [(done("Did it"), "Did it"), (CRASH, "exited with code 1")])
def test_a_stalled_inbox_hides_no_ending(start_orca, bench, step, expected):
    orca = start_orca([step])
    orca.runtime.drops = ("worker_done", "escalation")
    ending = bench.run()
    assert expected in (ending.reason if step is CRASH else ending.text)
    assert step is CRASH or "stalled" in bench.callbacks.warnings[0]


def test_a_dialog_is_reported_and_never_restarted(start_orca, bench):
    orca = start_orca([])
    orca.after = once(
        "worker-start", lambda: setattr(orca.workers[0].terminal, "dialog", {"source": "title"})
    )
    ending = bench.run(silence=1)
    assert ending.outcome == "blocked" and orca.workers[0].terminal.handle in ending.text
    assert len(bench.callbacks.warnings) == 1 and orca.living() and not orca.called("worker-stop")


@pytest.mark.parametrize(
    "state", ["stopped", "abandoned", "start_unknown", "stop_unknown", "of-a-later-orca"]
)
def test_a_local_worker_in_any_lost_state_is_ended_before_a_retry(start_orca, bench, state):
    orca = start_orca([])
    orca.after = once("worker-start", lambda: setattr(orca.workers[0], "state", state))
    ending = bench.run()
    assert ending.kind == "error" and state in ending.reason
    eventually(lambda: not orca.living())


def test_a_worker_that_is_starting_is_waited_for(start_orca, bench):
    orca = start_orca([])
    states = iter(["starting", "stopping", "stopped"])
    orca.before = lambda name, _: name == "worker-show" and setattr(orca.workers[0], "state", next(states))
    assert "stopped" in bench.run().reason and len(orca.called("worker-show")) == 3


def test_a_remote_worker_is_placed_held_and_woken_there(start_orca, bench):
    orca = start_orca([WHICH, done()])
    remote(bench)
    assert bench.run() == Held()
    assert bench.run(message=ANSWER).text == "Done" and ANSWER in orca.heard()
    (start,) = orca.called("worker-start")
    assert (start["on"], start["agent"], start["model"]) == ("box", "claude", "opus")
    assert orca.called("terminal send")[0]["environment"] == "box"


def test_no_second_remote_worker_starts_while_the_first_may_run(start_orca, bench):
    orca = start_orca({"": lambda served: [done()] if served else []})
    remote(bench)
    orca.after = once("worker-start", lambda: setattr(orca.workers[0], "state", "start_unknown"))
    for _ in range(2):
        ending = bench.run()
        assert ending.outcome == "blocked" and "cannot confirm" in ending.text and len(orca.workers) == 1
    assert bench.run(message="I have closed it").text == "Done"


def test_a_stop_that_loses_the_race_with_the_exit_is_repeated(start_orca, bench):
    def lose():
        orca.runtime.settle(orca.workers[0], "failed", "process_exited", "blocked")
        raise Refused("dispatch_inactive")

    orca = start_orca([])
    remote(bench)
    orca.before = once("worker-stop", lose)
    assert bench.run(cancel_when=lambda: orca.called("worker-show")) is None
    assert orca.workers[0].release == "released" and bench.callbacks.warnings == []


@pytest.mark.parametrize(
    ("is_remote", "kind", "said"), [(False, "fatal", "`claude`"), (True, "error", "timeout")]
)
def test_an_agent_that_never_gets_ready_leaves_no_terminal(start_orca, bench, is_remote, kind, said):
    orca = start_orca([])
    orca.runtime.agents_get_ready = False
    if is_remote:
        remote(bench)
    ending = bench.run()
    assert ending.kind == kind and said in ending.reason
    eventually(lambda: not orca.living())


def test_a_project_that_orca_does_not_know_names_the_cure(start_orca, bench, tmp_path):
    start_orca([]).runtime.projects = [str(tmp_path)]
    ending = bench.run()
    assert ending.kind == "fatal" and "repo add --path" in ending.reason


@pytest.mark.parametrize("cut", ["run-create", "task-create", "worker-start", "reply", "check"])
def test_a_call_whose_reply_is_lost_takes_effect_once(start_orca, bench, cut):
    def hang_up():
        raise Hangup

    orca = start_orca([WHICH, done()])
    orca.after, bench.callbacks.answers["Which store?"] = once(cut, hang_up), "Files"
    if cut == "check":
        lose = once(cut, hang_up)
        orca.after = lambda name, flags: "peek" in flags or not orca.runtime.messages or lose(name, flags)
    assert bench.run().text == "Done" and len(bench.callbacks.asked) == 1
    assert [len(made) for made in (orca.runtime.runs, orca.runtime.tasks, orca.workers)] == [1, 1, 1]


def test_a_worker_that_cannot_be_kept_open_is_reported(start_orca, bench):
    def refuse():
        raise Refused("dispatch_inactive")

    start_orca([WHICH]).before = once("worker-keep-open", refuse)
    assert bench.run() == Held() and "could not be kept open" in bench.callbacks.warnings[0]


def test_a_restart_of_the_runtime_is_waited_out_and_the_run_taken_back(start_orca, bench):
    def restart():
        orca.runtime.is_up = False
        orca.runtime.terminals[orca.workers[0].run.coordinator].is_open = False
        threading.Timer(2, setattr, (orca.runtime, "is_up", True)).start()

    orca = start_orca([WHICH, done()])
    orca.after, bench.callbacks.answers["Which store?"] = once("reply", restart), "Files"
    orca.scripts[""].insert(1, run("until orca status | grep -q ready; do sleep 0.3; done"))
    assert bench.run(silence=60).text == "Done"
    assert (len(bench.callbacks.asked), len(orca.workers), orca.workers[0].run.generation) == (1, 1, 2)
    assert "could not be reached" in bench.callbacks.warnings[0]


def test_a_runtime_that_stays_down_pauses_the_task_and_keeps_its_worker(start_orca, bench):
    orca = start_orca([IDLE, done()])
    orca.after = once("worker-show", lambda: setattr(orca.runtime, "is_up", False))
    ending = bench.run(silence=1)
    assert ending.kind == "fatal" and " open`" in ending.reason
    orca.runtime.is_up = True
    assert bench.run().text == "Done" and len(orca.workers) == 1


def test_stopping_works_with_the_runtime_down(start_orca, bench):
    orca = start_orca([])
    orca.after = once("worker-show", lambda: setattr(orca.runtime, "is_up", False))
    assert bench.run(cancel_when=lambda: not orca.runtime.is_up) is None
    eventually(lambda: not orca.living())


def test_a_run_that_someone_took_over_is_not_fought_for(start_orca, bench):
    orca = start_orca([])
    orca.after = once("worker-show", lambda: setattr(orca.workers[0].run, "coordinator", "term_theirs"))
    ending = bench.run(silence=2)
    assert isinstance(ending, Failed) and ending.kind == "fatal" and not orca.called("run-use")
