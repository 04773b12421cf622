"""What one row of an agent's transcript says. Only what is known to be a person's is taken."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from surrogate.core.question import Answer, Question

Row = dict[str, Any]


@dataclass(frozen=True)
class Setting:
    folder: str | None
    # Driven by a program or another agent, so that its prompts are nobody's typing.
    unattended: bool


@dataclass(frozen=True)
class AgentSaid:
    text: str


@dataclass(frozen=True)
class Typed:
    # The same in a forked conversation's copy of the row.
    mark: str
    text: str


@dataclass(frozen=True)
class Chose:
    mark: str
    question: Question
    answer: Answer


Item = Setting | AgentSaid | Typed | Chose


def claude_items(row: Row, calls: dict[str, str]) -> Iterator[Item]:
    if row.get("type") not in ("user", "assistant", "attachment") or row.get("isSidechain"):
        return
    yield Setting(row.get("cwd"), row.get("entrypoint", "").startswith(("sdk", "mcp")))
    mark = str(row.get("uuid") or row.get("timestamp") or "")
    if row["type"] == "attachment":
        # What the user typed while the agent was at work.
        queued = row["attachment"]
        if (
            queued.get("type") == "queued_command"
            and queued.get("commandMode") == "prompt"
            and _human(queued)
        ):
            yield Typed(mark, _text(queued["prompt"]))
    elif row["type"] == "assistant":
        yield AgentSaid(_text(row["message"]["content"]))
    elif isinstance(result := row.get("toolUseResult"), dict) and {"questions", "answers"} <= result.keys():
        for asked in result["questions"]:
            if answer := result["answers"].get(asked["question"]):
                yield Chose(mark, _question(asked), _answer(answer))
    elif result is None and _human(row):
        yield Typed(mark, _text(row["message"]["content"]))


def _human(row: Row) -> bool:
    injected = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "sourceToolUseID")
    return (
        not any(map(row.get, injected))
        and (row.get("origin") or {}).get("kind", "human") == "human"
        and row.get("promptSource") not in ("system", "sdk")
    )


def codex_items(row: Row, calls: dict[str, str]) -> Iterator[Item]:
    """`calls` holds the open question's arguments from one row to the next."""
    payload = row.get("payload") or {}
    item = payload.get("item") or payload
    mark = str(item.get("id") or row.get("timestamp") or "")
    match row.get("type"), item.get("type"):
        case "session_meta", _:
            attended = (
                item.get("source", "cli") in ("cli", "vscode") and item.get("thread_source", "user") == "user"
            )
            ours = item.get("originator") in ("decision_surrogate", "codex_exec")
            yield Setting(item.get("cwd"), ours or not attended)
        # Rows of the role `user` also hold injected text. These events hold the typed words alone.
        case "event_msg", "UserMessage" | "user_message":
            text = _text(item.get("content") or item.get("message", ""))
            yield Typed(mark, text.rpartition("## My request for Codex:")[2])
        case "event_msg", "AgentMessage" | "agent_message":
            yield AgentSaid(_text(item.get("content") or item.get("message", "")))
        case "response_item", "function_call" if item.get("name") == "request_user_input":
            calls.clear()
            calls[item["call_id"]] = item["arguments"]
        case "response_item", "function_call_output" if item.get("call_id") in calls:
            arguments, output = calls.pop(item["call_id"]), _text(item["output"])
            answers = json.loads(output).get("answers", {}) if output.startswith("{") else {}
            for asked in json.loads(arguments)["questions"] if answers else ():
                if given := answers.get(asked["id"], {}).get("answers"):
                    yield Chose(mark, _question(asked), _answer(given))


def opencode_items(part: Row) -> Iterator[Item]:
    """`part` is one part of a message, with that message under `message`."""
    # A fork gives its copies new ids, and keeps their times.
    role, mark = part["message"]["role"], str(part["message"]["time"]["created"])
    if part["type"] == "tool":
        state = part["state"]
        answers = state["metadata"]["answers"] if state["status"] == "completed" else ()
        for asked, given in zip(state["input"].get("questions", ()), answers, strict=False):
            if given:
                yield Chose(mark, _question(asked | {"multiSelect": asked.get("multiple")}), _answer(given))
    elif not (part.get("synthetic") or part.get("ignored")):
        yield Typed(mark, part["text"]) if role == "user" else AgentSaid(part["text"])


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    blocks = (block["text"] for block in content if block.get("type", "").lower() == "text")
    return "\n".join(text for text in blocks if not text.lstrip().startswith("<"))


def _question(asked: Row) -> Question:
    options = tuple(str(option["label"]) for option in asked.get("options") or ())
    return Question(text=str(asked["question"]), options=options, multiple=bool(asked.get("multiSelect")))


def _answer(given: Any) -> Answer:
    words = tuple(map(str, given)) if isinstance(given, list) else (str(given),)
    return words[0] if len(words) == 1 else words
