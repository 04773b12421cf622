"""A batch of answers, one a line. All of it is checked before any of it is logged."""

import re
from dataclasses import replace
from typing import BinaryIO

from pydantic import BaseModel, ConfigDict, StrictInt, ValidationError

from surrogate.core.errors import BadInput, Problem
from surrogate.core.night.user_acts import same_answer
from surrogate.morning.acts import Choice, answering
from surrogate.morning.nights import Finder
from surrogate.morning.repeats import repeated
from surrogate.morning.replies import UserReply
from surrogate.store.document import MAX_BYTES, as_text

FORMS = 'write `ID TEXT`, `ID --option N`, `ID --leaning` or {"id": "ID", "answer": "TEXT"}'

_LINE = re.compile(r"(?:[-*]\s+)?(?:surrogate\s+answer\s+)?(?P<id>[\w-]+)\s*[:：]?\s*(?P<rest>.*)")
_OPTION = re.compile(r"--option[\s=]+(\d{1,6})\s*")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)"|“([^”]*)”""")


class _JsonLine(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str
    answer: str | None = None
    option: StrictInt | tuple[StrictInt, ...] = ()


def read_batch(file: BinaryIO, finder: Finder) -> list[Choice]:
    """A line whose very answer is in the log is no mistake, since a batch may be run again after a kill."""
    text = as_text(file.read(MAX_BYTES + 1), file.name)
    choices: dict[str, Choice] = {}
    problems: list[Problem] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        try:
            given, reply = _parse(line)
            night, hold = finder.find(given)
            choice = repeated(night, hold, reply) or answering(night, hold, reply)
            earlier = choices.setdefault((night.held_with(hold.id) or [hold])[0].id, choice)
            if not same_answer(earlier.answer, choice.answer):
                raise BadInput(
                    Problem(f"an earlier line answers {hold.id} differently", "keep one of the two")
                )
        except BadInput as error:
            problems += [replace(problem, file=file.name, line=number) for problem in error.problems]
    if problems or not choices:
        raise BadInput(*problems[:20] or [Problem("there is no answer in it", FORMS, file.name)])
    return list(choices.values())


def _parse(line: str) -> tuple[str, UserReply]:
    if line.startswith("{"):
        return _parse_json(line)
    found = _LINE.fullmatch(line)
    if not found:
        raise BadInput(Problem("this line does not begin with a hold's id", FORMS))
    given, rest = found["id"], found["rest"]
    if " --home " in f" {rest}" and line.lstrip("-* ").startswith("surrogate "):
        # As the report offers it. The batch goes to the home of its own command.
        rest = f" {rest}".rpartition(" --home ")[0].strip()
    if rest == "--leaning":
        return given, UserReply(leaning=True)
    if not _OPTION.sub("", rest):
        return given, UserReply(numbers=tuple(map(int, _OPTION.findall(rest))))
    if rest.startswith(("--", "—option", "–option")):
        raise BadInput(Problem("this is not an option that a batch knows", FORMS))
    return given, UserReply(text=rest[1:-1] if _QUOTED.fullmatch(rest) else rest)


def _parse_json(line: str) -> tuple[str, UserReply]:
    try:
        entry = _JsonLine.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(Problem(": ".join([*map(str, first["loc"][:1]), first["msg"]]), FORMS)) from None
    numbers = (entry.option,) if isinstance(entry.option, int) else entry.option
    return entry.id, UserReply(text=entry.answer, numbers=numbers)
