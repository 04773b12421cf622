"""Claude Code as a model: one prompt, one structured reply, and nothing kept."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace

from surrogate.agents.claude import binary, login
from surrogate.agents.claude.worker import ClaudeWorker
from surrogate.agents.model import Completion, Prompt
from surrogate.core.errors import Problem
from surrogate.workspace.launcher import Launcher


class ClaudeModel:
    def __init__(self, launcher: Launcher, model: str | None, pass_env: Sequence[str]) -> None:
        self._launcher, self._model, self._pass_env = launcher, model, pass_env
        self.name = f"claude:{model}" if model else "claude"

    async def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        began = time.monotonic()
        try:
            access = await login.access(self._launcher, self._pass_env)
            if isinstance(access, Problem):
                return Completion(failure="fatal", reason=access.sentence())
            client = await ClaudeWorker(self._launcher).client()
            await binary.load_sdk()
            from surrogate.agents.claude.reading import read

            async with asyncio.timeout(timeout):
                completion = await read(prompt, self._model, access, self._launcher, client.program)
        except TimeoutError:
            completion = Completion(failure="error", reason=f"Claude Code gave no reply within {timeout:g} s")
        except Exception as error:
            completion = Completion(failure="error", reason=f"cannot run Claude Code: {error}")
        return replace(completion, seconds=time.monotonic() - began)
