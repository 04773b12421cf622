"""One run of Claude Code as a model."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from surrogate.agents.claude import login
from surrogate.agents.claude.gate import decision
from surrogate.agents.claude.launch import logged_in, running
from surrogate.agents.claude.repository import project_refusals
from surrogate.agents.claude.sdk import ClaudeAgentOptions, HookMatcher, TextBlock
from surrogate.agents.claude.signals import MessageTracker, total
from surrogate.agents.model import LONGEST_REPLY, Completion, Prompt
from surrogate.agents.worker import Failed
from surrogate.core.work import Cost
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig

_READERS = ["Read", "Grep", "Glob"]
# The prompts also serve commands, which can only print their reply.
_THROUGH_THE_TOOL = (
    "Here, to reply with a JSON object and nothing else means calling the StructuredOutput tool "
    "with that object, and writing no text."
)
_TURNS, _TURNS_BROWSING = 3, 40


async def read(
    prompt: Prompt, model: str | None, access: login.ClaudeAccess, launcher: Launcher, program: Path | None
) -> Completion:
    signals, error = MessageTracker(), None
    with tempfile.TemporaryDirectory(prefix="surrogate-model-") as name:
        folder = Path(name).resolve()
        # A file, because a large library would not fit in an argument.
        (folder / "fixed").write_text(
            f"{prompt.fixed}\n\n{_THROUGH_THE_TOOL}", encoding="utf-8", errors="replace"
        )
        # An owner of its own, so that ending it ends nothing else.
        run_config = replace(prompt.browse or RunConfig("", folder), owner=folder.name, pass_env=())
        run_config = run_config.widened(writable=[folder], env={"CLAUDE_CONFIG_DIR": str(folder / "config")})
        options = replace(_options(prompt, folder / "fixed"), model=model, stderr=signals.stderr.append)
        try:
            async with running(
                options, logged_in(run_config, access, retries=1), launcher, program
            ) as client:
                await client.query(prompt.variable)
                async for message in client.receive_response():
                    signals.see(message)
        except Exception as raised:
            error = raised
    if (result := signals.result) is None:
        return _failed(signals.crash(error), Cost())
    cost = total(result.total_cost_usd, result.model_usage)
    if failure := signals.failure(result):
        return _failed(await login.explained(failure, access, launcher), cost)
    reply = result.structured_output
    text = json.dumps(reply, ensure_ascii=False) if reply is not None else _last_words(signals)
    # A model that will only answer in prose still ends in a success.
    if not _is_json(text):
        return _failed(Failed(kind="error", reason="the model gave no structured reply"), cost)
    if len(text) > LONGEST_REPLY:
        return _failed(Failed(kind="error", reason=f"the reply is over {LONGEST_REPLY:,} characters"), cost)
    return Completion(text=text, cost=cost, overage=signals.overage)


def _last_words(signals: MessageTracker) -> str:
    blocks = signals.last_reply.content if signals.last_reply else []
    return "".join(block.text for block in blocks if isinstance(block, TextBlock))


def _is_json(text: str) -> bool:
    return Completion(text=text).parsed(TypeAdapter(dict[str, Any])) is not None


async def _stop_at_json(stop: Any, *_: object) -> Any:
    """A model that printed the object all the same is not made to give it again, in a second call."""
    return {"continue_": False} if _is_json(stop.get("last_assistant_message") or "") else {}


def _options(prompt: Prompt, fixed: Path) -> ClaudeAgentOptions:
    async def confine(call: Any, *_: object) -> Any:
        tool, folder = call["tool_name"], prompt.browse and prompt.browse.cwd.resolve()
        if tool == "StructuredOutput" or (folder and tool in _READERS and _stays_in(folder, call)):
            return decision("allow")
        return decision("deny", "You may only read, and only files in the working folder.")

    # What the project keeps from the model by day is kept from a reviewer too.
    denied = project_refusals({}, prompt.browse.cwd, prompt.browse.cwd) if prompt.browse else []
    return ClaudeAgentOptions(
        settings=json.dumps({"permissions": {"deny": denied}}) if denied else None,
        system_prompt={"type": "file", "path": str(fixed)},
        tools=_READERS if prompt.browse else [],
        setting_sources=[],
        permission_mode="dontAsk",
        hooks={
            "PreToolUse": [HookMatcher(hooks=[confine], on_failure="block")],
            "Stop": [HookMatcher(hooks=[_stop_at_json])],
        },
        max_turns=_TURNS_BROWSING if prompt.browse else _TURNS,
        output_format={"type": "json_schema", "schema": dict(prompt.schema)},
        extra_args={"no-session-persistence": None},
    )


def _stays_in(folder: Path, call: dict[str, Any]) -> bool:
    fields = call["tool_input"]
    pattern = fields["pattern"] if call["tool_name"] == "Glob" else ""
    start = folder / Path(fields.get("file_path") or fields.get("path") or "").expanduser()
    return ".." not in pattern and all(
        path.resolve().is_relative_to(folder) for path in (start, start / pattern)
    )


def _failed(failure: Failed, cost: Cost) -> Completion:
    return Completion(failure=failure.kind, reason=failure.reason, resets_at=failure.resets_at, cost=cost)
