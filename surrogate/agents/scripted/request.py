"""A request to the Messages API, as a script reads it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Block = Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    body: Mapping[str, Any]
    # Names are in lower case.
    headers: Mapping[str, str]

    @property
    def model(self) -> str:
        return str(self.body.get("model", ""))

    @property
    def tools(self) -> list[str]:
        return [tool["name"] for tool in self.body.get("tools", [])]

    @property
    def system(self) -> str:
        return _text(self.body.get("system", ""))

    @property
    def prompts(self) -> list[str]:
        """What the user said, in order, without the agent's own reminders."""
        said = [block["text"] for block in self.blocks("user") if block["type"] == "text"]
        return [text for text in said if not text.lstrip().startswith("<system-reminder>")]

    @property
    def results(self) -> list[str]:
        """What each tool call gave, in order."""
        return [_text([block]) for block in self.blocks("user") if block["type"] == "tool_result"]

    @property
    def latest(self) -> str:
        """All that came after the model's last reply: tool results, a new prompt, or both."""
        news: list[str] = []
        for message in self.body.get("messages", []):
            news = [] if message["role"] == "assistant" else [*news, _text(message["content"])]
        return "\n".join(news)

    @property
    def text(self) -> str:
        """The system prompt and the conversation, but for the input of tool calls."""
        return "\n".join([self.system, *(_text(each["content"]) for each in self.body.get("messages", []))])

    def blocks(self, role: str) -> list[Block]:
        messages = [message for message in self.body.get("messages", []) if message["role"] == role]
        return [block for message in messages for block in _blocks(message["content"])]


def _blocks(content: str | list[Block]) -> list[Block]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content: str | list[Block]) -> str:
    return "\n".join(
        _text(block.get("content", "")) if block["type"] == "tool_result" else block.get("text", "")
        for block in _blocks(content)
    )
