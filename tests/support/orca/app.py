"""A stand-in Orca app: the runtime behind a socket, `orca` on PATH, and terminals with real processes.

    with stand_in(project, {"csv": [ask("Which?", "A", "B"), done("Done")]}) as orca:
        surrogate("run", mandate)  # a task's brief holds "csv"
    assert "A" in orca.heard()

A script may be a function of how many workers it has served.
"""

import ast
import json
import os
import select
import shlex
import signal
import socketserver
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.orca.runtime import CONCISE, Hangup, Refused, Runtime, parse


def run(command):
    return ["run", command]


def ask(text, *options, after_hold=()):
    return ["ask", text, options, *after_hold]


def done(body="Done", outcome="succeeded"):
    return ["done", body, outcome]


def escalate(subject, body=""):
    return ["send", *CAPABILITY, "--type", "escalation", "--subject", subject, f"--body={body}"]


IDLE, CRASH = ["idle"], ["crash"]
CAPABILITY = ("--dispatch-capability", "CAPABILITY")


class App:
    def __init__(self, folder, projects, scripts):
        self.folder, self.scripts, self.runtime = folder, scripts, Runtime(self, projects)
        self.is_printing, self.vets_mail = True, False
        self.calls, self.served, self.processes, self.faults = [], Counter(), {}, []
        # Called with a command's name and flags, just before it takes effect and just after.
        self.before = self.after = lambda name, flags: None
        (folder / "heard").touch()
        # In a folder of its own, so that only the terminals find this `claude`.
        self.program = self._executable(folder / "bin" / "orca", "command.py", folder / "s")
        self._executable(folder / "agents" / "claude", "agent.py", folder)
        # The desktop app's own environment, which owes nothing to whoever calls it.
        path = os.pathsep.join([str(folder / "agents"), str(folder / "bin"), os.environ["PATH"]])
        self.env = {"PATH": path, "HOME": os.environ["HOME"], "LANG": "C.UTF-8"}

    def _executable(self, path, script, argument):
        path.parent.mkdir()
        argv = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name(script)), str(argument)])
        path.write_text(f'#!/bin/sh\nexec {argv} "$@"\n')
        path.chmod(0o700)
        return path

    def heard(self):
        return (self.folder / "heard").read_text()

    def called(self, name):
        return [flags for called, flags in self.calls if called == name]

    @property
    def workers(self):
        return list(self.runtime.workers.values())

    def living(self):
        return [handle for handle, process in self.processes.items() if process.poll() is None]

    def start(self, terminal, command, folder):
        if command is None:
            return
        process = self.processes[terminal.handle] = subprocess.Popen(
            ["/bin/sh", "-c", command],
            cwd=folder if os.path.isdir(folder) else self.folder,
            env=self.env | {"ORCA_TERMINAL_HANDLE": terminal.handle},
            stdin=subprocess.PIPE,
            start_new_session=True,
        )
        threading.Thread(target=lambda: self.runtime.exited(terminal, process.wait()), daemon=True).start()

    def type(self, terminal, text):
        self.processes[terminal.handle].stdin.write(text.encode() + b"\n")
        self.processes[terminal.handle].stdin.flush()

    def brief(self, terminal, worker):
        key = next(key for key in self.scripts if key in worker.task.spec)
        script = self.scripts[key](self.served[key]) if callable(self.scripts[key]) else self.scripts[key]
        self.served[key] += 1
        ids = {"task": worker.task.id, "dispatch": worker.id, "capability": worker.capability}
        self.type(
            terminal,
            json.dumps(ids | {"spec": worker.task.spec, "script": script, "vets_mail": self.vets_mail}),
        )

    def end(self, terminal):
        if (process := self.processes.get(terminal.handle)) and process.poll() is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)

    def respond(self, argv, caller, is_gone=bool):
        """The exit status and what is printed."""
        result = {}
        try:
            name, flags = parse(argv, self.runtime.is_current)
            if not self.runtime.is_up:
                raise Hangup
            self.before(name, flags)
            self.calls.append((name, flags))
            result = self.runtime.perform(name, flags, caller, is_gone)
            self.after(name, flags)
        except Refused as refusal:
            return 1, {"ok": False, "error": {"code": refusal.args[0], "message": refusal.args[-1]}}
        except Hangup:
            if "mutation" not in result:
                raise
            data = {"orchestrationRequestId": result["mutation"]["requestId"]}
            return 1, {
                "ok": False,
                "error": {"code": "runtime_unavailable", "message": "Closed", "data": data},
            }
        if self.runtime.is_current and argv[0] == "orchestration" and "full" not in flags:
            result = {key: value for key, value in result.items() if key in CONCISE}
        if name == "ask":
            return int(result["timedOut"]), result
        return int(name == "worker-start" and result["state"] != "ready"), {"ok": True, "result": result}


class _Line(socketserver.StreamRequestHandler):
    def handle(self):
        def is_gone():
            return bool(select.select([self.connection], [], [], 0)[0])

        app = self.server.app
        try:
            if request := self.rfile.readline():
                code, printed = app.respond(*ast.literal_eval(request.decode()), is_gone)
                self.wfile.write(f"{code}{json.dumps(printed)}".encode())
        except (Hangup, ConnectionError):
            pass
        except Exception as error:
            app.faults.append(error)
            raise


@contextmanager
def stand_in(project, scripts=None):
    # Not $TMPDIR, which can be too long for a socket's address.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, pytest.MonkeyPatch.context() as patch:
        server = socketserver.ThreadingUnixStreamServer(f"{folder}/s", _Line)
        server.daemon_threads = True
        server.app = app = App(
            Path(folder), [project], {"": scripts} if isinstance(scripts, list) else scripts
        )
        patch.setenv("SURROGATE_ORCA", str(app.program))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield app
        finally:
            app.runtime.is_up = False
            for terminal in list(app.runtime.terminals.values()):
                app.runtime.close(terminal)
            for process in app.processes.values():
                with suppress(BrokenPipeError):
                    process.communicate()
            server.shutdown()
            server.server_close()
        assert not app.faults
