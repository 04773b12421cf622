"""ACP's own way of asking the user, a form with a JSON Schema, as one question for each field."""

from collections.abc import Sequence
from dataclasses import dataclass

from surrogate.agents.acp.profile import Json, table, tables
from surrogate.core.question import Answer, Question, spoken
from surrogate.core.text import folded


@dataclass(frozen=True)
class FormField:
    name: str
    question: Question
    # What the agent wants back for each option, by its folded label.
    values: dict[str, object]
    kind: object


def fields_of(form: Json) -> list[FormField]:
    """A form with no fields asks for a plain yes or no, and gets one field with no name."""
    message, properties = str(form.get("message") or ""), table(form, "requestedSchema", "properties")
    fields = []
    for name, schema in ({name: table(each) for name, each in properties.items()} or _YES_OR_NO).items():
        own = [schema.get("title") or name, schema.get("description")]
        words = [message] if message and len(properties) < 2 and not own[1] else [message, *own]
        choices = _choices(table(schema, "items") or schema)
        details = tuple(str(each.get("description") or "") for each in choices)
        question = Question(
            text="\n".join(dict.fromkeys(str(part) for part in words if part)),
            options=tuple(_label(each) for each in choices),
            multiple=schema.get("type") == "array",
            details=details if any(details) else (),
        )
        values = {folded(_label(each)): each.get("const") for each in choices}
        fields.append(FormField(name, question, values, schema.get("type")))
    return fields


def filled_in(fields: Sequence[FormField], answers: Sequence[Answer]) -> Json | None:
    """The reply to the form, or None if it has no room for an answer, as for the user's own words."""
    try:
        content = {each.name: _value(each, answer) for each, answer in zip(fields, answers, strict=True)}
    except (KeyError, ValueError):
        return None
    return {"action": "accept", "content": content} if content.pop("", True) else {"action": "decline"}


def in_words(fields: Sequence[FormField], answers: Sequence[Answer]) -> str:
    pairs = zip(fields, answers, strict=True)
    return "\n\n".join(f"You asked: {each.question.text}\nThe answer: {spoken(said)}" for each, said in pairs)


_YES_OR_NO = {"": {"type": "boolean"}}


def _choices(schema: Json) -> list[Json]:
    if schema.get("type") == "boolean":
        return [{"title": "Yes", "const": True}, {"title": "No", "const": False}]
    plain = schema["enum"] if isinstance(schema.get("enum"), list) else []
    return tables(schema, "oneOf") or tables(schema, "anyOf") or [{"const": value} for value in plain]


def _label(choice: Json) -> str:
    return str(choice.get("title") or choice.get("const"))


def _value(field: FormField, answer: Answer) -> object:
    if field.kind == "array":
        chosen = [answer] if isinstance(answer, str) else answer
        return [field.values[folded(each)] if field.values else each for each in chosen]
    text = spoken(answer)
    if field.values:
        return field.values[folded(text)]
    return int(text) if field.kind == "integer" else float(text) if field.kind == "number" else text
