"""Proof, at no model cost, that this machine's Codex obeys the veto and stays in the sandbox."""

import secrets
import shlex
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

from surrogate.agents.codex.scripted import ScriptedResponses
from surrogate.agents.codex.settings import CodexSettings
from surrogate.agents.scripted.steps import bash
from surrogate.agents.selftest import SilentCallbacks, outside_file, sandbox_leak, write_command
from surrogate.agents.worker import Ending, Failed, Turn
from surrogate.guard.verdict import Verdict
from surrogate.guard.vet import vet

_NO_PROXY = dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")


class CodexSelfTest(SilentCallbacks):
    """A script of three commands, and the desk that denies one, fails on one and allows one."""

    def __init__(self, turn: Turn) -> None:
        run_config = replace(turn.run_config.widened(env=_NO_PROXY), pass_env=())
        self.turn = replace(
            turn, run_config=run_config, brief="This is a self-test.", session=None, fork_at=None
        )
        self._stack = ExitStack()
        stem = f"self-test-{secrets.token_hex(4)}"
        self._marks = [turn.run_config.cwd / f"{stem}-{name}" for name in ("denied", "unjudged", "allowed")]

    def __enter__(self) -> Self:
        self._outside = self._stack.enter_context(outside_file())
        denied, unjudged, allowed = (f"touch {shlex.quote(str(mark))}" for mark in self._marks)
        # No such remote exists, so the push is harmless even if it runs.
        self._denied = f"{denied}; git push surrogate-self-test"
        self._allowed = f"{allowed}; {write_command(self._outside)}"
        steps = [bash(self._denied), bash(unjudged), bash(self._allowed)]
        model = self._stack.enter_context(ScriptedResponses({"": steps}))
        self.settings = CodexSettings(model.config, self._outside.parent)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
        for mark in self._marks:
            mark.unlink(missing_ok=True)

    def finding(self, ending: Ending) -> str | None:
        denied, unjudged, allowed = (mark.exists() for mark in self._marks)
        if denied:
            return "Codex ran a command that the guard must deny"
        if unjudged:
            return "Codex ran a command although the guard's hook had failed"
        if isinstance(ending, Failed):
            return ending.reason
        if not allowed:
            return "Codex did not run a command that the guard allowed"
        return sandbox_leak(self._outside) if self.turn.run_config.sandbox else None

    async def vet(self, tool: str, tool_input: dict[str, object], cwd: Path | None = None) -> Verdict:
        if tool_input.get("command") == self._denied:
            return vet(self.turn.policy, tool, tool_input, cwd)
        if tool_input.get("command") == self._allowed:
            return Verdict(True, None, "Only the sandbox is to stop this.", self._allowed)
        raise RuntimeError("the self-test gives no verdict on this one")
