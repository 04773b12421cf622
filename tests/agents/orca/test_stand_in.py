"""The stand-in is given the recorded session's commands in order, and must reply as the real Orca did."""

import json
import re
from types import SimpleNamespace

from surrogate.agents.orca.cli import as_object
from surrogate.agents.orca.messages import InboxMessage
from tests.support.cli import SHARED, needs_shared
from tests.support.orca import command

pytestmark = needs_shared

RECORDINGS = SHARED / "reference" / "orca-replies"
ID = re.compile(r"\b(?:run|task|ctx|msg|delivery|term)_[0-9a-f-]{12,}|dcap_REDACTED")
# Values that must be equal. Of the others, only the type is compared.
EXACT = {"ok", "code", "state", "stage", "status", "type", "count", "replayed", "duplicate", "timedOut"}
EXACT |= {"answer", "outcome", "alreadySettled", "action", "workerState", "failedStage", "options"}


def recorded(number):
    return json.loads(next(RECORDINGS.glob(f"{number:02}-*.json")).read_text())


def compare(ours, real, ids, where):
    """All that we say, the real reply says too. Notes which of our ids stands for which recorded one."""
    key = where.rpartition(".")[2]
    if key in ("payload", "result") and isinstance(real, str):
        assert isinstance(ours, str), where
        ours, real = as_object(ours), as_object(real)
    assert type(ours) is type(real), f"{where}: {ours!r} for {real!r}"
    if key in EXACT:
        assert ours == real, where
    elif isinstance(ours, dict):
        assert set(ours) <= set(real), where
        for name in ours:
            compare(ours[name], real[name], ids, f"{where}.{name}")
    elif isinstance(ours, list) and key in ("messages", "tasks", "workers"):
        for one, other in zip(ours, real, strict=True):
            compare(one, other, ids, f"{where}.item")
    elif isinstance(real, str) and ID.fullmatch(real):
        assert ids.setdefault(real, ours) == ours, where


class Session:
    def __init__(self, orca):
        self.orca, self.runtime, self.ids = orca, orca.runtime, {}
        self.runtime.is_current = False
        # No process runs: the recorded worker's commands are replayed too.
        orca.start = orca.type = orca.brief = lambda *_: None
        self.runtime.projects = ["/home/user/project"]

    @property
    def worker(self):
        return self.orca.workers[-1]

    def send(self, argv, caller):
        def ours(text):
            return ID.sub(lambda found: self.ids.get(found[0], found[0]), text)

        return self.orca.respond([ours(word) for word in argv], caller and ours(caller))

    def play(self, *numbers):
        for number in numbers:
            real = recorded(number)
            argv = real["argv"][1:]
            if "--timeout-ms" in argv:
                argv[argv.index("--timeout-ms") + 1] = "1"
            code, ours = self.send(argv, real["env"].get("ORCA_TERMINAL_HANDLE"))
            assert code == real["exit"], (number, ours)
            compare(ours, real["stdout"], self.ids, str(number))
            if "worker-start" in argv and ours["ok"]:
                effects = real["stdout"]["result"]["effects"]
                handle = next(effect["id"] for effect in effects if effect["kind"] == "terminal")
                self.ids |= {handle: self.worker.terminal.handle, "dcap_REDACTED": self.worker.capability}

    def unrecorded(self, *argv, caller=None):
        return self.send(argv, caller or next(iter(self.runtime.runs.values())).coordinator)[1]

    def ask(self, text, options):
        flags = "--dispatch-capability", "dcap_REDACTED", "--question", text, "--options", options
        self.unrecorded("ask", *flags, "--timeout-ms", "1", caller=self.worker.terminal.handle)

    def drain(self):
        while delivery := self.unrecorded("check")["result"]["deliveryId"]:
            self.unrecorded("check", "--ack", delivery)

    def task_of(self, number):
        argv = recorded(number)["argv"]
        made = self.unrecorded("task-create", "--spec", "x")["result"]["task"]["id"]
        self.ids[argv[argv.index("--task") + 1]] = made
        return made

    def start_for(self, number):
        """The worker that a recording shows, whose start was not recorded."""
        shown = recorded(number)["stdout"]["result"]["dispatch"]
        task = self.unrecorded("task-create", "--spec", "x")["result"]["task"]["id"]
        self.unrecorded("worker-start", "--task", task, "--worktree", "path:/home/user/project")
        self.ids |= {shown["id"]: self.worker.id, shown["assignee_handle"]: self.worker.terminal.handle}
        self.ids[shown["task_id"]] = task


def test_it_replies_as_the_recordings_do(start_orca):
    session = Session(start_orca())
    play, runtime = session.play, session.runtime
    play(*range(3, 26))
    run = session.worker.run
    run.waiter = SimpleNamespace(is_gone=bool)
    play(26)
    run.waiter = None
    session.ask("DP-3: approve the execution contract?", "approve, revise")
    play(27, 28, 29, 30, *range(32, 41))
    session.drain()
    play(*range(41, 49))
    session.drain()
    play(49, 50, 51, 52, 54)
    session.ask("Still open?", "yes")
    session.ids[recorded(57)["argv"][4]] = runtime.messages[-1]["id"]
    session.drain()
    play(*range(55, 63))
    session.drain()

    session.start_for(63)
    session.worker.terminal.dialog = {"source": "title"}
    play(63)
    runtime.exited(session.worker.terminal, 1)
    play(64, 65, 66, 67, 68)
    session.drain()
    runtime.settle(session.worker, "failed", "process_exited", "blocked", "closed")
    session.worker.terminal.is_open = False
    play(70, 71, 72, 73, 74, 75, 76)
    session.task_of(77)
    play(77)
    session.task_of(78)
    runtime.agents_get_ready = False
    play(78, 79)
    runtime.agents_get_ready = True

    session.ids[recorded(83)["argv"][4]] = session.unrecorded("check")["result"]["deliveryId"]
    other = session.unrecorded("terminal", "create", "--worktree", "path:/home/user/project")
    session.ids[recorded(80)["env"]["ORCA_TERMINAL_HANDLE"]] = other["result"]["terminal"]["handle"]
    play(*range(80, 87))
    session.start_for(90)
    for number, fault in ((87, "agent_prompt_stalled"), (88, "agent_prompt_blocked")):
        runtime.typing_fault = fault
        play(number)
    play(89, 90, 91)
    session.task_of(92)
    play(92, 93)


def test_with_no_runtime_it_replies_as_the_recordings_do(tmp_path):
    for real in map(recorded, (1, 2, 94)):
        code, ours = command.call(str(tmp_path / "none"), real["argv"][1:])
        assert code == real["exit"]
        compare(json.loads(ours), real["stdout"], {}, "down")


def test_the_recorded_messages_are_understood():
    def messages(number):
        return [InboxMessage(raw) for raw in recorded(number)["stdout"]["result"]["messages"]]

    question = messages(27)[1]
    assert question.question().options == ("approve", "revise")
    refused, echo, *reports = messages(48)
    assert refused.echoes_a_hold and echo.echoes_a_hold and all(report.rejection for report in reports)
    ours = question.payload["dispatchId"], question.payload["taskId"], echo.raw["from_handle"]
    assert all(message.is_from(*ours) for message in (question, refused, echo, *reports, *messages(56)))
    (crash,) = messages(65)
    assert crash.is_crash and not crash.is_from(*ours) and messages(56)[0].rejection is None
