"""The one place that starts child processes, and sees to it that they end."""

import asyncio
import hashlib
import itertools
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process, SubprocessStreamProtocol
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

from surrogate.workspace import ledger as ledgers
from surrogate.workspace import processes
from surrogate.workspace.access import Network, NetworkEntry
from surrogate.workspace.environment import MARK, WRAPPED, allowed
from surrogate.workspace.output import Capture, CompletedRun
from surrogate.workspace.processes import Activity
from surrogate.workspace.run_config import RunConfig
from surrogate.workspace.sandbox import confined, ends_as_a_whole
from surrogate.workspace.scratch import prepare_home
from surrogate.workspace.wrapper import write_wrapper

if TYPE_CHECKING:
    from surrogate.workspace.network.task_network import TaskNetwork

__all__ = ["Activity", "CompletedRun", "Launcher"]

Stream = int | IO[Any] | None

OUTPUT_LIMIT = 1_000_000
# How long a pipe may stay open once every process that we know of has ended.
_DRAIN_SECONDS = 2
# A shell, so that waiting costs next to nothing. End of input without a word means that we died.
_KEEPER = 'trap "" HUP INT TERM; read -r _ || exec "$@"'


class _Child(SubprocessStreamProtocol):
    """Tells of the exit at once, where `Process.wait` also waits for whoever inherited the pipes."""

    process: Process
    transport: asyncio.SubprocessTransport
    # Done when the process and all that it left have ended.
    cleared: asyncio.Task[None]

    def __init__(self, owner: str, mark: str, limit: int, *, sweep: bool) -> None:
        super().__init__(limit, asyncio.get_running_loop())
        self.owner, self.mark, self.sweep = owner, mark, sweep
        self.exited = asyncio.Event()

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()


