"""One run of a Claude worker's process."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from surrogate.agents.claude import profile
from surrogate.agents.claude.gate import ToolCallHook
from surrogate.agents.claude.launch import running
from surrogate.agents.claude.meter import ClaudeSpendMeter
from surrogate.agents.claude.sdk import (
    AssistantMessage,
    ClaudeAgentOptions,
    ClaudeSDKClient,
    HookMatcher,
    PermissionResult,
    PermissionResultAllow,
    PermissionResultDeny,
    ResultMessage,
    StreamEvent,
    SystemMessage,
    TextBlock,
    ToolPermissionContext,
    ToolResultBlock,
    UserMessage,
)
from surrogate.agents.claude.signals import MessageTracker, total
from surrogate.agents.claude.start import GO_ON, ResumePoint, handle
from surrogate.agents.claude.transcript import after_message
from surrogate.agents.outcome import OUTCOME_SCHEMA, typed_ending
from surrogate.agents.worker import Ending, Failed, Finished, Held, Turn, WorkerCallbacks
from surrogate.core.language.prose import outcome_in
from surrogate.core.text import head, one_line
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig

# The rest schedule work, send messages or leave the tree, and the guard would only refuse them.
_TOOLS = """
    Agent AskUserQuestion Bash Edit EnterPlanMode ExitPlanMode Glob Grep LSP Monitor NotebookEdit Read Skill
    TaskCreate TaskGet TaskList TaskStop TaskUpdate TodoWrite ToolSearch WebFetch WebSearch Write
