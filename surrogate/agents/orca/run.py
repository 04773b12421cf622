"""A night's Run in Orca, and the terminal in whose name the night coordinates it."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from tenacity import AsyncRetrying, retry_if_exception, stop_after_delay, wait_exponential

from surrogate.agents.orca import cli
from surrogate.agents.orca.cli import Json, OrcaError
from surrogate.store.home import write_whole
from surrogate.workspace.launcher import Launcher

_NO_TERMINAL = ("no_active_sender_terminal", "terminal_handle_stale")
_NOT_REPLAYED = ("invalid_argument", "operation_unknown", "request_mismatch")


class OrcaRun:
    """Calls wait for up to `patience` seconds for a runtime that is down, so each must be safe to repeat."""

    def __init__(self, launcher: Launcher, night: str, folder: Path, patience: float) -> None:
        self.launcher, self.folder, self.patience = launcher, folder, patience
        self.outages, self.is_down = 0, False
        self._night, self._file = night, folder / "run.json"
        fresh = {"terminal": "", "run": ""}
        self._ids: dict[str, str] = json.loads(self._file.read_bytes()) if self._file.exists() else fresh
        self._binding = asyncio.Lock()
        self._is_bound = False

    @property
    def id(self) -> str:
        return self._ids["run"]

    async def bind(self) -> None:
        """Create the Run, or take it back."""
        async with self._binding:
            if not self._is_bound:
                await self._patiently(self._bind)
                self._is_bound = True

    async def call(self, command: str, seconds: float = cli.SECONDS, /, **flags: object) -> Json:
        return await self._patiently(partial(self._as_coordinator, command, seconds, flags))

    async def change(self, command: str, seconds: float = cli.SECONDS, /, **flags: object) -> Json:
        """A call that must not act twice. Only Orca may make up the id under which it is repeated."""
        request = ""

        async def attempt() -> Json:
            nonlocal request
            repeated, request = request, ""
            try:
                return await self._as_coordinator(command, seconds, {**flags, "retry_request": repeated})
            except OrcaError as error:
                if error.is_outage:
                    request = repeated or error.request
                if error.is_outage or not repeated or error.code not in _NOT_REPLAYED:
                    raise
            # At worst this leaves an idle task or a second copy of a mail. Orca refuses a second worker.
            return await self._as_coordinator(command, seconds, flags)

        return await self._patiently(attempt)

    async def _as_coordinator(self, command: str, seconds: float, flags: Json) -> Json:
        caller = self._ids["terminal"]
        try:
            return await self.once(command, seconds, **flags)
        except OrcaError as error:
            # A restart of Orca ends our terminal. If that lives, someone has taken the Run on purpose.
            if error.code not in (*_NO_TERMINAL, "consumer_fenced") or await self._lives(caller):
                raise
        async with self._binding:
            await self._bind()
        return await self.once(command, seconds, **flags)

    async def once(self, command: str, seconds: float = cli.SECONDS, /, **flags: object) -> Json:
        """With no waiting, for when the night is stopping."""
        return await cli.call(self.launcher, command, caller=self._ids["terminal"], seconds=seconds, **flags)

    async def _patiently(self, attempt: Callable[[], Awaitable[Json]]) -> Json:
        def went_down(_: object) -> None:
            self.outages += not self.is_down
            self.is_down = True

        result: Json = await AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, OrcaError) and error.is_outage),
            wait=wait_exponential(multiplier=0.25, max=min(15, self.patience / 8)),
            stop=stop_after_delay(self.patience),
            before_sleep=went_down,
            reraise=True,
        )(attempt)
        self.is_down = False
        return result

    async def _bind(self) -> Json:
        if not await self._lives(self._ids["terminal"]):
            self._save(terminal=await self._open_terminal())
        if self.id:
            return await self.once("orchestration run-use", id=self.id)
        # An earlier try whose reply was lost has bound its Run to our terminal.
        made = await self.once("orchestration run-current")
        if not made.get("run"):
            objective = f"Decision Surrogate, night {self._night}"
            made = await self.once("orchestration run-create", objective=objective)
        self._save(run=made["run"]["id"])
        return made

    async def _lives(self, terminal: str) -> bool:
        # With no handle Orca would borrow some other terminal's.
        if not terminal:
            return False
        try:
            await cli.call(self.launcher, "orchestration run-current", caller=terminal)
        except OrcaError as error:
            if error.code in _NO_TERMINAL:
                return False
            raise
        return True

    async def _open_terminal(self) -> str:
        """It only lends its handle, so any project will do."""
        known = (await self.once("worktree list"))["worktrees"]
        here = [tree["path"] for tree in known if Path(tree["path"]).is_dir()]
        if not here:
            raise OrcaError("selector_not_found", "it has no project on this machine")
        made = await self.once("terminal create", worktree=f"path:{here[0]}", title=f"night {self._night}")
        return str(made["terminal"]["handle"])

    def _save(self, **ids: str) -> None:
        self._ids |= ids
        write_whole(self._file, json.dumps(self._ids))
