"""Proof, at no model cost, that this machine's Codex obeys the guard and stays in the sandbox.

Codex documents no way to use a personal ChatGPT login without its refresh token. For a user who has one, the
self-test therefore signs in through the same unstable call as the night, with a made-up token.
"""

import base64
import json
import secrets
import shlex
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

from surrogate.agents.codex.scripted import ACCOUNT, ScriptedResponses
from surrogate.agents.codex.settings import CodexSettings
from surrogate.agents.scripted.steps import bash
from surrogate.agents.selftest import SilentCallbacks, outside_file, sandbox_leak, write_command
from surrogate.agents.worker import Ending, Failed, Turn
from surrogate.guard.verdict import Verdict
from surrogate.guard.vet import vet

_NO_PROXY = dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")


class CodexSelfTest(SilentCallbacks):
    """A script of three commands, of which its guard denies one, fails on one and allows one."""

    def __init__(self, turn: Turn, *, lends: bool) -> None:
        self._token = _made_up_token() if lends else None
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
        self._model = self._stack.enter_context(ScriptedResponses({"": steps}))
        config, folder = self._model.config, self._outside.parent
        if self._token:
            config = self._model.chatgpt_config
            tokens = {"access_token": self._token, "account_id": ACCOUNT}
            (folder / "auth.json").write_text(json.dumps({"tokens": tokens}))
            # So that the made-up token can go nowhere else.
            proxy = dict.fromkeys(("HTTPS_PROXY", "https_proxy"), self._model.url)
            self.turn = replace(self.turn, run_config=self.turn.run_config.widened(env=proxy))
        self.settings = CodexSettings(config, folder)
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
        sent = {request.headers.get("authorization") for request in self._model.requests}
        if self._token and sent != {f"Bearer {self._token}"}:
            return "Codex did not use the login that it was lent: use CODEX_API_KEY, or an earlier Codex"
        if not allowed:
            return "Codex did not run a command that the guard allowed"
        return sandbox_leak(self._outside) if self.turn.run_config.sandbox else None

    async def vet(self, tool: str, tool_input: dict[str, object], cwd: Path | None = None) -> Verdict:
        if tool_input.get("command") == self._denied:
            return vet(self.turn.policy, tool, tool_input, cwd)
        if tool_input.get("command") == self._allowed:
            return Verdict(True, None, "Only the sandbox is to stop this.", self._allowed)
        raise RuntimeError("the self-test gives no verdict on this one")


def _made_up_token() -> str:
    claims = {"exp": 2**32, "https://api.openai.com/auth": {"chatgpt_account_id": ACCOUNT}}
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims, "self-test"))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
