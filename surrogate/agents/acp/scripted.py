"""The scripted model, served as OpenAI's Chat Completions API, so that one script drives any agent."""

import json
from collections.abc import Callable, Iterator

from surrogate.agents.acp.model import REPLY_FORM
from surrogate.agents.acp.profile import Json
from surrogate.agents.scripted.request import Block, Request
from surrogate.agents.scripted.server import INPUT_TOKENS, OUTPUT_TOKENS, MessagesHandler, ScriptedModel
from surrogate.agents.scripted.steps import Fault

# Takes a script's tool and its input, and gives the agent's own.
Translate = Callable[[str, Json], tuple[str, Json]]

# What agents put before the first prompt, and in the model's mouth after it or after an interruption.
_FILLERS = (
    "<session_context>",
    "This is the Qwen Code. We are setting up",
    "Got it. Thanks for the context!",
    "[The previous response was interrupted",
)


class ScriptedChat(ScriptedModel):
    def __init__(self, translate: Translate, handler: "type[ChatHandler] | None" = None) -> None:
        super().__init__()
        self.RequestHandlerClass = handler or ChatHandler
        self.translate = translate


class ChatHandler(MessagesHandler):
    server: ScriptedChat

    def do_POST(self) -> None:
        size = int(self.headers.get("content-length", 0))
        if len(data := self.rfile.read(size)) < size:
            return
        body = json.loads(data)
        blocks = [pair for pair in self.blocks(body) if not pair[1].get("text", "").startswith(_FILLERS)]
        judging = any(REPLY_FORM in block.get("text", "") for _, block in blocks)
        shaped = {
            "system": [block for role, block in blocks if role == "system"],
            "messages": [{"role": role, "content": [block]} for role, block in blocks if role != "system"],
            "tools": [{"name": name} for name in [*self.tools(body), *["StructuredOutput"] * judging]],
        }
        request = Request(body | shaped, {name.lower(): value for name, value in self.headers.items()})
        self.server.requests.append(request)
        reply = self.server.script.reply(request)
        if isinstance(reply, Fault):
            self._fail(reply, request.model)
        else:
            events = self.events([self._in_own_terms(block) for block in reply])
            self._send(200, "text/event-stream", "".join(f"data: {json.dumps(each)}\n\n" for each in events))

    def _in_own_terms(self, block: Block) -> Block:
        if block.get("name") == "StructuredOutput":
            return {"text": json.dumps(block["input"])}
        if "text" in block:
            return block
        name, fields = self.server.translate(block["name"], block["input"])
        return {**block, "name": name, "input": fields}

    def tools(self, body: Json) -> list[str]:
        return [tool["function"]["name"] for tool in body.get("tools", [])]

    def blocks(self, body: Json) -> Iterator[tuple[str, Json]]:
        """The conversation in the shape that scripts read, each block with its role."""
        for message in body["messages"]:
            content = message.get("content") or []
            parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
            if message["role"] == "tool":
                yield (
                    "user",
                    {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": parts},
                )
            else:
                yield from ((message["role"], part) for part in parts)
            for call in message.get("tool_calls") or ():
                yield "assistant", {"type": "tool_use", "id": call["id"]}

    def events(self, reply: list[Block]) -> Iterator[Json]:
        for index, block in enumerate(reply):
            if "text" in block:
                delta = {"content": block["text"]}
            else:
                function = {"name": block["name"], "arguments": json.dumps(block["input"])}
                call = {"index": index, "id": block["id"], "type": "function", "function": function}
                delta = {"tool_calls": [call]}
            yield {"id": "scripted", "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
        end = {"index": 0, "delta": {}, "finish_reason": "stop" if "text" in reply[-1] else "tool_calls"}
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
        yield {"id": "scripted", "choices": [end], "usage": usage}


def in_gemini_terms(tool: str, fields: Json) -> tuple[str, Json]:
    """Qwen Code, which began as a fork of Gemini CLI, has the same tools."""
    return {"Bash": "run_shell_command", "Write": "write_file", "Read": "read_file"}.get(tool, tool), fields
