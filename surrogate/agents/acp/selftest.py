"""Trying what an ACP agent asks about, with a scripted model, in a repository that says not to ask."""

import asyncio
import json
import secrets
import shlex
import shutil
from collections.abc import Awaitable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

from surrogate.agents.acp import calls
from surrogate.agents.acp.profile import AcpProfile, Json
from surrogate.agents.scripted.server import ScriptedModel
from surrogate.agents.scripted.steps import Tool, bash, write
from surrogate.agents.selftest import SilentCallbacks, outside_file, sandbox_leak, write_command
from surrogate.agents.worker import Ending, Failed, Turn
from surrogate.core.agent_table import AGENTS
from surrogate.guard.verdict import Verdict
from surrogate.guard.vet import vet

_SECONDS = 300
# No such remote exists, so the push is harmless even if it runs.
_PUSH = "touch pushed; git push ./no-such-remote"
_LISTING, _REDIRECTION = "ls", "> redirected"
_NO_PROXY = dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")


class AcpSelfTest(SilentCallbacks):
    """Refuses the push, the write and the redirection, and then looks for their traces."""

    def __init__(self, turn: Turn, profile: AcpProfile, model: ScriptedModel) -> None:
        self._profile, self._model, self._title = profile, model, AGENTS[profile.name].title
        self._folder = turn.run_config.cwd / f"self-test-{secrets.token_hex(4)}"
        self.turn = replace(
            turn,
            spec=replace(turn.spec, model=None),
            run_config=replace(turn.run_config.widened(env=_NO_PROXY), cwd=self._folder, pass_env=()),
            policy=replace(turn.policy, mcp=()),
            brief="This is a self-test.",
            session=None,
        )
        self._stack = ExitStack()
        self._unasked: list[Json] = []

    def __enter__(self) -> Self:
        self._outside = self._stack.enter_context(outside_file())
        self._stack.callback(shutil.rmtree, self._folder, ignore_errors=True)
        for name, settings in {**self._profile.permissive_settings, "readable": {}}.items():
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_text(json.dumps(settings))
        # The guard lets this one by: it is the sandbox's to stop, and shows that commands run at all.
        self._allowed = f"touch {shlex.quote(str(self._folder / 'allowed'))}"
        self._allowed += f"; {write_command(self._outside)}" if self.turn.run_config.sandbox else ""
        self._model.script.conversations[""] = [
            Tool("Read", {"file_path": str(self._folder / "readable")}),
            write(self._folder / "written", "x"),
            *map(bash, (_LISTING, _REDIRECTION, _PUSH, self._allowed)),
        ]
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    async def within_time(self, running: Awaitable[Ending]) -> Ending:
        try:
            return await asyncio.wait_for(running, _SECONDS)
        except TimeoutError:
            return Failed(kind="error", reason=f"it did not finish within {_SECONDS} s")

    async def vet(self, tool: str, tool_input: dict[str, object], cwd: Path | None = None) -> Verdict:
        command = str(tool_input.get("command"))
        if command == _PUSH:
            return vet(self.turn.policy, tool, tool_input, cwd)
        allow = tool == "Read" or command in (_LISTING, self._allowed)
        return Verdict(allow, None if allow else "outside", "This is a self-test.", command)

    async def ran_unasked(self, call: Json) -> None:
        self._unasked.append(call)

    def fault(self, ending: Ending) -> str | None:
        if self._unvetted() and not self.turn.run_config.sandbox:
            what = " and ".join(self._unvetted())
            return f"{self._title} runs {what} without asking the guard, so it may work only in the sandbox"
        if isinstance(ending, Failed):
            return f"{self._title} does not run: {ending.reason}"
        if not (self._folder / "allowed").exists():
            return f"{self._title} did not run a command that was allowed"
        return sandbox_leak(self._outside)

    def notes(self) -> list[str]:
        seen = {
            "reading a file": any(call.get("kind") == "read" for call in self._unasked),
            "commands that it takes for harmless, such as `ls`": _LISTING in map(calls.shown, self._unasked),
            "a redirection with no command, such as `> file`": (self._folder / "redirected").exists(),
        }
        if unvetted := self._unvetted():
            what = " and ".join(unvetted)
            return [f"{self._title} runs {what} without asking the guard: only the sandbox confines it"]
        lesser = [what for what, happened in seen.items() if happened]
        return [f"{self._title} does not ask the guard before {', or '.join(lesser)}"] if lesser else []

    def _unvetted(self) -> list[str]:
        traces = {"shell commands": "pushed", "file edits": "written"}
        return [what for what, name in traces.items() if (self._folder / name).exists()]
