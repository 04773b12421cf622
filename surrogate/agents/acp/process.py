"""Starting an ACP agent in a folder of its own, and carrying its messages."""

import asyncio
import importlib
import json
import logging
import shutil
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from surrogate.agents.acp.profile import AcpError, AcpProfile, Job, Json, dig, table
from surrogate.agents.reach import reaching
from surrogate.core.text import head, one_line, tail
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig

# The library would print what it rejects. A real failure is reported as the turn's ending.
logging.getLogger("acp").setLevel(logging.CRITICAL)

# A message can hold an image or a whole file.
LONGEST_MESSAGE = 32_000_000
# Lines in a row that are no message. A few are a banner or a stray log line.
MOST_NONSENSE = 200
_LAST_WORDS = 600
_EXIT_SECONDS = 2

_AUTH_REQUIRED = -32000
# These only choose between stopping, waiting and trying again, for an agent that gives no HTTP status.
_REFUSED = ("api key", "api-key", "unauthorized", "authentication", "insufficient", "credit balance")
_LIMITED = ("rate limit", "usage limit", "quota", "too many requests")
_PASSING = ("overloaded", "unavailable", "timed out", "connection", "cannot connect", "fetch failed")

# Takes a method and its parameters. Gives None for a request that it does not serve.
Handler = Callable[[str, Json], Awaitable[Json | None]]


def prepare(
    profile: AcpProfile, program: Sequence[str], job: Job, run_config: RunConfig, state: Path
) -> tuple[list[str], RunConfig]:
    """Make the agent's folder anew, so that nothing left in it lasts but the conversations in `state`."""
    launch = profile.launch(job)
    shutil.rmtree(job.folder, ignore_errors=True)
    job.folder.mkdir(mode=0o700, parents=True)
    for name, text in {**job.setup.files, **launch.files}.items():
        (path := job.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o700 if text.startswith("#!") else 0o600)
        path.write_text(text, encoding="utf-8")
    for name in profile.lasting:
        (kept := state / Path(name).name).mkdir(parents=True, exist_ok=True)
        (job.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (job.folder / name).symlink_to(kept)
    argv = [program[0] if "/" in program[0] else shutil.which(program[0]) or program[0], *program[1:]]
    run_config = reaching(run_config, argv).widened(
        writable=[job.folder],
        readable=[job.folder / name for name in launch.files],
        env={**job.setup.env, **launch.env},
    )
    return [*argv, *launch.arguments], run_config


class AgentProcess:
    """The library's transport over the agent's pipes. It keeps what is no message, as last words."""

    def __init__(self, title: str, log_in: str, process: Process, handler: Handler) -> None:
        from acp.connection import Connection

        self._title, self._log_in, self._process, self._handler = title, log_in, process, handler
        self._printed, self._broken = "", ""
        # When it began to print what is no message, if no message has come since.
        self.nonsense_since: float | None = None
        self._stderr = asyncio.create_task(self._read_stderr())
        self._connection = Connection(self._handle, self)

    @property
    def printed(self) -> str:
        return tail(one_line(self._printed), _LAST_WORDS)

    async def call(self, method: str, **params: object) -> Json:
        """Raises AcpError for the agent's error, and ConnectionError if the agent is gone."""
        from acp import RequestError

        try:
            return table(await self._connection.send_request(method, params))
        except RequestError as error:
            raise self._classified(error.code, error.args[0], error.data) from None

    async def notify(self, method: str, **params: object) -> None:
        with suppress(ConnectionError):
            await self._connection.send_notification(method, params)

    async def how_it_ended(self) -> str:
        if self._broken:
            return self._broken
        with suppress(TimeoutError):
            async with asyncio.timeout(_EXIT_SECONDS):
                await asyncio.wait([self._stderr])
                await self._process.wait()
        if (code := self._process.returncode) is None:
            return "closed its output"
        return f"was ended by signal {-code}" if code < 0 else f"exited {code}"

    async def disconnect(self) -> None:
        self._stderr.cancel()
        await self._connection.close()

    async def send(self, message: Json) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps(message).encode() + b"\n")
        await self._process.stdin.drain()

    async def receive(self) -> Json | None:
        assert self._process.stdout
        for _ in range(MOST_NONSENSE):
            try:
                line = await self._process.stdout.readline()
            except ValueError:
                self._broken = f"sent a message of more than {LONGEST_MESSAGE:,} bytes"
                return None
            if not line:
                return None
            with suppress(ValueError, RecursionError):
                if "jsonrpc" in (message := table(json.loads(line))):
                    self.nonsense_since = None
                    # Or an agent that floods us would keep every other task waiting.
                    await asyncio.sleep(0)
                    return message
            if line.strip():
                self._keep(line)
                self.nonsense_since = self.nonsense_since or asyncio.get_running_loop().time()
        self._broken = "printed what is not ACP"
        return None

    async def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Json | None:
        from acp import RequestError

        reply = await self._handler(method, table(params))
        if reply is None and not is_notification:
            raise RequestError.method_not_found(method)
        return reply

    async def _read_stderr(self) -> None:
        assert self._process.stderr
        while data := await self._process.stderr.read(1 << 20):
            self._keep(data)
            await asyncio.sleep(0.05)

    def _keep(self, data: bytes) -> None:
        self._printed = (self._printed + data[-4 * _LAST_WORDS :].decode(errors="replace"))[
            -4 * _LAST_WORDS :
        ]

    def _classified(self, code: object, message: object, data: object) -> AcpError:
        said = head(one_line(f"{message} {dig(data, 'details') or ''}"), 500).removesuffix(".")
        what, words = f"{self._title}: {said}", said.lower()
        if code == 429 or any(sign in words for sign in _LIMITED):
            return AcpError("limit", what)
        if code in (_AUTH_REQUIRED, 401, 402, 403) or any(sign in words for sign in _REFUSED):
            return AcpError("fatal", what, self._log_in)
        passing = code in (408, 502, 503, 504, 529) or any(sign in words for sign in _PASSING)
        return AcpError("transient" if passing else "error", what)


@asynccontextmanager
async def started(
    argv: Sequence[str], run_config: RunConfig, launcher: Launcher, title: str, log_in: str, handler: Handler
) -> AsyncIterator[AgentProcess]:
    """Afterwards none of its processes is left."""
    # In a thread, as the import is slow enough to hold up other workers' questions.
    await asyncio.to_thread(importlib.import_module, "acp")
    process = await launcher.spawn(argv, run_config, stdin=PIPE, limit=LONGEST_MESSAGE)
    agent = AgentProcess(title, log_in, process, handler)

    async def end() -> None:
        await launcher.end(run_config.owner)
        await agent.disconnect()

    try:
        yield agent
    finally:
        await asyncio.shield(end())
