"""What a script is made of. A step is one reply of the model, or a fault in place of one."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from surrogate.agents.scripted.request import Request


@dataclass(frozen=True)
class Say:
    """End the turn with this text."""

    text: str


@dataclass(frozen=True)
class Tool:
    name: str
    input: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Together:
    """Several calls in one reply."""

    tools: Sequence[Tool]


@dataclass(frozen=True)
class Subagent:
    """Start a subagent that follows a script of its own."""

    steps: Sequence["Step"]
    background: bool = False


@dataclass(frozen=True, kw_only=True)
class Fault:
    """Strikes `times` requests to one server, and then gives way to the next step. None is for ever."""

    times: int | None = None


@dataclass(frozen=True)
class HttpError(Fault):
    status: int
    message: str = "scripted failure"
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Drop(Fault):
    """Close the connection in the middle of a reply."""


@dataclass(frozen=True)
class Silence(Fault):
    """Take the request and never reply."""


Action = Say | Tool | Together | Subagent | Fault
Step = Action | Callable[[Request], Action]


def bash(command: str) -> Tool:
    return Tool("Bash", {"command": command})


def write(path: str | Path, content: str) -> Tool:
    """A relative path starts at the agent's working folder."""
    return Tool("Write", {"file_path": str(path), "content": content})


def question(text: str, *options: str | tuple[str, str], multiple: bool = False) -> dict[str, object]:
    """Takes two to four options, each a label or a (label, description)."""
    pairs = [(option, "") if isinstance(option, str) else option for option in options]
    return {
        "question": text,
        "header": "Question",
        "multiSelect": multiple,
        "options": [{"label": label, "description": description} for label, description in pairs],
    }


def ask(text: str, *options: str | tuple[str, str], multiple: bool = False) -> Tool:
    return ask_all(question(text, *options, multiple=multiple))


def ask_all(*questions: Mapping[str, object]) -> Tool:
    return Tool("AskUserQuestion", {"questions": list(questions)})


def plan(text: str) -> list[Step]:
    """Enter plan mode, write the plan where Claude Code says, and ask for its approval."""

    def write_plan(request: Request) -> Tool:
        return write(re.findall(r"(?:plan at|exists at) (/.+?\.md)", request.text)[-1], text)

    return [Tool("EnterPlanMode"), write_plan, Tool("ExitPlanMode")]
