"""Questions as JSON lines, which is how `decide` and `rehearse` take them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, BinaryIO

from pydantic import BaseModel, BeforeValidator, ConfigDict, JsonValue, ValidationError

from surrogate.core.errors import BadInput, Problem
from surrogate.core.mandate import TaskSpec
from surrogate.core.question import Question

LONGEST_LINE = 1_000_000
EXAMPLE = 'write one object a line, such as {"id": 1, "question": "Tabs?", "options": ["yes", "no"]}'


def _as_list(value: object) -> object:
    return [] if value is None else value


class QuestionRow(BaseModel):
    """Other keys are let through, so that a file of labelled cases can be piped to `decide`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: JsonValue = None
    question: str
    options: Annotated[list[str], BeforeValidator(_as_list)] = []
    point: str | None = None
    multiple: bool = False
    task: str | None = None
    expect: str | list[str] | None = None
    library: str | None = None
    kind: str | None = None

    def asked(self) -> Question:
        return Question(
            text=self.question, options=tuple(self.options), point=self.point or None, multiple=self.multiple
        )


@dataclass(frozen=True, slots=True)
class InputLine:
    file: str
    number: int
    data: bytes

    def wrong(self, what: str, fix: str = EXAMPLE) -> BadInput:
        return BadInput(Problem(what, fix, self.file, self.number))

    def row(self) -> QuestionRow:
        try:
            row = QuestionRow.model_validate(self._fields())
        except ValidationError as error:
            first = error.errors()[0]
            raise self.wrong(f"`{first['loc'][0]}`: {first['msg'].lower()}") from None
        if not all(text.strip() for text in (row.question, *row.options)):
            raise self.wrong("the question or one of its options is empty")
        return row

    def task_among(self, tasks: Sequence[TaskSpec]) -> TaskSpec | None:
        name = self.row().task
        task = next((task for task in tasks if task.id == name), None)
        if name is not None and task is None:
            raise self.wrong(f"there is no task `{name}`", "name a task of the --mandate, or none")
        return task

    def id(self) -> object:
        """As much as can be told of a line that is no row."""
        try:
            found = self._fields().get("id")
        except BadInput:
            return None
        return found if isinstance(found, str | int) else None

    def _fields(self) -> dict[str, object]:
        if len(self.data) > LONGEST_LINE:
            raise self.wrong(f"the line is longer than {LONGEST_LINE:,} bytes", "shorten the question")
        try:
            fields = json.loads(self.data.decode("utf-8-sig"), parse_constant=str)
            # JSON can spell half a character, which no output could then carry.
            json.dumps(fields, ensure_ascii=False).encode()
        except UnicodeError:
            raise self.wrong("this is not UTF-8 text", "save it as UTF-8") from None
        except (ValueError, RecursionError) as error:
            raise self.wrong(f"this is not JSON: {getattr(error, 'msg', 'too large or too deep')}") from None
        if not isinstance(fields, dict):
            raise self.wrong("this is not a JSON object")
        return {key.strip().lower(): value for key, value in fields.items()}


def lines(stream: BinaryIO, file: str) -> Iterator[InputLine]:
    """The lines that are not blank, each as soon as it arrives. No more of one is kept than the limit."""
    for number, data in enumerate(iter(lambda: stream.readline(LONGEST_LINE + 1), b""), 1):
        rest = data
        while len(rest) > LONGEST_LINE and not rest.endswith(b"\n"):
            rest = stream.readline(LONGEST_LINE + 1)
        if data.decode("utf-8-sig", "replace").strip():
            yield InputLine(file, number, data)
