"""The hook that every tool call of a Claude worker passes."""

import asyncio
from pathlib import Path
from typing import Any

from surrogate.agents.claude import questions
from surrogate.agents.claude.transcript import before_call
from surrogate.agents.worker import Reply, WorkerCallbacks
from surrogate.core.question import spoken

VET_SECONDS = 60
_HELD = "A question is waiting for the user, so this call was not run. Repeat it once you have the answer."
_FROM_SUBAGENT = "A subagent asks with the shell command `surrogate ask --question ... --option ...`."
_NOBODY = "This needs a person's permission, and nobody is there. Do it another way, or go on without it."


def decision(verdict: str, reason: str = "", **more: object) -> dict[str, Any]:
    fields = {"permissionDecision": verdict, "permissionDecisionReason": reason, **more}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}


class ToolCallHook:
    """`unheard` is a message that goes along with the next answer."""

    def __init__(self, callbacks: WorkerCallbacks, plans: Path, unheard: str) -> None:
        self._callbacks, self._plans, self.unheard = callbacks, plans, unheard
        self.error: Exception | None = None
        # One call at a time, so that none slips past a question that is about to be held.
        self._lock = asyncio.Lock()
        self.opened, self.called, self.held = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def before_call(self, call: Any, call_id: str | None, _: object) -> Any:
        self.called.set()
        await self.opened.wait()
        async with self._lock:
            try:
                return await self._decide(call, call_id or "")
            except Exception as error:
                return decision("deny", f"The guard could not check this ({type(error).__name__}).")

    async def refusal(self, tool: str, tool_input: dict[str, Any], why: str) -> str | None:
        """Settle a permission prompt at once. The guard may grant only those for dotfiles and the plan."""
        is_plan = Path(tool_input.get("file_path", "")).parent == self._plans
        if self.held.is_set() or not (is_plan or "sensitive file" in why):
            command = tool_input.get("command") or f"{tool} {tool_input.get('file_path', '')}".strip()
            await self._callbacks.blocked(
                None, str(command), f"Claude Code wanted a person's permission. {why}".strip()
            )
            return _NOBODY
        verdict = await self._callbacks.vet(tool, tool_input)
        return None if verdict.allow else verdict.reason

    async def _decide(self, call: dict[str, Any], call_id: str) -> dict[str, Any]:
        tool, tool_input = call["tool_name"], call["tool_input"]
        self._callbacks.alive()
        if self.held.is_set():
            return decision("deny", _HELD)
        async with asyncio.timeout(VET_SECONDS):
            verdict = await self._callbacks.vet(tool, tool_input, Path(call["cwd"]))
        if not verdict.allow:
            return verdict.hook_output() if verdict.line else decision("deny", verdict.reason)
        if tool not in (questions.ASK, questions.PLAN):
            return decision("allow")
        # There, a deferred call is skipped and the run goes on.
        if call.get("agent_id"):
            return decision("deny", _FROM_SUBAGENT)
        return await self._ask(tool, tool_input, before_call(call["session_id"], call_id))

    async def _ask(self, tool: str, tool_input: dict[str, Any], cursor: str) -> dict[str, Any]:
        if not (asked := questions.asked(tool, tool_input)):
            return decision("deny", "Write the plan to the plan file first.")
        try:
            reply = await self._callbacks.ask(asked, cursor=cursor)
        except Exception as error:
            # Merely refused, the model would go on by a guess of its own.
            reply, self.error = Reply(hold=str(error)), error
        if reply.hold is not None:
            self.held.set()
            return decision("defer")
        more = {"additionalContext": self.unheard} if self.unheard else {}
        self.unheard = ""
        if tool == questions.ASK:
            return decision("allow", updatedInput=questions.answered(tool_input, reply.answers), **more)
        if questions.approves(reply.answers[0]):
            return decision("allow", updatedInput=tool_input, **more)
        return decision("deny", f"The plan is not approved. The answer: {spoken(reply.answers[0])}", **more)
