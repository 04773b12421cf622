"""One row of the team-flow skill's pipe-separated log, read and written."""

import re
from dataclasses import dataclass

from surrogate.core.preferences import Confidence
from surrogate.core.text import one_line

EMPTY, HOLD, OTHER = "—", "HOLD", "其他"
TO_REVIEW, LEANING, BY_USER = "待复核", "倾向", "本人裁决"
CONFIDENCE: dict[str, Confidence] = {"高": "high", "中": "medium", "低": "low"}


@dataclass(frozen=True)
class Shape:
    # Fields with no label, after the time.
    plain: int
    labels: tuple[str, ...]
    required: tuple[str, ...]


SHAPES = {
    "decision": Shape(3, ("选项", "裁决", "理由", "依据", "命中条件", "msg", "置信"), ("裁决", "理由")),
    "progress": Shape(1, ("停止位置", "推进步数", "隔离位置", "diff"), ("停止位置",)),
    "health": Shape(1, ("状态", "心跳"), ("状态",)),
    "cost": Shape(0, ("累计",), ("累计",)),
}

_BAR = r"[|｜](?<!\\.)"
_LABEL = {
    kind: re.compile(rf"{_BAR}\s*({'|'.join(shape.labels)})\s*[:：]", re.IGNORECASE)
    for kind, shape in SHAPES.items()
}
_TIME = re.compile(r"[\[【［]?([01]?\d|2[0-3])[:：]([0-5]\d)(?::\d\d)?[\]】］]?")
_ESCAPED = re.compile(r"\\([\\|｜,，])")
_NEEDS_ESCAPE = r"\\(?=[\\|｜,，]|$)|[|｜]"


@dataclass(frozen=True)
class LogRow:
    line: int
    kind: str
    time: str
    plain: tuple[str, ...]
    # Still escaped, since a list is split before it is unescaped.
    labelled: dict[str, str]

    def __getitem__(self, label: str) -> str:
        return _unescaped(self.labelled.get(label, ""))

    def items(self, label: str) -> tuple[str, ...]:
        text = self.labelled.get(label, "")
        comma = "," if "," in text else "，"
        parts = re.findall(rf"(?:\\.|[^{comma}])+", text)
        return tuple(filter(None, map(_unescaped, parts)))


class UnreadableRow(ValueError):
    pass


def read_row(line: int, text: str) -> LogRow:
    """The skill escapes nothing, so a row is split on its labels and a question may hold a bare bar."""
    if "\ufffd" in text:
        raise UnreadableRow("part of it is not UTF-8")
    kind = re.split(_BAR, text, maxsplit=1)[0].strip().lower()
    if kind not in SHAPES:
        raise UnreadableRow(f"it does not begin with one of {', '.join(SHAPES)}")
    shape = SHAPES[kind]
    front, *rest = _LABEL[kind].split(text)
    labelled = {label.lower(): value for label, value in zip(rest[::2], rest[1::2], strict=True)}
    if 2 * len(labelled) != len(rest):
        raise UnreadableRow("a label comes twice")
    if missing := [label for label in shape.required if not labelled.get(label, "").strip()]:
        raise UnreadableRow(f"it has no {missing[0]}")
    cells = re.split(_BAR, front, maxsplit=shape.plain + 1)
    if len(cells) != shape.plain + 2:
        raise UnreadableRow(f"it needs {shape.plain + 2} fields before {shape.labels[0]}")
    time = _TIME.fullmatch(cells[1].strip())
    if not time:
        raise UnreadableRow("its time is not [HH:MM]")
    return LogRow(line, kind, f"{int(time[1]):02}:{time[2]}", tuple(map(_unescaped, cells[2:])), labelled)


def _unescaped(text: str) -> str:
    text = text.strip()
    return "" if text == EMPTY else _ESCAPED.sub(r"\1", text) if "\\" in text else text


def write_row(kind: str, time: str, *values: str | tuple[str, ...]) -> str:
    """A bar in a value, and a comma in an item of a list, get a backslash, so that no text adds a field."""
    shape = SHAPES[kind]
    labels = [""] * shape.plain + [f"{label}:" for label in shape.labels]
    cells = [label + (_escaped(value) or EMPTY) for label, value in zip(labels, values, strict=True)]
    return " | ".join([f"{kind:<8}", f"[{time}]", *cells])


def _escaped(value: str | tuple[str, ...]) -> str:
    if isinstance(value, str):
        return re.sub(_NEEDS_ESCAPE, r"\\\g<0>", one_line(value))
    return ",".join(re.sub(f"{_NEEDS_ESCAPE}|[,，]", r"\\\g<0>", one_line(item)) for item in value)