"""
_ENV = {
    "CLAUDE_CODE_EAGER_FLUSH": "1",
    # Otherwise transcripts are filed under the tree's path, and one copied from another task is not found.
    "CLAUDE_CODE_PROJECT_DIR_NAME": "task",
}
# A ruling may wait for a judge's usage limit to reset. The guard has a short limit of its own.
_HOOK_SECONDS = 7 * 24 * 3600
# How long Claude Code gets to stop at a hold, or to take a deferred call up again.
GRACE_SECONDS = 20


class ClaudeConversation:
    def __init__(self, turn: Turn, callbacks: WorkerCallbacks, start: ResumePoint) -> None:
        self._turn, self._callbacks, self._start = turn, callbacks, start
        self._gate, self._signals = (
            ToolCallHook(callbacks, profile.folder(turn) / "plans", start.unheard),
            MessageTracker(),
        )
        self._begun = False
        self._said: list[str] = []

    @property
    def was_unknown(self) -> bool:
        """Whether Claude Code turned the resume down."""
        result = self._signals.result
        said = [*self._signals.stderr, *((result and result.errors) or ())]
        return not self._begun and any("No conversation found" in line for line in said)

    async def run(self, run_config: RunConfig, launcher: Launcher, program: Path | None) -> Ending:
        error = None
        try:
            async with running(self._options(), run_config.widened(env=_ENV), launcher, program) as client:
                await self._converse(client)
        except Exception as raised:
            error = raised
        session, result, reply = self._start.session, self._signals.result, self._signals.last_reply
        if self._gate.unheard or "unheard" in (self._turn.session or {}):
            await self._callbacks.remember(handle(self._turn, session, self._gate.unheard))
        if self._gate.error:
            return Failed(kind="error", reason=f"its question could not be ruled on: {self._gate.error!r}")
        if self._gate.held.is_set():
            return Held()
        if result and (failure := self._signals.failure(result)):
            return failure
        if error or result is None or result.deferred_tool_use:
            return self._signals.crash(error)
        cursor = after_message(session, reply.uuid) if reply and reply.uuid else None
        if not self._turn.wants_outcome:
            return Finished(text=result.result or "", cursor=cursor)
        # Claude Code presses a model that answers in prose, so the answer may not be its last word.
        prose = next((said for said in reversed(self._said) if outcome_in(said)), result.result or "")
        return typed_ending(
            json.dumps(result.structured_output) if result.structured_output else prose, cursor
        )

    def _options(self) -> ClaudeAgentOptions:
        turn, start = self._turn, self._start
        hook = HookMatcher(hooks=[self._gate.before_call], on_failure="block", timeout=_HOOK_SECONDS)
        hooks: dict[Any, list[HookMatcher]] = {
            "PreToolUse": [hook],
            "SessionStart": [HookMatcher(matcher="compact", hooks=[self._restate])],
        }
        # The SDK adds the first only for its own path. Without it a deferred call can outrun the hook.
        resuming: dict[str, str | None] = {"await-initialize": None, "allow-account-switch": None}
        return ClaudeAgentOptions(
            system_prompt={"type": "preset", "preset": "claude_code"},
            model=turn.spec.model,
            tools=_TOOLS.split(),
            setting_sources=["user"],
            add_dirs=[turn.run_config.cwd],
            mcp_servers=profile.folder(turn) / "mcp.json",
            permission_mode="plan" if start.planning else "default",
            hooks=hooks,
            can_use_tool=self._permit,
            resume=start.session if start.resumes else None,
            session_id=None if start.resumes else start.session,
            extra_args=resuming if start.resumes else {},
            output_format={"type": "json_schema", "schema": OUTCOME_SCHEMA} if turn.wants_outcome else None,
            max_budget_usd=turn.max_usd,
            wait_for_background_agents=True,
            include_partial_messages=True,
            stderr=self._signals.stderr.append,
        )

    async def _restate(self, *_: object) -> Any:
        """Compaction leaves only the model's own summary, which may drop a bound or misquote an answer."""
        restated = {"hookEventName": "SessionStart", "additionalContext": self._callbacks.brief()}
        return {"hookSpecificOutput": restated}

    async def _permit(
        self, tool: str, fields: dict[str, Any], context: ToolPermissionContext
    ) -> PermissionResult:
        refusal = await self._gate.refusal(tool, fields, context.decision_reason or "")
        return PermissionResultDeny(message=refusal) if refusal else PermissionResultAllow()

    async def _converse(self, client: ClaudeSDKClient) -> None:
        meter = ClaudeSpendMeter(client, self._callbacks, self._signals)
        if self._start.resumes:
            await meter.zero()
        self._gate.opened.set()
        jobs = [
            asyncio.create_task(job)
            for job in (self._listen(client, meter), self._steer(client), meter.follow())
        ]
        try:
            done, _ = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        except asyncio.CancelledError:
            await meter.settle()
            raise
        finally:
            for job in jobs:
                job.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)
        await meter.settle()

    async def _steer(self, client: ClaudeSDKClient) -> None:
        """Ends only if Claude Code fails to stop at a hold."""
        if self._start.prompt is None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._gate.called.wait(), GRACE_SECONDS)
        if self._start.prompt is not None:
            await client.query(self._start.prompt)
        elif not self._gate.called.is_set():
            unheard, self._gate.unheard = self._gate.unheard, ""
            await client.query(unheard or self._turn.message or GO_ON)
        await self._gate.held.wait()
        await asyncio.sleep(GRACE_SECONDS)

    async def _listen(self, client: ClaudeSDKClient, meter: ClaudeSpendMeter) -> None:
        async for message in client.receive_response():
            self._callbacks.alive()
            self._signals.see(message)
            if not isinstance(message, StreamEvent) or message.event.get("type") == "message_stop":
                meter.moved.set()
            for kind, text in _activity_in(message):
                self._callbacks.activity(kind, text)
                if self._turn.wants_outcome and kind == "said":
                    self._said.append(text)
            if isinstance(message, SystemMessage):
                await self._notice(message)
            elif isinstance(message, ResultMessage):
                await meter.report(total(message.total_cost_usd, message.model_usage))
                if self._gate.held.is_set():
                    return

    async def _notice(self, message: SystemMessage) -> None:
        if message.subtype == "init" and not self._begun:
            self._begun = True
            for server in message.data.get("mcp_servers", ()):
                if server.get("status") in ("failed", "needs-auth"):
                    await self._callbacks.warn(
                        f"the MCP server {server['name']} did not start: {server['status']}"
                    )
        elif "fallback" in message.subtype and (model := message.data.get("fallback_model")):
            await self._callbacks.warn(
                f"Claude Code fell back to another model, {head(one_line(model), 100)}"
            )


def _activity_in(message: object) -> Iterator[tuple[Literal["said", "output"], str]]:
    for block in message.content if isinstance(message, AssistantMessage | UserMessage) else ():
        if isinstance(block, TextBlock) and isinstance(message, AssistantMessage):
            yield "said", block.text
        elif isinstance(block, ToolResultBlock) and block.content:
            parts = [{"text": block.content}] if isinstance(block.content, str) else block.content
            yield "output", "\n".join(str(part.get("text", "")) for part in parts)
