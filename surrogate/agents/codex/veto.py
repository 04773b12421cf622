"""The adapter's end of the hook. The rules stay in this process, out of the worker's reach."""

import asyncio
import json
import shlex
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from surrogate.agents.codex import hook
from surrogate.agents.codex.rpc import LONGEST_LINE, Json
from surrogate.workspace.sockets import short_address

COMMAND = "exec " + shlex.join([sys.executable, "-I", "-S", hook.__file__])
# Without `onFailure`, a hook that crashes, runs late or prints nonsense lets the call run.
HOOK = {
    "matcher": ".*",
    "hooks": [{"type": "command", "command": COMMAND, "timeout": 600, "onFailure": "block"}],
}

# Codex joins a tool's name to its namespace. These map to the nearest tool that the guard knows.
_KNOWN_AS = {
    "clocksleep": "wait",
    "clockcurr_time": "wait",
    "list_agent_models": "list_agents",
    "list_mcp_resources": "tool_search",
    "list_mcp_resource_templates": "tool_search",
}


@dataclass(frozen=True, kw_only=True)
class HookCall:
    id: str
    tool: str
    input: dict[str, object]
    cwd: Path
    in_subagent: bool


# Gives the hook's output for a denial, or None to allow.
Decide = Callable[[HookCall], Awaitable[Mapping[str, object] | None]]


def denial(reason: str) -> dict[str, object]:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


@asynccontextmanager
async def veto_socket(decide: Decide, parent: Path | None) -> AsyncIterator[Path]:
    serving: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        serving.add(task := asyncio.create_task(_serve(decide, reader, writer)))
        task.add_done_callback(serving.discard)

    with tempfile.TemporaryDirectory(prefix="surrogate-veto-", dir=parent) as folder:
        path = Path(folder).resolve() / "socket"
        with short_address(path) as address:
            server = await asyncio.start_unix_server(accept, address)
        with closing(server):
            try:
                yield path
            finally:
                for task in serving:
                    task.cancel()


async def _serve(decide: Decide, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    # Hanging up with no verdict blocks the call.
    with closing(writer), suppress(Exception):
        data = bytearray()
        while len(data) < LONGEST_LINE and (part := await reader.read(1 << 20)):
            data += part
        denied = await decide(_call(json.loads(data)))
        writer.write(hook.ALLOW if denied is None else json.dumps(denied).encode())


def _call(data: Json) -> HookCall:
    tool, fields = data["tool_name"].removeprefix("collaboration"), data["tool_input"]
    if tool == "read_mcp_resource":
        tool = f"mcp__{fields['server'].replace('.', '_')}__read_resource"
    return HookCall(
        id=data["tool_use_id"],
        tool=_KNOWN_AS.get(tool, tool),
        input=fields if isinstance(fields, dict) else {"input": fields},
        cwd=Path(data["cwd"]),
        in_subagent=bool(data.get("agent_id")),
    )
