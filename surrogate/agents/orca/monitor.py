"""Following a worker through its messages and Orca's view of it, until its turn ends."""

import asyncio
import time

from surrogate.agents.orca.cli import Json, OrcaError, as_object, field
from surrogate.agents.orca.dispatch import SETTLED, Dispatch
from surrogate.agents.orca.inbox import InboxReader, MessageBatch
from surrogate.agents.orca.messages import InboxMessage, report
from surrogate.agents.worker import Ending, Failed, Finished, Held, WorkerCallbacks
from surrogate.core.question import spoken
from surrogate.core.text import head, one_line

MOST_REJECTIONS = 3
_SPARE_IDS = 4
_IN_TRANSIT = ("starting", "stopping")
# The brief was typed in, and Orca has yet to see the agent react.
_UNOBSERVED = "turn_start_unobserved"
_RESEND = (
    "Orca rejected your worker_done: {why} Send it again with the exact command of your preamble, "
    "with its capability, task id and dispatch id."
)


class WorkerMonitor:
    def __init__(self, dispatch: Dispatch, callbacks: WorkerCallbacks) -> None:
        self.reader = InboxReader(dispatch.sent, callbacks)
        # The worker showed no sign of life at the last look.
        self.is_quiet = False
        # Orca has closed the dispatch.
        self.is_settled = False
        self.interval = min(30, dispatch.turn.silence / 16)
        self._dispatch, self._callbacks = dispatch, callbacks
        self._pulse: object = None
        self._rejections = 0
        self._dialog_since: float | None = None

    async def until_it_ends(self) -> Ending:
        while True:
            if ending := await self._judge(await self._dispatch.look()) or await self.read(self.interval):
                return ending

    async def read(self, seconds: float) -> Ending | None:
        """Deal with the messages of the next `seconds`, or up to one that ends the turn."""
        until = asyncio.get_running_loop().time() + seconds
        while True:
            try:
                async with asyncio.timeout_at(until):
                    batch = await self.reader.batches.get()
            except TimeoutError:
                await self._dispatch.log_refusals()
                return None
            if isinstance(batch, Exception):
                raise batch
            if ending := await self._handle_all(batch):
                return ending

    async def _handle_all(self, batch: MessageBatch) -> Ending | None:
        dispatch, ending = self._dispatch, None
        self.is_quiet = False
        await dispatch.log_refusals()
        for message in batch.messages:
            handled = dispatch.ticket.handled.split()
            if message.type == "heartbeat" or message.id in handled:
                continue
            ending = await self._handle(message) or ending
            # Only the latest delivery can come again, though mail that was set aside may be read before it.
            recent = [*handled, message.id][-len(batch.messages) - _SPARE_IDS :]
            await dispatch.save(handled=" ".join(recent))
        batch.handled.set_result(True)
        return ending

    async def _handle(self, message: InboxMessage) -> Ending | None:
        if message.type == "question":
            return await self._answer(message)
        if message.type == "worker_done":
            if message.rejection is not None:
                return await self._ask_to_resend(message.rejection)
            self.is_settled = True
            return report(message.payload.get("outcome"), message.body or message.text)
        if message.is_crash:
            self.is_settled = True
            return Failed(kind="error", reason=f"Orca says: {one_line(message.text)}")
        if message.is_escalation:
            return await self._escalated(message)
        if message.rejection is None:
            await self._callbacks.note(message.text)
        return None

    async def _answer(self, message: InboxMessage) -> Ending | None:
        dispatch = self._dispatch
        reply = await self._callbacks.ask([message.question()], message=message.id)
        if reply.hold is not None:
            dispatch.hook_files.hold()
        body = spoken(reply.answers[0]) if reply.hold is None else f"HOLD: {reply.hold}"
        heard_hold = reply.hold is not None
        try:
            # It needs no request id: Orca takes the same reply again as a no-op.
            await dispatch.run.call("orchestration reply", run=dispatch.run.id, id=message.id, body=body)
        except OrcaError as error:
            if error.code == "answer_conflict" and dispatch.was_woken:
                # A HOLD has used the question up, and the user's answer has gone by mail.
                heard_hold = True
            elif error.code in ("answer_conflict", "dispatch_inactive"):
                asked = head(one_line(message.body), 200)
                await self._callbacks.warn(f"The reply to “{asked}” was not delivered. {error}")
            else:
                raise
        if heard_hold != dispatch.ticket.echo_is_due:
            await dispatch.save(echo_is_due=heard_hold)
        if reply.hold is None:
            return None
        await dispatch.retain()
        return Held()

    async def _escalated(self, message: InboxMessage) -> Ending | None:
        dispatch = self._dispatch
        if message.echoes_a_hold and dispatch.ticket.echo_is_due:
            await dispatch.save(echo_is_due=False)
            return None
        if message.is_stop and dispatch.ticket.stop_is_due:
            await dispatch.save(stop_is_due=False)
            return None
        # The hold is logged only after the acknowledgement.
        await self._callbacks.warn(f"The worker escalated: {message.text}")
        await dispatch.retain()
        return Finished(text=message.text, outcome="blocked")

    async def _ask_to_resend(self, why: str) -> Ending | None:
        self._rejections += 1
        if self._rejections >= MOST_REJECTIONS:
            return Failed(kind="error", reason=f"Orca kept rejecting the worker's report: {why}")
        await self._callbacks.warn(f"Orca rejected the worker's report, so the task is not done yet: {why}")
        if self._dispatch.ticket.phase == "working":
            await self._dispatch.tell("Report again", _RESEND.format(why=why))
        return None

    async def _judge(self, shown: Json) -> Ending | None:
        worker, state = shown["worker"], shown["worker"].get("state")
        if state in SETTLED:
            self.is_settled = True
            return await self._settled(worker)
        if state != "ready" and state not in _IN_TRANSIT and worker.get("stage") != _UNOBSERVED:
            return Failed(kind="error", reason=f"Orca has lost track of the worker ({state})")
        terminal = as_object(shown.get("terminal"))
        pulse = field(shown.get("dispatch"), "last_heartbeat_at"), terminal.get("lastOutputAt")
        self.is_quiet, self._pulse = pulse == self._pulse, pulse
        if as_object(shown.get("observation")).get("agentWait"):
            return await self._in_dialog()
        self._dialog_since = None
        return None

    async def _settled(self, worker: Json) -> Ending:
        if worker["state"] != "succeeded" and worker.get("stage") != "settled":
            why = field(worker, "last_error") or worker.get("stage")
            return Failed(kind="error", reason=f"the worker has {worker['state']} in Orca: {why}")
        if ending := await self.read(max(self.interval, 2)):
            return ending
        stored = await self._dispatch.stored_report()
        if stored.get("messageId") not in self._dispatch.ticket.handled.split():
            await self._callbacks.warn(
                "Orca's inbox has stalled: the worker's report was read from its task."
            )
        return report(worker["state"], stored.get("body") or f"The worker has {worker['state']}.")

    async def _in_dialog(self) -> Ending | None:
        """Never restarted, since the same dialog would come again."""
        self.is_quiet = False
        text = (
            f"The worker waits for a person in a dialog, in Orca's terminal {self._dispatch.ticket.terminal}."
        )
        if self._dialog_since is None:
            self._dialog_since = time.monotonic()
            await self._callbacks.warn(text)
        if time.monotonic() - self._dialog_since < self._dispatch.turn.silence:
            return None
        await self._dispatch.retain()
        return Finished(text=f"{text} Deal with it there, and then answer this hold.", outcome="blocked")
