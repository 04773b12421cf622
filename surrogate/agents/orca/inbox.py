"""The Run's inbox. Orca allows one waiter, which hands each task its messages and then acknowledges."""

import asyncio
import hashlib
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from surrogate.agents.orca import cli
from surrogate.agents.orca.cli import Json, OrcaError
from surrogate.agents.orca.messages import InboxMessage
from surrogate.agents.orca.run import OrcaRun
from surrogate.agents.worker import WorkerCallbacks
from surrogate.store.home import write_whole

_WAKING = "question,worker_done,escalation"
_LONGEST_WAIT = 120
# Tasks that a restart takes back together arrive a moment apart.
_GATHERING_SECONDS = 2


@dataclass
class MessageBatch:
    messages: list[InboxMessage]
    # True once all is logged and replied to. False if the reader left first.
    handled: asyncio.Future[bool] = field(default_factory=lambda: asyncio.get_running_loop().create_future())


@dataclass(eq=False)
class InboxReader:
    owns: Callable[[InboxMessage], bool]
    callbacks: WorkerCallbacks
    # An exception says that the inbox cannot be read any more.
    batches: asyncio.Queue[MessageBatch | Exception] = field(default_factory=asyncio.Queue)
    given: list[MessageBatch] = field(default_factory=list)

    def give(self, messages: list[InboxMessage]) -> MessageBatch:
        batch = MessageBatch(messages)
        self.given = [*(other for other in self.given if not other.handled.done()), batch]
        self.batches.put_nowait(batch)
        return batch


class Inbox:
    def __init__(self, run: OrcaRun) -> None:
        self.run = run
        self._kept = run.folder / "mail"
        self._readers: list[InboxReader] = []
        self._pump: asyncio.Task[None] | None = None
        self._in_delivery = asyncio.Lock()
        self._began = 0.0

    @asynccontextmanager
    async def reading(self, reader: InboxReader) -> AsyncIterator[None]:
        """The reader first gets what came for it while it was away."""
        kept = {path: InboxMessage(json.loads(path.read_bytes())) for path in self._kept.glob("*.json")}
        own = {path: message for path, message in kept.items() if reader.owns(message)}
        earlier = own and reader.give(sorted(own.values(), key=lambda one: one.raw.get("sequence", 0)))
        self._readers.append(reader)
        if self._pump is None or self._pump.done():
            self._began, self._pump = time.monotonic(), asyncio.create_task(self._serve())
        try:
            yield
        finally:
            self._readers.remove(reader)
            if earlier and earlier.handled.done():
                for path in own:
                    path.unlink(missing_ok=True)
            for batch in reader.given:
                if not batch.handled.done():
                    batch.handled.set_result(False)
            await asyncio.shield(self._close_if_unread())

    async def _close_if_unread(self) -> None:
        if self._readers:
            return
        async with self._in_delivery:
            if not self._readers and (pump := self._pump):
                self._pump = None
                pump.cancel()
                await asyncio.wait([pump])

    async def _serve(self) -> None:
        try:
            while True:
                if (delivery := await self._next()).get("deliveryId"):
                    async with self._in_delivery:
                        await self._deliver([InboxMessage(raw) for raw in delivery["messages"]])
                        await self._acknowledge(delivery["deliveryId"])
        except Exception as error:
            for reader in self._readers:
                reader.batches.put_nowait(error)

    async def _next(self) -> Json:
        run, seconds = self.run, min(_LONGEST_WAIT, self.run.patience / 4)
        wait = {"wait": True, "types": _WAKING, "timeout_ms": max(1, round(seconds * 1000))}
        try:
            delivery = await run.call("orchestration check", seconds + cli.SECONDS, run=run.id, **wait)
            if delivery.get("deliveryId"):
                return delivery
        except OrcaError as error:
            # A dead coordinator's waiter may linger.
            if error.code != "waiter_exists":
                raise
            await asyncio.sleep(min(2, seconds))
        # Heartbeats and refused escalations end no wait.
        return await run.call("orchestration check", run=run.id)

    async def _deliver(self, messages: list[InboxMessage]) -> None:
        left = messages
        while left:
            batches = []
            for reader in self._readers:
                if own := [message for message in left if reader.owns(message)]:
                    batches.append(reader.give(own))
                    left = [message for message in left if message not in own]
            for batch in batches:
                left += [] if await batch.handled else batch.messages
            if not batches:
                if not self._readers or time.monotonic() > self._began + _GATHERING_SECONDS:
                    break
                await asyncio.sleep(0.1)
        await self._set_aside([message for message in left if message.type != "heartbeat"])

    async def _set_aside(self, messages: list[InboxMessage]) -> None:
        """Mail from a worker whose task is not running must not hold up the others, nor be lost."""
        for message in messages:
            write_whole(self._place_of(message), json.dumps(message.raw))
        for message in messages:
            if message.is_escalation and not message.echoes_a_hold and self._readers:
                sender = message.raw.get("from_handle")
                await self._readers[0].callbacks.warn(
                    f"Another Orca worker ({sender}) escalated: {message.text}"
                )

    def _place_of(self, message: InboxMessage) -> Path:
        return self._kept / f"{hashlib.sha256(message.id.encode()).hexdigest()[:16]}.json"

    async def _acknowledge(self, delivery: str) -> None:
        try:
            await self.run.once("orchestration check", run=self.run.id, ack=delivery)
        except OrcaError:
            # The messages come again and are recognised. A lasting fault shows in the next check.
            await asyncio.sleep(1)