class Launcher:
    """Use it with `async with`. Whatever a process leaves running is ended when that process exits."""

    def __init__(self, ledger: Path | None = None) -> None:
        self._ledger = ledger and ledger.absolute()
        self._token = secrets.token_hex(8)
        self._serial = itertools.count()
        self._children: set[_Child] = set()
        self._leftovers: Counter[str] = Counter()
        self._wrappers: dict[str, list[Path]] = defaultdict(list)
        self._keeper: subprocess.Popen[bytes] | None = None
        self._scratch: Path | None = None
        # By owner, on macOS: its private tree, and when that was first used.
        self._trees: dict[str, tuple[str, float]] = {}
        self._networks: dict[Network, TaskNetwork] = {}
        # For a sandbox that has no network of its own, when its hosts are to be learned.
        self.open_network: Network | None = None
        # Hears of each connection through a task's proxy: the task, the host, and whether it was allowed.
        self.on_host: Callable[[str, str, bool], None] = lambda task, host, allowed: None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._keeper is None:
            return
        await self._end(f"{self._token}/", list(self._children))
        while self._networks:
            await self._networks.popitem()[1].close()
        for owner in list(self._wrappers):
            self._drop_wrappers(owner)
        self._keeper.communicate(b"done\n")
        shutil.rmtree(self._prepare(), ignore_errors=True)
        self._keeper = self._scratch = None

    async def spawn(
        self,
        argv: Sequence[str],
        run_config: RunConfig,
        *,
        stdin: Stream = DEVNULL,
        stdout: Stream = PIPE,
        stderr: Stream = PIPE,
        limit: int = OUTPUT_LIMIT,
    ) -> Process:
        """`limit` is the longest line that can be read. A missing program raises OSError, or exits 127."""
        return (await self._start(argv, run_config, (stdin, stdout, stderr), limit, sweep=True)).process

    async def run(
        self,
        argv: Sequence[str],
        run_config: RunConfig,
        *,
        timeout: float,
        input: str | IO[bytes] = "",
        output: IO[bytes] | None = None,
        limit: int = OUTPUT_LIMIT,
        merge_stderr: bool = False,
        tail: bool = False,
        end_at_limit: bool = False,
        sweep: bool = True,
    ) -> CompletedRun:
        """Keeps the first `limit` bytes of output, or the last with `tail`, unless it goes to `output`.

        `sweep=False` spares the search of all processes, for a program that starts no daemon.
        """
        began = time.monotonic()
        source = (PIPE if input else DEVNULL) if isinstance(input, str) else input
        streams = (source, output or PIPE, STDOUT if merge_stderr else PIPE)
        try:
            child = await self._start(argv, run_config, streams, 1 << 16, sweep=sweep)
        except (OSError, ValueError) as error:
            why = f"cannot run {argv[0]}: {error}\n"
            code = 127 if isinstance(error, FileNotFoundError) else 126
            return CompletedRun(code, why if merge_stderr else "", "" if merge_stderr else why)
        process, out, err = child.process, Capture(limit, tail=tail), Capture(limit, tail=True)
        when_full = child.transport.close if end_at_limit else None
        reading = asyncio.gather(out.drain(process.stdout, when_full), err.drain(process.stderr))
        if process.stdin and isinstance(input, str):
            process.stdin.write(input.encode("utf-8", "replace"))
            process.stdin.close()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await child.exited.wait()
        finally:
            late = not child.exited.is_set()
            await asyncio.shield(self._finish(child, reading))
        truncated, seconds = out.truncated or err.truncated, time.monotonic() - began
        return CompletedRun(
            None if late else process.returncode, out.text(), err.text(), late, truncated, seconds
        )

    async def shell(self, command: str, run_config: RunConfig, *, timeout: float) -> CompletedRun:
        # People write their commands for bash: `source`, `[[`, `set -o pipefail`.
        argv = [shutil.which("bash") or "/bin/sh", "-c", command]
        return await self.run(argv, run_config, timeout=timeout, merge_stderr=True, tail=True)

    def wrap(self, argv: Sequence[str], run_config: RunConfig) -> Path:
        """An executable that runs argv and its own arguments as configured.

        Whoever starts it must pass our environment on, as the Claude SDK does. It lasts until `end(owner)`.
        """
        path = self._prepare() / f"{self._token}_{next(self._serial)}"
        command, env = self._command(argv, run_config, self._new_mark(run_config.owner))
        write_wrapper(path, command, run_config.cwd, env, WRAPPED + path.name)
        self._wrappers[run_config.owner].append(path)
        return path

    async def end(self, owner: str) -> int:
        """End an owner's processes. The count includes those left by a process that has exited."""
        self._drop_wrappers(owner)
        ended = await self._end(self._mark(owner), self._of(owner))
        if tree := self._trees.pop(owner, None):
            orphans = await asyncio.to_thread(processes.unmarked_orphans, *tree)
            ended += await asyncio.to_thread(processes.end, self._mark(owner), orphans)
        return ended + self._leftovers.pop(owner, 0)

    def activity(self, owner: str) -> Activity:
        return processes.activity(processes.find(self._mark(owner), _leaders(self._of(owner))))

    async def reap_orphans(self) -> int:
        """End what dead launchers with the same ledger left running."""
        return await asyncio.to_thread(ledgers.reap, self._ledger) if self._ledger else 0

    async def _start(
        self,
        argv: Sequence[str],
        run_config: RunConfig,
        streams: tuple[Stream, Stream, Stream],
        limit: int,
        *,
        sweep: bool,
    ) -> _Child:
        scratch, loop = self._prepare(), asyncio.get_running_loop()
        child = _Child(
            run_config.owner,
            self._new_mark(run_config.owner),
            limit,
            sweep=sweep and not ends_as_a_whole(run_config),
        )
        command, env = self._command(argv, run_config, child.mark)
        try:
            child.transport, _ = await loop.subprocess_exec(
                lambda: child,
                *command,
                stdin=streams[0],
                stdout=streams[1],
                stderr=streams[2],
                cwd=run_config.cwd,
                env=env,
                start_new_session=True,
            )
        except asyncio.CancelledError:
            # asyncio has killed the process, but it may have forked already.
            await asyncio.shield(self._end(child.mark, []))
            raise
        child.process = Process(child.transport, child, loop)
        if sweep:
            ledgers.record(self._ledger or scratch / "ledger", self._token, "child", child.process.pid)
        self._children.add(child)
        child.cleared = asyncio.create_task(self._clear(child))
        return child

    def _command(
        self, argv: Sequence[str], run_config: RunConfig, mark: str
    ) -> tuple[list[str], dict[str, str]]:
        """The command line and variables of one launch."""
        env, sandbox = {**run_config.environment(), MARK: mark}, run_config.sandbox
        if sandbox:
            prepare_home(sandbox)
            if not ends_as_a_whole(run_config) and sandbox.home and run_config.cwd not in sandbox.hidden:
                self._trees.setdefault(run_config.owner, (str(run_config.cwd), time.time()))
        if sandbox is None or (network := sandbox.network or self.open_network) is None:
            return confined(argv, run_config, None), env
        entry = self._enter(network, env)
        return confined(argv, run_config, entry if network.closed else None), {**env, **entry.env}

    def _enter(self, network: Network, env: dict[str, str]) -> NetworkEntry:
        if network not in self._networks:
            # Slow to import, and most commands never need it.
            from surrogate.workspace.network.task_network import TaskNetwork

            def tell(host: str, allowed: bool) -> None:
                self.on_host(network.task, host, allowed)

            self._networks[network] = TaskNetwork(network, env, tell)
        return self._networks[network].entry(env, {other.port for other in self._networks.values()})

    async def _clear(self, child: _Child) -> None:
        await child.exited.wait()
        if not child.sweep:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.process.pid, signal.SIGKILL)
        elif left := await asyncio.to_thread(processes.end, child.mark, [child.process.pid]):
            self._leftovers[child.owner] += left
        self._children.discard(child)

    async def _finish(self, child: _Child, reading: "asyncio.Future[Any]") -> None:
        if not child.exited.is_set():
            await self._end(child.mark, [child])
        else:
            await child.cleared
        if not reading.done():
            await asyncio.wait([reading], timeout=_DRAIN_SECONDS)
        child.transport.close()
        await reading

    async def _end(self, mark: str, children: list[_Child]) -> int:
        for child in children:
            # This one search serves for them all.
            child.sweep = False
        # Shielded, or a cancelled caller would leave the search waiting in the queue, never to run.
        ended = await asyncio.shield(asyncio.to_thread(processes.end, mark, _leaders(children)))
        if children:
            # Bounded, since a process that is stuck in the kernel outlasts SIGKILL.
            await asyncio.wait([child.cleared for child in children], timeout=30)
        return ended

    def _prepare(self) -> Path:
        """Start the keeper before the first child. Gives the launcher's private folder."""
        if self._scratch is None:
            if self._ledger:
                self._ledger.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._scratch = Path(
                tempfile.mkdtemp(prefix="launcher-", dir=self._ledger and self._ledger.parent)
            )
            ledger = self._ledger or self._scratch / "ledger"
            ledgers.record(ledger, self._token, "launcher", os.getpid())
            reaper = [
                sys.executable,
                "-P",
                "-m",
                ledgers.__name__,
                str(ledger),
                self._token,
                str(self._scratch),
            ]
            self._keeper = subprocess.Popen(
                ["/bin/sh", "-c", _KEEPER, "surrogate-keeper", *reaper],
                stdin=PIPE,
                stdout=DEVNULL,
                stderr=DEVNULL,
                cwd="/",
                env={**allowed(), "PYTHONPATH": str(Path(__file__).parents[2])},
                start_new_session=True,
            )
        # With no ledger it is in the temporary folder, which may have been emptied.
        self._scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._scratch

    def _drop_wrappers(self, owner: str) -> None:
        for path in self._wrappers.pop(owner, []):
            os.environ.pop(WRAPPED + path.name, None)
            path.unlink(missing_ok=True)

    def _of(self, owner: str) -> list[_Child]:
        return [child for child in self._children if child.owner == owner]

    def _mark(self, owner: str) -> str:
        return f"{self._token}/{hashlib.sha256(owner.encode()).hexdigest()[:16]}/"

    def _new_mark(self, owner: str) -> str:
        return f"{self._mark(owner)}{next(self._serial)}/"


def _leaders(children: list[_Child]) -> list[int]:
    return [child.process.pid for child in children if not child.exited.is_set()]
