"""What a worker's veto decides."""

import asyncio
from collections.abc import Mapping

from surrogate.agents.codex import asking
from surrogate.agents.codex.veto import HookCall, denial
from surrogate.agents.worker import WorkerCallbacks

_WAIT = "Not run: your question is open. Make this call again once you have the answer."


class ToolCallVetter:
    """Decides on every tool call, and remembers which it allowed."""

    def __init__(self, callbacks: WorkerCallbacks) -> None:
        self._callbacks = callbacks
        self.allowed: set[str] = set()
        self.no_question = asyncio.Event()
        self.no_question.set()

    async def decide(self, call: HookCall) -> Mapping[str, object] | None:
        self._callbacks.alive()
        if call.tool in asking.RIVALS:
            return denial(asking.ONLY_THE_MAIN_AGENT if call.in_subagent else asking.USE_ASK)
        if call.in_subagent:
            await self.no_question.wait()
        elif not self.no_question.is_set():
            return denial(_WAIT)
        verdict = await self._callbacks.vet(call.tool, call.input, call.cwd)
        if not verdict.allow:
            return verdict.hook_output()
        self.allowed.add(call.id)
        return None
