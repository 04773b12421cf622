"""Starting, telling, retaining and stopping one task's worker. Each step is logged before the next."""

import hashlib
import json
import secrets
from contextlib import suppress
from dataclasses import replace
from typing import Any

from surrogate.agents.orca import cli
from surrogate.agents.orca.cli import Json, OrcaError, as_object
from surrogate.agents.orca.hook_files import HookFiles
from surrogate.agents.orca.messages import InboxMessage
from surrogate.agents.orca.run import OrcaRun
from surrogate.agents.orca.ticket import DispatchRecord
from surrogate.agents.worker import Turn, WorkerCallbacks
from surrogate.report.templating import render
from surrogate.store.home import write_whole

SETTLED = ("succeeded", "failed", "stopped")
_START_SECONDS = 120
# Without the flag, Orca prints only the subject.
_NUDGE = "The coordinator has sent you mail. Read it with your preamble's orchestration check, and `--json`."


class Dispatch:
    def __init__(self, run: OrcaRun, turn: Turn, callbacks: WorkerCallbacks) -> None:
        self.run, self.turn, self._callbacks = run, turn, callbacks
        self._copy = run.folder / "tickets" / f"{turn.spec.id}.json"
        self._news = hashlib.sha256(turn.message.encode(errors="replace")).hexdigest()[:16]
        logged = DispatchRecord.of(turn.session)
        latest = DispatchRecord.of(json.loads(self._copy.read_bytes())) if self._copy.exists() else logged
        # After an overturn or an exploration, the worker knows things that the task must forget.
        self.is_outdated = latest.step > logged.step
        self.ticket = latest if self.is_outdated else logged
        self.was_woken = False

    @property
    def hook_files(self) -> HookFiles:
        return HookFiles(self.run.folder, self.ticket.key)

    @property
    def has_news(self) -> bool:
        return self.ticket.told != self._news

    def sent(self, message: InboxMessage) -> bool:
        return message.is_from(self.ticket.dispatch, self.ticket.task, self.ticket.terminal)

    async def save(self, **changes: Any) -> None:
        self.ticket = replace(self.ticket, **changes, step=self.ticket.step + 1)
        await self._callbacks.remember(self.ticket.session())
        write_whole(self._copy, json.dumps(self.ticket.session()))

    def forget(self) -> None:
        self.ticket, self.is_outdated = DispatchRecord(step=self.ticket.step), False

    async def start(self) -> None:
        """Always as a new Orca task, whose spec has the rulings so far. Orca cannot change a spec."""
        run, spec = self.run, self.turn.spec
        await self.save(key=secrets.token_hex(8), phase="starting", told=self._news)
        worktree = f"path:{spec.project}"
        placement = {"on": spec.on, "agent": "claude", "model": spec.model}
        if not spec.on:
            placement = {"terminal": await self._open_terminal(worktree)}
        text = render("brief-orca.md.j2", brief=self.turn.brief, spec=spec, folder=self.turn.run_config.cwd)
        made = await run.change("orchestration task-create", run=run.id, spec=text)
        await self.save(task=made["task"]["id"])
        try:
            started = await run.change(
                "orchestration worker-start",
                _START_SECONDS + cli.SECONDS,
                run=run.id,
                task=self.ticket.task,
                worktree=worktree,
                timeout_ms=_START_SECONDS * 1000,
                **placement,
            )
        except OrcaError as error:
            # A start that a restart of Orca cut off may have happened.
            if error.is_outage or not await self.find():
                raise
        else:
            await self.save(dispatch=started["dispatchId"], phase="working")

    async def _open_terminal(self, worktree: str) -> str:
        """Orca takes no arguments for an agent, so we start it with our hook and let Orca adopt it."""
        command = self.hook_files.install(self.turn)
        made = await self.run.call(
            "terminal create", worktree=worktree, title=self.turn.spec.id, command=command
        )
        await self.save(terminal=made["terminal"]["handle"])
        idle = {"terminal": self.ticket.terminal, "for_": "tui-idle", "timeout_ms": _START_SECONDS * 1000}
        try:
            waited = await self.run.call("terminal wait", _START_SECONDS + cli.SECONDS, **idle)
        except OrcaError as error:
            if error.is_outage:
                raise
            raise OrcaError("agent_unconfigured", f"Claude Code did not get ready ({error.code})") from None
        if as_object(waited.get("wait")).get("satisfied") is False:
            raise OrcaError("agent_unconfigured", "Claude Code waits in a dialog")
        return self.ticket.terminal

    async def find(self) -> bool:
        """Whether a start whose reply never came has made a worker."""
        if not self.ticket.task:
            return False
        workers = (await self.run.call("orchestration worker-list", run=self.run.id))["workers"]
        if ours := [worker for worker in workers if worker["taskId"] == self.ticket.task]:
            await self.save(dispatch=ours[0]["dispatchId"], phase="working")
        return bool(ours)

    async def look(self) -> Json:
        try:
            shown = await self.run.call("orchestration worker-show", dispatch=self.ticket.dispatch)
        except OrcaError as error:
            if error.code != "dispatch_not_found":
                raise
            return {"worker": {"state": "failed", "last_error": "Orca no longer knows it"}}
        if (handle := cli.field(shown["worker"], "agent_terminal_handle")) and handle != self.ticket.terminal:
            await self.save(terminal=handle)
        return shown

    async def stored_report(self) -> Json:
        """The copy of the worker's `worker_done` that Orca keeps with the task."""
        tasks = (await self.run.call("orchestration task-list", run=self.run.id))["tasks"]
        return next((as_object(task.get("result")) for task in tasks if task["id"] == self.ticket.task), {})

    async def tell(self, subject: str, body: str) -> bool:
        """Whether the agent reacted. Mail alone wakes no idle worker, and is accepted even for a dead one."""
        run, ticket = self.run, self.ticket
        mail = {"to": f"dispatch:{ticket.dispatch}", "subject": subject, "body": body}
        try:
            await run.change("orchestration send", run=run.id, **mail)
            self.hook_files.lift_hold()
            nudge = {"terminal": ticket.terminal, "text": _NUDGE, "enter": True}
            typed = await run.call("terminal send", **nudge, environment=self.turn.spec.on)
        except OrcaError as error:
            if error.is_outage or error.code == "consumer_fenced":
                raise
            return False
        return bool(as_object(typed.get("send")).get("accepted"))

    async def wake(self) -> bool:
        self.was_woken = await self.tell("Go on", self.turn.message)
        if self.was_woken:
            await self.save(phase="working", told=self._news)
        return self.was_woken

    async def retain(self) -> None:
        self.hook_files.hold()
        try:
            await self._keep_open()
        except OrcaError as error:
            if not error.is_outage:
                risk = "If Orca closes the worker, the task starts anew from its files"
                await self._callbacks.warn(f"The waiting worker could not be kept open. {risk}. {error}")
        await self.save(phase="held", stop_is_due=True)

    async def _keep_open(self) -> None:
        try:
            await self.run.once("orchestration worker-keep-open", dispatch=self.ticket.dispatch)
        except OrcaError as error:
            if error.code != "invalid_argument":
                raise
            # Its name in earlier releases.
            await self.run.once("orchestration worker-retain", dispatch=self.ticket.dispatch)

    async def doubt(self) -> None:
        await self.save(phase="doubted", told=self._news)

    async def log_refusals(self) -> None:
        if refusals := self.hook_files.refusals(self.ticket.refusals):
            for row in refusals:
                await self._callbacks.blocked(row.get("line"), row.get("command", ""), row.get("reason", ""))
            await self.save(refusals=self.ticket.refusals + len(refusals))

    async def end(self, *, is_settled: bool = False) -> bool:
        """Whether the worker is known to be gone. It does not wait for a runtime that is down."""
        ticket, is_local = self.ticket, not self.turn.spec.on
        self.hook_files.hold()
        is_settled = is_settled or (await self._stop() if ticket.dispatch else not ticket.task)
        if is_local:
            # Orca never closes a terminal that it has adopted.
            if ticket.terminal:
                await self._try("terminal close", terminal=ticket.terminal)
            await self.hook_files.end_processes()
            await self.log_refusals()
        if is_settled and ticket.dispatch:
            await self._try("orchestration worker-release", dispatch=ticket.dispatch)
        return is_settled or is_local

    async def _stop(self) -> bool:
        # Refused when the agent's exit wins a race with it, and accepted the second time.
        for _ in range(2):
            if stopped := await self._try("orchestration worker-stop", dispatch=self.ticket.dispatch):
                return stopped.get("state") in SETTLED
        return False

    async def _try(self, command: str, **flags: object) -> Json:
        with suppress(OrcaError):
            return await self.run.once(command, **flags)
        return {}
