"""JSON-RPC with `codex app-server`: one object a line, over its standard streams."""

import asyncio
import itertools
import json
import re
from asyncio.subprocess import Process
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from surrogate.agents.codex.failures import CodexError
from surrogate.core.text import one_line, tail
from surrogate.workspace.output import Capture

Json = dict[str, Any]

TOOL_CALL = "item/tool/call"
LONGEST_LINE = 64_000_000
_EXIT_SECONDS = 5
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class RequestRefused(CodexError):
    """The server replied to a request with an error."""


class AppServerConnection:
    """Notifications and tool calls queue up for `event`. A request that `serves` lacks is refused."""

    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._stdin, self._stdout = process, process.stdin, process.stdout
        self.serves: dict[str, Callable[[], Awaitable[Json]]] = {}
        self._ids = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Json]] = {}
        self._events: asyncio.Queue[Json] = asyncio.Queue()
        self._stderr = Capture(4000, tail=True)
        self._draining = asyncio.create_task(self._stderr.drain(process.stderr))
        self._reading = asyncio.create_task(self._read())

    async def call(self, method: str, **params: object) -> Json:
        number = next(self._ids)
        waiting = self._replies[number] = asyncio.get_running_loop().create_future()
        self.send({"id": number, "method": method, "params": params})
        reply = await self._unless_ended(waiting)
        if "error" in reply:
            raise RequestRefused(
                "error", f"Codex refused {method}: {tail(one_line(reply['error']['message']), 500)}"
            )
        return dict(reply["result"])

    async def event(self) -> Json:
        if not self._events.empty():
            return self._events.get_nowait()
        return await self._unless_ended(asyncio.create_task(self._events.get()))

    def tool_result(self, request: Json, text: str, *, success: bool) -> None:
        result = {"success": success, "contentItems": [{"type": "inputText", "text": text}]}
        self.send({"id": request["id"], "result": result})

    def send(self, message: Mapping[str, object]) -> None:
        # Codex would drop a line with half a surrogate pair, and never reply to it.
        self._stdin.write(json.dumps(message, ensure_ascii=False).encode(errors="replace") + b"\n")

    async def close(self) -> None:
        """End of input makes the server save its threads, end its commands and exit."""
        self._stdin.close()
        await asyncio.wait([self._reading, self._draining], timeout=_EXIT_SECONDS)
        self._reading.cancel()
        self._draining.cancel()

    async def _unless_ended(self, waiting: "asyncio.Future[Json]") -> Json:
        either: list[asyncio.Future[Any]] = [waiting, self._reading]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if waiting.done():
                return waiting.result()
        finally:
            waiting.cancel()
        await asyncio.wait([self._draining], timeout=1)
        said = (
            self._reading.exception() or _COLOUR.sub("", self._stderr.text()).strip() or "it gave no reason"
        )
        raise CodexError("error", f"Codex ended early: {tail(one_line(str(said)), 500)}")

    async def _read(self) -> None:
        while line := await self._stdout.readline():
            # A wrapper script on PATH may print a greeting first.
            with suppress(ValueError):
                if isinstance(message := json.loads(line), dict):
                    await self._route(message)

    async def _route(self, message: Json) -> None:
        # The server numbers its own requests, so only `method` tells one from a reply.
        if "method" not in message:
            if (waiting := self._replies.pop(message.get("id", 0), None)) and not waiting.done():
                waiting.set_result(message)
        elif "id" not in message or message["method"] == TOOL_CALL:
            self._events.put_nowait(message)
        else:
            self.send({"id": message["id"], **await self._served(message["method"])})

    async def _served(self, method: str) -> Json:
        why = "Nobody is here to approve or answer this."
        if method in self.serves:
            try:
                return {"result": await self.serves[method]()}
            except CodexError as error:
                why = error.failed.reason
        return {"error": {"code": -32000, "message": why}}
