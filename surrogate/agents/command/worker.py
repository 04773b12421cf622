"""A worker that is any program: the brief goes in on standard input, and exit 0 claims the task is done."""

import asyncio
import os
import tempfile
from collections.abc import Sequence
from contextlib import closing
from typing import cast

from surrogate.agents.reach import reaching
from surrogate.agents.selftest import try_sandbox
from surrogate.agents.worker import Capabilities, Ending, Failed, Finished, Turn, WorkerCallbacks
from surrogate.core.text import tail
from surrogate.workspace.launcher import Launcher

KEPT_BYTES = 64_000
# A program that prints faster than this waits on its pipe, so a flood costs the coordinator little.
BYTES_PER_SECOND = 16_000_000
_REPORTED = 2_000
_DRAIN_SECONDS = 2

HOW_TO_ASK = (
    'Run `surrogate ask --question "..." --option "..." --option "..."`. It prints the answer. '
    "If it prints `HOLD` and exits 75, stop at once: you will be run again when there is an answer."
)


class CommandWorker:
    capabilities = Capabilities(how_to_ask=HOW_TO_ASK, vetoes=False, sandboxed=True, rewinds=False)

    def __init__(self, argv: Sequence[str], launcher: Launcher) -> None:
        self._argv, self._launcher = argv, launcher

    async def run(self, turn: Turn, callbacks: WorkerCallbacks) -> Ending:
        with closing(_Output(callbacks)) as out, closing(_Output(callbacks)) as err:
            try:
                code = await self._run(turn, out, err)
            except (OSError, ValueError) as error:
                return Failed(kind="error", reason=f"cannot run {self._argv[0]}: {error}")
            except asyncio.CancelledError:
                await asyncio.shield(self._launcher.end(turn.run_config.owner))
                raise
        if code == 0:
            return Finished(text=out.text())
        how = f"was ended by signal {-code}" if code < 0 else f"exited {code}"
        said = "\n".join(tail(text, _REPORTED) for text in (out.text(), err.text()) if text)
        return Failed(kind="error", reason=f"{self._argv[0]} {how}" + (f":\n{said}" if said else ""))

    async def self_test(self, turn: Turn) -> str | None:
        return await try_sandbox(turn, self._launcher)

    async def _run(self, turn: Turn, out: "_Output", err: "_Output") -> int:
        # A file, so that nothing waits on a program that never reads it.
        with tempfile.TemporaryFile() as brief:
            brief.write(turn.brief.encode(errors="replace"))
            brief.seek(0)
            process = await self._launcher.spawn(
                self._argv,
                reaching(turn.run_config, self._argv),
                stdin=brief,
                stdout=out.inlet,
                stderr=err.inlet,
            )
        await out.listen()
        await err.listen()
        code = await process.wait()
        # A server that the program left may hold the pipes for ever.
        await asyncio.wait([out.ended, err.ended], timeout=_DRAIN_SECONDS)
        return code


class _Output(asyncio.Protocol):
    """A pipe of which only the end is kept."""

    def __init__(self, callbacks: WorkerCallbacks) -> None:
        self._callbacks, self._loop = callbacks, asyncio.get_running_loop()
        outlet, inlet = os.pipe()
        self._outlet, self.inlet = os.fdopen(outlet, "rb", 0), os.fdopen(inlet, "wb", 0)
        self._transport: asyncio.ReadTransport | None = None
        self._kept = self._open_line = b""
        self.ended = self._loop.create_future()

    async def listen(self) -> None:
        self.inlet.close()
        await self._loop.connect_read_pipe(lambda: self, self._outlet)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.ReadTransport, transport)

    def data_received(self, data: bytes) -> None:
        assert self._transport
        self._callbacks.alive()
        # Whole lines only, since half a secret would not be masked.
        lines, _, rest = (self._open_line + data).rpartition(b"\n")
        self._open_line = rest[-KEPT_BYTES:]
        self._callbacks.activity("output", lines.decode(errors="replace"))
        self._kept = (self._kept + data)[-KEPT_BYTES:]
        self._transport.pause_reading()
        self._loop.call_later(max(len(data), KEPT_BYTES) / BYTES_PER_SECOND, self._transport.resume_reading)

    def connection_lost(self, exc: Exception | None) -> None:
        self._callbacks.activity("output", self._open_line.decode(errors="replace"))
        self.ended.set_result(None)

    def text(self) -> str:
        return self._kept.decode(errors="replace").strip()

    def close(self) -> None:
        self.inlet.close()
        (self._transport or self._outlet).close()
