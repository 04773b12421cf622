"""The state and commands of a stand-in Orca runtime.

As release 1.4.178, `test_stand_in.py` holds it to the recordings. As the current release, which is the
default, it also has the differences that are known from Orca's source and from its users' reports.
"""

import json
import secrets
import threading
import time
import uuid
from types import SimpleNamespace as Row

WORKER = "dispatch-capability from"
FLAGS = {
    "status": "",
    "worktree list": "limit",
    "terminal create": "worktree title command",
    "terminal wait": "terminal for timeout-ms",
    "terminal send": "terminal text enter",
    "terminal close": "terminal",
    "run-list": "",
    "run-current": "from",
    "run-create": "objective from retry-request",
    "run-use": "id from retry-request",
    "task-create": "run spec from retry-request",
    "task-list": "run brief from",
    "worker-start": "run task worktree agent terminal model on timeout-ms retry-of from retry-request",
    "worker-list": "run",
    "worker-show": "dispatch",
    "worker-retain": "dispatch retry-request",
    "worker-keep-open": "dispatch retry-request",
    "worker-release": "dispatch retry-request",
    "worker-stop": "dispatch retry-request",
    "check": "run ack peek wait types timeout-ms terminal retry-request",
    "reply": "run id body from retry-request",
    "ask": f"{WORKER} question options resume timeout-ms",
    "send": f"{WORKER} run to type subject body task-id dispatch-id outcome phase files-modified"
    " retry-request",
}
SETTLED = ("succeeded", "failed", "stopped")


# All that is left of a reply without `--full`.
CONCISE = {"dispatchId", "taskId", "state", "messages", "count", "answer", "messageId", "timedOut"}


class Refused(Exception):
    """With a code, and maybe a message."""


class Hangup(Exception):
    """The connection drops with no reply."""


def new(kind):
    return f"{kind}_{secrets.token_hex(6)}"


def parse(argv, is_current):
    whole = {"full"} if is_current and argv[0] == "orchestration" else set()
    argv = argv[argv[0] == "orchestration" :]
    length = 2 if argv[0] in ("terminal", "worktree") else 1
    name, flags, last = " ".join(argv[:length]), {}, None
    for word in argv[length:]:
        if word.startswith("--"):
            last, equals, value = word[2:].partition("=")
            flags[last] = value if equals else True
        else:
            flags[last] = word
    if name == ("worker-retain" if is_current else "worker-keep-open"):
        raise Refused("invalid_argument", f"Unknown command: orchestration {name}")
    if unknown := set(flags) - {"json", "environment", *whole, *FLAGS[name].split()}:
        raise Refused("invalid_argument", f"Unknown flag --{unknown.pop()} for command: {name}")
    return name, flags


