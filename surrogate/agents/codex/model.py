"""Codex as judge and reviewer: one prompt in a thread that has no shell and is never saved."""

import asyncio
import secrets
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from surrogate.agents.codex import browse
from surrogate.agents.codex.account import CodexAccount
from surrogate.agents.codex.failures import CodexError, failure
from surrogate.agents.codex.guarded import guarded_server, open_thread
from surrogate.agents.codex.meter import CodexTokenMeter
from surrogate.agents.codex.rpc import TOOL_CALL, AppServerConnection, Json
from surrogate.agents.codex.settings import CodexSettings
from surrogate.agents.codex.veto import HookCall, denial
from surrogate.agents.model import LONGEST_REPLY, Completion, Prompt
from surrogate.agents.worker import Failed
from surrogate.core.mandate import Price
from surrogate.core.work import Cost
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig

# No setting removes every tool, so the veto refuses those that remain.
_FLAGS = {
    "features.shell_tool": False,
    "features.view_image": False,
    "agents.enabled": False,
    "web_search": "disabled",
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    "project_doc_max_bytes": 0,
    "developer_instructions": "",
}


class CodexModel:
    def __init__(
        self, launcher: Launcher, model: str | None, pass_env: Sequence[str], price: Price | None = None
    ) -> None:
        self._price = price
        self._launcher, self._model, self._pass_env = launcher, model, tuple(pass_env)
        self.name = f"codex:{model}" if model else "codex"

    async def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        began, exchange = time.monotonic(), _Exchange(prompt, self._launcher, self._price)
        try:
            async with asyncio.timeout(timeout):
                reply = await self._reply(exchange)
        except TimeoutError:
            reply = Failed(kind="error", reason=f"Codex gave no reply within {timeout:g} s")
        except CodexError as error:
            reply = error.failed
        except Exception as error:  # a judge that breaks means a hold, never the end of the night
            reply = Failed(kind="error", reason=f"cannot run Codex: {error!r}")
        done = Completion(
            cost=exchange.cost, seconds=time.monotonic() - began, overage=exchange.meter.overage
        )
        if isinstance(reply, Failed):
            return replace(done, failure=reply.kind, reason=reply.reason, resets_at=reply.resets_at)
        return replace(done, text=reply)

    async def _reply(self, exchange: "_Exchange") -> str | Failed:
        with tempfile.TemporaryDirectory(prefix="surrogate-codex-", ignore_cleanup_errors=True) as name:
            settings, folder = CodexSettings.of_user(), Path(name).resolve()
            settings.write_codex_home(home := folder / "home")
            run_config = RunConfig(f"codex-model-{secrets.token_hex(8)}", folder, pass_env=self._pass_env)
            account = CodexAccount(settings, self._launcher, self._pass_env)
            async with guarded_server(
                self._launcher, run_config, home, account, exchange.decide, _FLAGS
            ) as server:
                return await exchange.run(server, folder, self._model)


class _Exchange:
    def __init__(self, prompt: Prompt, launcher: Launcher, price: Price | None) -> None:
        self.meter = CodexTokenMeter(price)
        self._prompt, self._launcher = prompt, launcher
        self._tools = browse.TOOLS if prompt.browse else []
        self.cost = Cost()

    async def decide(self, call: HookCall) -> Mapping[str, object] | None:
        offered = any(call.tool == tool["name"] for tool in self._tools)
        return None if offered else denial("This tool is not available. Reply with the JSON object.")

    async def run(self, server: AppServerConnection, folder: Path, model: str | None) -> str | Failed:
        prompt, meter, said = self._prompt, self.meter, ""
        start = {"ephemeral": True, "environments": [], "dynamicTools": self._tools, "model": model}
        thread = await open_thread(server, "thread/start", folder, baseInstructions=prompt.fixed, **start)
        text = [{"type": "text", "text": prompt.variable}]
        await server.call("turn/start", threadId=thread, input=text, outputSchema=strict(prompt.schema))
        while (event := await server.event())["method"] != "turn/completed":
            self.cost += meter.read(event) or Cost()
            if event["method"] == TOOL_CALL:
                await self._browse(server, event)
            elif event["method"] == "item/completed" and event["params"]["item"]["type"] == "agentMessage":
                said = event["params"]["item"]["text"]
        if (turn := event["params"]["turn"])["status"] != "completed":
            return failure(turn["error"] or {}, meter.resets_at)
        if len(said) >= LONGEST_REPLY:
            return Failed(kind="error", reason=f"Codex replied with {LONGEST_REPLY:,} characters or more")
        return said

    async def _browse(self, server: AppServerConnection, request: Json) -> None:
        assert self._prompt.browse
        call = request["params"]
        try:
            text = await browse.browse(self._launcher, self._prompt.browse, call["tool"], call["arguments"])
        except (OSError, ValueError) as error:
            server.tool_result(request, str(error), success=False)
        else:
            server.tool_result(request, text, success=True)


def strict(schema: Mapping[str, Any]) -> Json:
    """Codex asks for strict output: every property is required, none has a default, no other is allowed."""
    tight = {key: value for key, value in schema.items() if key != "default"}
    for key in tight.keys() & {"properties", "$defs"}:
        tight[key] = {name: strict(each) for name, each in tight[key].items()}
    if "anyOf" in tight:
        tight["anyOf"] = [strict(each) for each in tight["anyOf"]]
    if "items" in tight:
        tight["items"] = strict(tight["items"])
    if "properties" in tight:
        tight |= {"required": list(tight["properties"]), "additionalProperties": False}
    return {"$ref": tight["$ref"]} if "$ref" in tight and "$defs" not in tight else tight
