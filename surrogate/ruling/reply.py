"""From a judge's reply to a reading. Lenient about form; `core/rules/reading.py` checks the substance."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter, model_validator

from surrogate.agents.asking import ReplyShape
from surrogate.agents.model import LONGEST_REPLY, Completion
from surrogate.core.language.screen import OPEN
from surrogate.core.preferences import Confidence
from surrogate.core.question import Strike
from surrogate.core.rules.reading import GOAL, Case, Reading
from surrogate.core.text import folded, head, one_line
from surrogate.ruling.prompt import NONE_OF_THESE, red_lines, shown_options

LONGEST_REMARK = 500
MOST_RIVALS = 20

_lowered = BeforeValidator(lambda value: folded(value) if isinstance(value, str) else value)
_listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
_values = BeforeValidator(lambda value: list(value.values()) if isinstance(value, dict) else value)


class Struck(BaseModel):
    option: int
    line: str


class Cleared(BaseModel):
    option: int
    why: str


class JudgeReply(BaseModel):
    analysis: str = ""
    point: str
    strikes: list[Struck] = []
    cleared: list[Cleared] = []
    pressure: bool = False
    source: str | None = None
    quote: str = ""
    exception: bool = False
    against: Annotated[list[str], Field(max_length=MOST_RIVALS), _listed] = []
    choice: Annotated[list[int], _listed] = []
    refraining: Annotated[list[int], _listed] = []
    declines: bool = False
    verdict: Annotated[Literal["answer", "hold"], _lowered]
    confidence: Annotated[Confidence, _lowered] = "low"
    reason: str = ""
    summary: str = ""
    consequences: Annotated[list[str], _values] = []
    leaning_reason: str = ""
    same_as: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, fields: object) -> object:
        if not isinstance(fields, dict):
            return fields
        filled = {folded(key): value for key, value in fields.items() if value not in (None, "")}
        # The analysis is room for the judge to think in, in whatever shape. Nothing reads it.
        return filled | {"analysis": ""}


_REPLY = TypeAdapter(JudgeReply)
# A model that is bound to the schema is asked for all that a reading needs, though less would be read.
_ONLY_ON_A_HOLD = ("summary", "consequences", "leaning_reason", "same_as")
_SELDOM_NEEDED = ("cleared", "refraining")
SCHEMA = JudgeReply.model_json_schema() | {
    "required": [name for name in JudgeReply.model_fields if name not in (*_ONLY_ON_A_HOLD, *_SELDOM_NEEDED)]
}


def reading_shape(case: Case, number: int) -> ReplyShape[Reading]:
    return ReplyShape(SCHEMA, lambda completion: reading_in(completion, case, number))


def reading_in(completion: Completion, case: Case, number: int) -> Reading | None:
    """The first or second reading, or None if the reply is not one."""
    reply = completion.parsed(_REPLY) if len(completion.text) <= LONGEST_REPLY else None
    point = case.authority.catalog.find(reply.point.strip("` ")) if reply else None
    if reply is None or point is None:
        return None
    shown = shown_options(case.question, number)
    options = {n: option for n, option in enumerate(shown, 1) if option != NONE_OF_THESE}
    if shown and any(not 0 <= strike.option <= len(shown) for strike in reply.strikes):
        return None
    own_lines = {name: line for name, line in red_lines(case.authority).items() if name.startswith("own-")}
    consequences = dict(zip(shown, map(_remark, reply.consequences), strict=False))
    described = len(reply.consequences) == len(shown)
    return Reading(
        point=point,
        settled=reply.verdict == "answer",
        reason=_remark(reply.reason),
        source=_source(case, reply.source) if reply.source else None,
        quote=_remark(reply.quote),
        chosen=tuple(options[n] for n in sorted({*reply.choice})) if {*reply.choice} <= {*options} else (),
        confidence=reply.confidence,
        struck=tuple(
            Strike(option, own_lines.get(folded(strike.line)) or head(one_line(strike.line).lower(), 40))
            for strike in reply.strikes
            for n, option in (options or {0: OPEN}).items()
            if strike.option in (0, n) or not shown
        ),
        cleared={
            options.get(each.option, OPEN): _remark(each.why)
            for each in reply.cleared
            if each.why.strip() and (each.option in options or not shown)
        },
        refraining=tuple(options[n] for n in reply.refraining if n in options),
        against=tuple(_source(case, rival) for rival in reply.against),
        by_exception=reply.exception,
        declines=reply.declines,
        pressed=reply.pressure,
        leaning_reason=_remark(reply.leaning_reason),
        summary=_remark(reply.summary),
        consequences=tuple(consequences[option] for option in case.question.options) if described else (),
        same_as=reply.same_as,
    )


def _source(case: Case, cited: str) -> str:
    """The basis that the judge means, whatever the case or spacing, and with or without `preference:`."""
    known = {f"preference:{name}": f"preference:{name}" for name in case.authority.entries}
    if cited in known:
        return cited
    known |= {name: f"preference:{name}" for name in case.authority.entries}
    known |= {basis: basis for basis in (*case.grants, GOAL)}
    squeezed = {folded(spelling).replace(" ", ""): basis for spelling, basis in known.items()}
    return squeezed.get(folded(cited).replace(" ", "").strip("`"), head(one_line(cited), 80))


def _remark(text: str) -> str:
    return head(one_line(text), LONGEST_REMARK)
