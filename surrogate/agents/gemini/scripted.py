"""The scripted model, served as the Gemini API."""

import json
from collections.abc import Iterator

from surrogate.agents.acp.profile import Json, tables
from surrogate.agents.acp.scripted import ChatHandler
from surrogate.agents.scripted.request import Block
from surrogate.agents.scripted.server import INPUT_TOKENS, OUTPUT_TOKENS


class GeminiHandler(ChatHandler):
    def tools(self, body: Json) -> list[str]:
        return [
            tool["name"] for group in tables(body, "tools") for tool in tables(group, "functionDeclarations")
        ]

    def blocks(self, body: Json) -> Iterator[tuple[str, Json]]:
        yield from (
            ("system", {"type": "text", **part}) for part in tables(body, "systemInstruction", "parts")
        )
        for message in body["contents"]:
            role = "assistant" if message["role"] == "model" else "user"
            for part in message["parts"]:
                if call := part.get("functionCall"):
                    yield role, {"type": "tool_use", "id": _own_id(call)}
                elif result := part.get("functionResponse"):
                    content = json.dumps(result["response"], ensure_ascii=False)
                    yield role, {"type": "tool_result", "tool_use_id": _own_id(result), "content": content}
                elif part.get("text"):
                    yield role, {"type": "text", "text": part["text"]}

    def events(self, reply: list[Block]) -> Iterator[Json]:
        parts = [
            {"text": block["text"]}
            if "text" in block
            else {"functionCall": {"id": block["id"], "name": block["name"], "args": block["input"]}}
            for block in reply
        ]
        usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        yield {"candidates": [candidate], "usageMetadata": usage}


def _own_id(call: Json) -> str:
    """Gemini CLI may put the tool's name before the id."""
    return str(call.get("id", "")).rpartition("__")[2]
