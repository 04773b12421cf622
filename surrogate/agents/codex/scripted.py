"""The scripted model, served as OpenAI's Responses API, so that one script drives either agent."""

import json
import secrets
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from surrogate.agents.codex.rpc import Json
from surrogate.agents.scripted.request import Block, Request
from surrogate.agents.scripted.script import Judge
from surrogate.agents.scripted.server import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    MessagesHandler,
    ScriptedModel,
    server_event,
)
from surrogate.agents.scripted.steps import Fault, HttpError, Step

ACCOUNT = "scripted-account"
_CONTEXT = ("<environment_context>", "# AGENTS.md instructions")
_TEAM = {"type": "function_call", "namespace": "collaboration"}
# Offered to the model itself, never through `exec`.
_DIRECT = ("request_user_input_async", "send_message_to_user_async")


class ScriptedResponses(ScriptedModel):
    def __init__(
        self, conversations: Mapping[str, Sequence[Step]] | None = None, *, judge: Judge | None = None
    ) -> None:
        super().__init__(conversations, judge=judge)
        self.RequestHandlerClass = _ResponsesHandler

    @property
    def config(self) -> Json:
        """The config.toml that points Codex here. With no retries, a fault reaches us at once."""
        url = f"{self.url}/v1"
        provider = {"name": "scripted", "base_url": url, "request_max_retries": 0, "stream_max_retries": 0}
        return {
            "model_provider": "scripted",
            "model_providers": {"scripted": provider},
            "analytics": {"enabled": False},
        }

    @property
    def chatgpt_config(self) -> Json:
        """As `config`, for a Codex that signs in to ChatGPT. This server stands in for the account's too."""
        config: Json = self.config | {"chatgpt_base_url": f"{self.url}/backend-api"}
        config["model_providers"]["scripted"]["requires_openai_auth"] = True
        return config


class _ResponsesHandler(MessagesHandler):
    server: ScriptedResponses

    def do_GET(self) -> None:
        if not self.path.endswith("/check"):
            self._fail(HttpError(404), "")
            return
        origin = self.server.url.replace("http", "https", 1)
        account = {
            "id": ACCOUNT,
            "workspace_backend_origin": origin,
            "account_routing_override": "NO_CONSTRAINT",
        }
        self._send(200, "application/json", json.dumps({"accounts": [account]}))

    def do_POST(self) -> None:
        size = int(self.headers.get("content-length", 0))
        if len(data := self.rfile.read(size)) < size:
            return
        if self.path.startswith("/backend-api"):
            self._fail(HttpError(404), "")
            return
        body = json.loads(data)
        request = Request(_as_messages(body), {name.lower(): value for name, value in self.headers.items()})
        self.server.requests.append(request)
        reply = self.server.script.reply(request)
        if isinstance(reply, HttpError):
            # Codex tells errors of one status apart by their type, which a script gives as the message.
            error = dict.fromkeys(("type", "code", "message"), reply.message)
            self._send(reply.status, "application/json", json.dumps({"error": error}), reply.headers)
        elif isinstance(reply, Fault):
            self._fail(reply, request.model)
        else:
            items = [item for block in reply for item in _items(block, through_exec="exec" in request.tools)]
            self._send(200, "text/event-stream", "".join(_stream(items)), self.server.headers)


def _as_messages(body: Json) -> Json:
    """The request in the shape that scripts read, with its own keys kept."""
    system, tools, messages = [body.get("instructions", "")], list(body.get("tools", [])), []
    for item in body["input"]:
        if item["type"] == "additional_tools":
            tools += item["tools"]
        elif item.get("role") == "developer" or _words(item.get("content", "")).startswith(_CONTEXT):
            system.append(_words(item["content"]))
        else:
            messages.append(_message(item))
    names = [tool.get("name", tool["type"]) for group in tools for tool in group.get("tools", [group])]
    names += ["StructuredOutput"] if "format" in body.get("text", {}) else []
    return {**body, "system": "\n".join(system), "tools": [{"name": n} for n in names], "messages": messages}


def _message(item: Json) -> Json:
    if "output" in item:
        result = {"type": "tool_result", "tool_use_id": item["call_id"], "content": _words(item["output"])}
        return {"role": "user", "content": [result]}
    if "call_id" in item:
        return {"role": "assistant", "content": [{"type": "tool_use", "id": item["call_id"]}]}
    return {"role": item.get("role", "user"), "content": _words(item.get("content", ""))}


def _words(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text") or part.get("encrypted_content", "") for part in content)


def _items(block: Block, *, through_exec: bool) -> Iterator[Json]:
    if block["type"] == "text" or block["name"] == "StructuredOutput":
        text = block["text"] if "text" in block else json.dumps(block["input"])
        content = [{"type": "output_text", "text": text}]
        yield {
            "type": "message",
            "role": "assistant",
            "id": f"msg_{secrets.token_hex(8)}",
            "content": content,
        }
    elif block["name"] == "Agent":
        task = {"task_name": f"part_{secrets.token_hex(4)}", "message": block["input"]["prompt"]}
        arguments = json.dumps({**task, "fork_turns": "none"})
        yield {**_TEAM, "call_id": block["id"], "name": "spawn_agent", "arguments": arguments}
        if not block["input"]["run_in_background"]:
            yield {**_TEAM, "call_id": f"{block['id']}_wait", "name": "wait_agent", "arguments": "{}"}
    else:
        name, arguments = _in_codex_terms(block["name"], block["input"])
        if through_exec and name not in (*_DIRECT, "exec"):
            name, arguments = "exec", f"text(await tools.{name}({json.dumps(arguments)}))"
        if isinstance(arguments, str):
            yield {"type": "custom_tool_call", "call_id": block["id"], "name": name, "input": arguments}
        else:
            call = {"call_id": block["id"], "name": name, "arguments": json.dumps(arguments)}
            yield {"type": "function_call", **call}


def _in_codex_terms(tool: str, fields: Json) -> tuple[str, Any]:
    match tool:
        case "Bash":
            return "exec_command", {"cmd": fields["command"], "yield_time_ms": 30_000}
        case "Write":
            lines = "".join(f"+{line}\n" for line in fields["content"].splitlines())
            return (
                "apply_patch",
                f"*** Begin Patch\n*** Add File: {fields['file_path']}\n{lines}*** End Patch",
            )
        case "AskUserQuestion":
            return "ask", {
                "questions": [{**each, "multiple": each["multiSelect"]} for each in fields["questions"]]
            }
        case "exec":
            return tool, fields["script"]
    return tool, fields


def _stream(items: list[Json]) -> Iterator[str]:
    name = f"resp_{secrets.token_hex(8)}"
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    yield server_event("response.created", response={"id": name})
    for item in items:
        yield server_event("response.output_item.done", item=item)
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    yield server_event("response.completed", response={"id": name, "usage": usage})
