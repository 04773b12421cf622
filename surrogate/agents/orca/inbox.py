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
                await (self._take_delivery() if cli.is_earlier_release() else self._peek_and_take())
        except Exception as error:
            for reader in self._readers:
                reader.batches.put_nowait(error)

    async def _take_delivery(self) -> None:
        """An earlier release repeats a delivery until it is acknowledged."""
        if not (delivery := await self._wait()).get("deliveryId"):
            # Heartbeats and refused escalations end no wait.
            delivery = await self.run.call("orchestration check", run=self.run.id)
        if delivery.get("deliveryId"):
            async with self._in_delivery:
                await self._deliver(_messages(delivery))
                await self._acknowledge(delivery["deliveryId"])

    async def _peek_and_take(self) -> None:
        """The current release forgets a message once it is taken, so each is put on our disk before that."""
        waiting = _messages(await self._wait(peek=True))
        async with self._in_delivery:
            self._keep(waiting)
            try:
                delivery = await self.run.once("orchestration check", run=self.run.id)
            except OrcaError as error:
                if error.code == "consumer_fenced":
                    raise
                # They may have been taken all the same.
                delivery = {}
            messages = list({message.id: message for message in (*_messages(delivery), *waiting)}.values())
            self._keep(messages)
            left = await self._deliver(messages)
            for message in messages:
                if message not in left:
                    self._place_of(message).unlink(missing_ok=True)
            if delivery.get("deliveryId"):
                await self._acknowledge(delivery["deliveryId"])
        if not delivery:
            await asyncio.sleep(1)

    async def _wait(self, **flags: object) -> Json:
        run, seconds = self.run, min(_LONGEST_WAIT, self.run.patience / 4)
        flags |= {"wait": True, "types": _WAKING, "timeout_ms": max(1, round(seconds * 1000))}
        try:
            return await run.call("orchestration check", seconds + cli.SECONDS, run=run.id, **flags)
        except OrcaError as error:
            # A dead coordinator's waiter may linger.
            if error.code != "waiter_exists":
                raise
            await asyncio.sleep(min(2, seconds))
        return {}

    async def _deliver(self, messages: list[InboxMessage]) -> list[InboxMessage]:
        """Gives those that no reader handled."""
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
        return left

    async def _set_aside(self, messages: list[InboxMessage]) -> None:
        """Mail from a worker whose task is not running must not hold up the others, nor be lost."""
        self._keep(messages)
        for message in messages:
            if message.is_escalation and not (message.echoes_a_hold or message.is_stop) and self._readers:
                sender = message.raw.get("from_handle")
                await self._readers[0].callbacks.warn(
                    f"Another Orca worker ({sender}) escalated: {message.text}"
                )

    def _keep(self, messages: list[InboxMessage]) -> None:
        for message in messages:
            if message.type != "heartbeat":
                write_whole(self._place_of(message), json.dumps(message.raw))

    def _place_of(self, message: InboxMessage) -> Path:
        return self._kept / f"{hashlib.sha256(message.id.encode()).hexdigest()[:16]}.json"

    async def _acknowledge(self, delivery: str) -> None:
        try:
            await self.run.once("orchestration check", run=self.run.id, ack=delivery)
        except OrcaError:
            # The messages come again and are recognised. A lasting fault shows in the next check.
            await asyncio.sleep(1)


def _messages(delivery: Json) -> list[InboxMessage]:
    return [InboxMessage(raw) for raw in delivery.get("messages", ())]
