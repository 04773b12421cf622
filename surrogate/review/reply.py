"""The reviewer's reply. None of it is checked yet."""

from typing import Annotated, get_args

from pydantic import BaseModel, BeforeValidator, StrictBool, TypeAdapter, model_validator

from surrogate.agents.asking import ReplyShape
from surrogate.agents.model import Completion
from surrogate.core.text import folded
from surrogate.core.work import Stakes


def _stakes(given: object) -> str | None:
    named = folded(str(given)).replace("_", " ")
    return named if named in get_args(Stakes) else None


class _NullIsAbsent(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, fields: object) -> object:
        if not isinstance(fields, dict):
            return fields
        return {key: value for key, value in fields.items() if value is not None}


class JudgedCriterion(_NullIsAbsent):
    number: int = 0
    text: str = ""
    evidence: str = ""
    file: str | None = None
    quote: str = ""
    met: StrictBool | None = None


class ListedDecision(_NullIsAbsent):
    question: str
    chosen: str
    options: list[str] = []
    file: str | None = None
    quote: str = ""
    why: str = ""
    point: str | None = None
    source: str | None = None
    agrees: StrictBool | None = None
    stakes: Annotated[Stakes | None, BeforeValidator(_stakes)] = None


# No docstring, since it would reach the model in the schema. A command judge may give only the last three.
class ReviewReply(_NullIsAbsent):
    criteria: list[JudgedCriterion] = []
    decisions: list[ListedDecision] = []
    concerns: list[str] = []
    summary: str = ""
    passed: StrictBool

    @property
    def is_whole(self) -> bool:
        return {"criteria", "decisions"} <= self.model_fields_set


_ADAPTER = TypeAdapter(ReviewReply)
_SCHEMA = ReviewReply.model_json_schema() | {"required": list(ReviewReply.model_fields)}


def reply_shape(*, must_be_whole: bool) -> ReplyShape[ReviewReply]:
    def read(completion: Completion) -> ReviewReply | None:
        reply = completion.parsed(_ADAPTER)
        return reply if reply and (reply.is_whole or not must_be_whole) else None

    return ReplyShape(_SCHEMA, read)