class Runtime:
    """`host` starts, types into and ends the processes of terminals."""

    def __init__(self, host, projects):
        self.host, self.projects = host, [str(project) for project in projects]
        self.changed = threading.Condition()
        self.terminals, self.runs, self.tasks, self.workers = {}, {}, {}, {}
        self.messages, self.answers, self.deliveries, self.requests = [], {}, {}, {}
        self.servers = {"box"}
        self.is_current, self.version = True, "1.4.265"
        # Faults that a test may switch on.
        self.is_up, self.agents_get_ready, self.drops, self.typing_fault = True, True, (), None

    def perform(self, name, flags, caller, is_gone):
        with self.changed:
            flags = dict(flags)
            request, given = flags.pop("retry-request", None), (name, flags, caller)
            if request in self.requests:
                if self.requests[request][0] != given:
                    raise Refused("request_mismatch")
                return self.requests[request][1] | {"mutation": {"requestId": request, "replayed": True}}
            if request and self.is_current:
                raise Refused("invalid_argument", "--retry-request must be the UUID that Orca reported")
            call = Row(caller=caller, is_gone=is_gone, get=flags.get)
            result = getattr(self, name.replace(" ", "_").replace("-", "_"))(call)
            if "retry-request" in FLAGS[name] and name != "check":
                self.requests[request := request or str(uuid.uuid4())] = given, result
                result |= {"mutation": {"requestId": request, "replayed": False}}
            self.changed.notify_all()
            return result

    def wait(self, call, condition):
        deadline = time.monotonic() + int(call.get("timeout-ms", 600_000)) / 1000
        self.changed.notify_all()
        while not condition() and time.monotonic() < deadline:
            self.changed.wait(0.05)
            if not self.is_up or call.is_gone():
                raise Hangup
        return bool(condition())

    def status(self, call):
        runtime = {"state": "ready", "reachable": True, "capabilities": ["orchestration.contract.v1"]}
        return {"runtime": runtime | {"appVersion": self.version}}

    def worktree_list(self, call):
        trees = [{"path": path, "isMainWorktree": True} for path in self.projects]
        return {"worktrees": trees, "totalCount": len(trees), "truncated": False}

    def open_terminal(self, call, command, server=None):
        folder = call.get("worktree").removeprefix("path:")
        if folder not in self.projects and not server:
            raise Refused("selector_not_found")
        terminal = Row(handle=new("term"), is_open=True, server=server, output_at=0, dialog=None)
        self.terminals[terminal.handle] = terminal
        self.host.start(terminal, command, folder)
        return terminal

    def terminal(self, call):
        terminal = self.terminals.get(call.get("terminal"))
        if not terminal or not terminal.is_open or terminal.server != call.get("environment"):
            raise Refused("terminal_handle_stale")
        return terminal

    def close(self, terminal):
        terminal.is_open = False
        self.host.end(terminal)

    def exited(self, terminal, code):
        with self.changed:
            was_open, terminal.is_open = terminal.is_open, False
            if was_open and (worker := self.worker_in(terminal.handle)):
                why = f"Agent process exited with code {code}"
                self.settle(worker, "failed", "process_exited", "ready", why)
                cause = {"exitCode": code, "exitCause": {"kind": "exited", "exitCode": code}}
                ids = {"taskId": worker.task.id, "dispatchId": worker.id, "handle": terminal.handle}
                self.post(worker.run, terminal.handle, "escalation", "Agent exited", why, ids | cause)
            self.changed.notify_all()

    def terminal_create(self, call):
        return {"terminal": {"handle": self.open_terminal(call, call.get("command")).handle}}

    def terminal_wait(self, call):
        return {"wait": {"handle": self.terminal(call).handle, "satisfied": self.agents_get_ready}}

    def terminal_send(self, call):
        terminal = self.terminal(call)
        if self.typing_fault:
            raise Refused(self.typing_fault)
        self.host.type(terminal, call.get("text"))
        return {"send": {"handle": terminal.handle, "accepted": True}}

    def terminal_close(self, call):
        self.close(self.terminal(call))
        return {"close": {"handle": call.get("terminal"), "ptyKilled": True}}

    def sender(self, call):
        """With no handle, it borrows one."""
        handle = call.caller or next(iter(self.terminals), None)
        if handle not in self.terminals or not self.terminals[handle].is_open:
            raise Refused("no_active_sender_terminal")
        return handle

    def bound(self, call):
        return next((run for run in self.runs.values() if run.coordinator == self.sender(call)), None)

    def coordinated(self, call):
        run = self.runs[call.get("run")] if call.get("run") else self.bound(call)
        if run is None:
            raise Refused("run_required")
        if run.coordinator != self.sender(call):
            raise Refused("consumer_fenced")
        return run

    def described(self, run):
        return {"id": run.id, "coordinator_handle": run.coordinator, "legacy": 0}

    def run_list(self, call):
        legacy = {"id": "run_legacy_local", "coordinator_handle": None, "legacy": 1}
        return {"runs": [*map(self.described, self.runs.values()), legacy]}

    def run_current(self, call):
        self.sender(call)
        return {"run": (run := self.bound(call)) and self.described(run)}

    def run_create(self, call):
        run = Row(id=new("run"), coordinator=self.sender(call), generation=1, delivery=None, waiter=None)
        self.runs[run.id] = run
        return {"run": self.described(run), "binding": {"consumerGeneration": 1}}

    def run_use(self, call):
        run = self.runs[call.get("id")]
        if run.coordinator != self.sender(call):
            run.coordinator, run.generation, run.delivery = self.sender(call), run.generation + 1, None
        return {"run": self.described(run), "binding": {"consumerGeneration": run.generation}}

    def task_create(self, call):
        task = Row(id=new("task"), run=self.coordinated(call), spec=call.get("spec"), status="ready")
        self.tasks[task.id], task.result = task, None
        return {"task": {"id": task.id, "status": task.status}}

    def task_list(self, call):
        run = self.coordinated(call)
        tasks = (task for task in self.tasks.values() if task.run is run)
        return {"tasks": [{"id": task.id, "status": task.status, "result": task.result} for task in tasks]}

    def worker_start(self, call):
        run, task, server = self.coordinated(call), self.tasks[call.get("task")], call.get("on")
        if task.status not in (("failed", "blocked") if call.get("retry-of") else ("ready",)):
            raise Refused("task_not_startable")
        if server and server not in self.servers:
            raise Refused("invalid_argument")
        adopted = call.get("terminal") is not None
        terminal = self.terminal(call) if adopted else self.open_terminal(call, "exec claude", server)
        worker = Row(id=new("ctx"), run=run, task=task, terminal=terminal, adopted=adopted, release=None)
        worker.capability, worker.heartbeat, worker.error = new("dcap"), None, None
        worker.state, worker.stage, task.status = "ready", "input_accepted", "dispatched"
        self.workers[worker.id] = worker
        effect = {"kind": "terminal", "action": "reused" if adopted else "created", "id": terminal.handle}
        result = {"taskId": task.id, "dispatchId": worker.id, "effects": [effect]}
        if self.agents_get_ready:
            self.host.brief(terminal, worker)
        else:
            self.settle(worker, "failed", "agent_readiness", "failed", "timeout")
            result |= {"failedStage": worker.stage, "lastError": worker.error, "residualResources": [effect]}
        return result | {"state": worker.state, "stage": worker.stage}

    def settle(self, worker, state, stage, status, error=None):
        worker.state, worker.stage, worker.task.status, worker.error = state, stage, status, error

    def worker_in(self, handle):
        active = (worker for worker in self.workers.values() if worker.state == "ready")
        return next((worker for worker in active if worker.terminal.handle == handle), None)

    def worker(self, call):
        if call.get("dispatch") not in self.workers:
            raise Refused("dispatch_not_found")
        return self.workers[call.get("dispatch")]

    def worker_list(self, call):
        workers = (worker for worker in self.workers.values() if worker.run.id == call.get("run"))
        return {
            "workers": [{"dispatchId": w.id, "taskId": w.task.id, "workerState": w.state} for w in workers]
        }

    def worker_show(self, call):
        worker = self.worker(call)
        terminal = worker.terminal
        terminal.output_at += self.host.is_printing
        seen = {"status": "live", "agentWait": terminal.dialog} if terminal.is_open else {"status": "exited"}
        names = "lastError lastHeartbeatAt agentTerminalHandle"
        error, beat, handle = (
            names if self.is_current else "last_error last_heartbeat_at agent_terminal_handle"
        ).split()
        return {
            "dispatch": {"id": worker.id, "task_id": worker.task.id, beat: worker.heartbeat},
            "worker": {
                "state": worker.state,
                "stage": worker.stage,
                error: worker.error,
                handle: terminal.handle,
            },
            "terminal": {"handle": terminal.handle, "lastOutputAt": terminal.output_at},
            "observation": seen,
        }

    def worker_retain(self, call):
        self.worker(call).release = "retained"
        return {"state": "retained"}

    worker_keep_open = worker_retain

    def worker_release(self, call):
        worker = self.worker(call)
        if worker.state not in SETTLED:
            raise Refused("dispatch_inactive")
        before, worker.release = worker.release, "released"
        if not worker.adopted:
            self.close(worker.terminal)
        return {"state": "already_released" if before == "released" else "released"}

    def worker_stop(self, call):
        worker = self.worker(call)
        if worker.state in SETTLED:
            return {"state": worker.state, "alreadySettled": True}
        if worker.state == "stop_unknown":
            raise Refused("dispatch_inactive")
        if worker.adopted or worker.state != "ready":
            self.settle(worker, "stop_unknown", "stop_outcome_unknown", "blocked")
        else:
            self.settle(worker, "stopped", "process_stopped", "blocked")
            self.close(worker.terminal)
        return {"state": worker.state, "alreadySettled": False}

    def post(self, run, sender, kind, subject, body, payload, to=None):
        message = {"id": new("msg"), "from_handle": sender, "to_handle": to or f"run:{run.id}", "type": kind}
        message |= {"subject": subject, "body": body, "payload": payload and json.dumps(payload)}
        message |= {"read": int(kind in self.drops), "sequence": len(self.messages) + 1}
        self.messages.append(message)
        return message

    def unread(self, address):
        return [
            message for message in self.messages if message["to_handle"] == address and not message["read"]
        ]

    def check(self, call):
        if not call.get("run") and not self.bound(call):
            worker = self.worker_in(call.caller)
            mail = self.unread(f"dispatch:{worker.id}") if worker else []
            for message in mail:
                message["read"] = 1
            return {"messages": mail, "count": len(mail)}
        run, ack = self.coordinated(call), call.get("ack")
        if ack:
            self.acknowledge(run, ack)
        address, replayed = f"run:{run.id}", run.delivery is not None
        arrived = replayed or not call.get("wait") or self.wait_for_mail(call, run, address)
        if self.is_current:
            # No delivery: a plain check takes the mail for good.
            mail = self.unread(address) if arrived else []
            for message in () if call.get("peek") else mail:
                message["read"] = 1
            return {"messages": mail, "count": len(mail), "timedOut": not arrived}
        if arrived and not run.delivery and (mail := self.unread(address)[:50]):
            run.delivery = Row(id=new("delivery"), messages=mail, generation=run.generation)
            self.deliveries[run.delivery.id] = run.delivery
        result = {"deliveryId": None, "messages": [], "acknowledged": ack, "timedOut": not arrived}
        if run.delivery:
            result |= {"deliveryId": run.delivery.id, "messages": run.delivery.messages, "replayed": replayed}
        return result | {"count": len(result["messages"])}

    def wait_for_mail(self, call, run, address):
        if run.waiter and not run.waiter.is_gone():
            raise Refused("waiter_exists")
        run.waiter, kinds = call, call.get("types", "question,worker_done,escalation,status").split(",")
        try:
            arrived = self.wait(call, lambda: any(one["type"] in kinds for one in self.unread(address)))
        finally:
            run.waiter = None if run.waiter is call else run.waiter
        self.coordinated(call)
        return arrived

    def acknowledge(self, run, name):
        if name not in self.deliveries:
            raise Refused("stale_delivery")
        if self.deliveries[name].generation != run.generation:
            raise Refused("consumer_fenced")
        for message in self.deliveries[name].messages:
            message["read"] = 1
        if run.delivery is self.deliveries[name]:
            run.delivery = None

    def reply(self, call):
        question = next((message for message in self.messages if message["id"] == call.get("id")), None)
        if question is None:
            raise Refused("runtime_error")
        worker = self.workers[json.loads(question["payload"])["dispatchId"]]
        if worker.run.coordinator != self.sender(call):
            raise Refused("consumer_fenced")
        duplicate = question["id"] in self.answers
        if not duplicate and worker.state != "ready":
            raise Refused("dispatch_inactive")
        if self.answers.setdefault(question["id"], call.get("body")) != call.get("body"):
            raise Refused("answer_conflict")
        return {"question": {"status": "answered", "answer_body": call.get("body")}, "duplicate": duplicate}

    def ask(self, call):
        worker = self.worker_in(call.caller)
        if not worker or call.get("dispatch-capability") != worker.capability:
            raise Refused("dispatch_capability_invalid")
        if not (asked := call.get("resume")):
            text, options = call.get("question"), [o.strip() for o in call.get("options", "").split(",") if o]
            payload = {
                "taskId": worker.task.id,
                "dispatchId": worker.id,
                "question": text,
                "options": options,
            }
            asked = self.post(worker.run, f"dispatch:{worker.id}", "question", "Question", text, payload)[
                "id"
            ]
        # Through an outage too, as a worker that resumes its question would.
        deadline = int(call.get("timeout-ms", 600_000)) / 1000
        self.changed.notify_all()
        self.changed.wait_for(lambda: asked in self.answers or not worker.terminal.is_open, deadline)
        return {"answer": self.answers.get(asked), "messageId": asked, "timedOut": asked not in self.answers}

    def send(self, call):
        kind, subject, body = call.get("type", "status"), call.get("subject"), call.get("body", "")
        if to := call.get("to"):
            return {"message": self.post(self.coordinated(call), call.caller, kind, subject, body, None, to)}
        worker = self.worker_in(call.caller)
        if not worker:
            raise Refused("dispatch_capability_invalid")
        named = {"taskId": "task-id", "dispatchId": "dispatch-id", "outcome": "outcome"}
        payload = {key: call.get(flag) for key, flag in named.items() if call.get(flag)}
        payload |= {"dispatchId": worker.id} if kind == "escalation" else {}
        fault = None
        if call.get("dispatch-capability") != worker.capability:
            fault = "dispatch_capability_invalid"
        elif kind == "worker_done" and "taskId" not in payload:
            fault = "missing_task_id"
        if fault:
            payload["_orcaLifecycleRejection"] = {"code": fault, "reason": fault}
            shown = kind if kind == "worker_done" else "status"
            self.post(worker.run, call.caller, shown, f"Rejected {kind}: {subject}", body, payload)
            raise Refused(fault)
        message = self.post(worker.run, call.caller, kind, subject, body, payload)
        if kind == "heartbeat":
            worker.heartbeat = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        if kind == "worker_done":
            outcome = payload["outcome"]
            self.settle(worker, outcome, "settled", "completed" if outcome == "succeeded" else "failed")
            worker.task.result = json.dumps({"outcome": outcome, "messageId": message["id"], "body": body})
        return {"message": message}
