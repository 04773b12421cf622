"""The `ask` tool: what the model sends, and what it hears back."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints, ValidationError

from surrogate.agents.codex.rpc import Json
from surrogate.core.question import Answer, Question

NAME = "ask"
HOW_TO_ASK = (
    "Call the `ask` tool, on its own. It interrupts your turn, and the answer comes as the next message. "
    "No other question tool reaches anybody."
)
# Codex's own ways to reach the user. They do not wait, so the model would go on with a guess.
RIVALS = ("request_user_input", "request_user_input_async", "send_message_to_user_async")
USE_ASK = "Nobody reads this. Put a question to the `ask` tool, and anything else in your final message."
ONLY_THE_MAIN_AGENT = "A subagent cannot ask. Give the question to your parent in your final message."

_TEXT = {"type": "string"}
_OPTION = {"type": "object", "properties": {"label": _TEXT, "description": _TEXT}, "required": ["label"]}
_QUESTION = {
    "type": "object",
    "properties": {
        "question": {**_TEXT, "description": "Whole in itself: its reader has not seen this conversation."},
        "options": {"type": "array", "items": _OPTION, "description": "Leave out for an open question."},
        "multiple": {"type": "boolean", "description": "Several options may be chosen."},
        "point": {**_TEXT, "description": "The kind of question, if the brief lists kinds."},
    },
    "required": ["question"],
}
TOOL = {
    "type": "function",
    "name": NAME,
    "description": f"Ask the user to decide one or more questions. {HOW_TO_ASK}",
    "inputSchema": {
        "type": "object",
        "properties": {"questions": {"type": "array", "items": _QUESTION}},
        "required": ["questions"],
    },
}

_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _AskedOption(BaseModel):
    label: _Words
    description: str | None = None


def _labelled(option: object) -> object:
    return {"label": option} if isinstance(option, str) else option


class _AskedQuestion(BaseModel):
    question: _Words
    options: list[Annotated[_AskedOption, BeforeValidator(_labelled)]] | None = None
    multiple: bool | None = None
    point: str | None = None


class _AskCall(BaseModel):
    questions: list[_AskedQuestion] = Field(min_length=1, max_length=20)


def questions_in(arguments: object) -> list[Question]:
    """A ValueError tells the model what to mend."""
    try:
        call = _AskCall.model_validate(arguments)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"Nothing was asked. {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    return [_question(asked) for asked in call.questions]


def _question(asked: _AskedQuestion) -> Question:
    options = asked.options or []
    details = tuple(option.description or "" for option in options)
    return Question(
        text=asked.question,
        options=tuple(option.label for option in options),
        details=details if any(details) else (),
        multiple=bool(asked.multiple),
        point=asked.point or None,
    )


def left_open(turn: Json) -> list[Question]:
    """The questions that ended a turn of a thread's history. A call that was refused has a reply."""
    calls = [item for item in turn["items"] if item["type"] == "dynamicToolCall" and item["tool"] == NAME]
    found = []
    for call in calls:
        with suppress(ValueError):
            found += [] if call.get("contentItems") else questions_in(call["arguments"])
    return found


def answered(questions: Sequence[Question], answers: Sequence[Answer]) -> str:
    """The model saw its call as aborted, so each question is stated again."""
    pairs = (
        f"Question: {question.text}\n"
        + "\n".join(f"Answer: {each}" for each in ([answer] if isinstance(answer, str) else answer))
        for question, answer in zip(questions, answers, strict=True)
    )
    return "\n\n".join(["Your call to `ask` went through. Go on with the task as follows.", *pairs])
