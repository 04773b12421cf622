"""Readers for the kinds of value that users write. Each takes a node, and raises BadInput."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from surrogate.core.language.durations import seconds_in
from surrogate.core.naming import suggestion
from surrogate.core.text import folded, head
from surrogate.store.document import Node, Problems
from surrogate.store.yaml_reader import QUOTE_IT

T = TypeVar("T")
Reader = Callable[[Node], T]

_SCALES = {"": 1, "k": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "万": 1e4, "亿": 1e8}
_NUMBER = re.compile(
    rf"[$+]? ?([1-9]\d{{0,2}}(?:[, ]\d{{3}})+(?:\.\d+)?|\d*\.?\d+(?:e[+-]?\d+)?)"
    rf" ?({'|'.join(_SCALES)}) ?(?:%|usd|美元)?"
)


def text(node: Node) -> str:
    if isinstance(node.value, dict):
        raise node.wrong(f"`{node.name}` takes text, but YAML reads `: ` or `{{` as more keys", QUOTE_IT)
    if isinstance(node.value, list):
        raise node.wrong(f"`{node.name}` takes one text, not a list", f"give one, or {QUOTE_IT}")
    if node.blank or not node.value.strip():
        raise node.wrong(f"`{node.name}` has no value", "give it one (in quotes if it starts with #)")
    return node.value


def verbatim(node: Node) -> str:
    """Text for a program, to which an empty word or `null` is a value like any other."""
    return node.value if isinstance(node.value, str) else text(node)


def optional_text(node: Node) -> str | None:
    return None if node.blank or node.value == "" else text(node)


def prose(node: Node) -> str | None:
    """Text that may also be written as a list of lines."""
    return "\n".join(many(text)(node)) or None if isinstance(node.value, list) else optional_text(node)


def word(node: Node) -> str:
    return folded(text(node)).strip("“”‘’")


def many(read: Reader[T]) -> Reader[tuple[T, ...]]:
    def read_all(node: Node) -> tuple[T, ...]:
        if node.joined:
            raise node.wrong(f"YAML joins the lines under `{node.name}` into one", "start each with `- `")
        problems, values = Problems(), []
        for item in node.items:
            with problems.gathered():
                values.append(read(item))
        problems.settle()
        return tuple(values)

    return read_all


def choice(*known: str, **spellings: str) -> Reader[str]:
    def read(node: Node) -> str:
        given = re.sub("[ _]", "-", word(node))
        for spelling, meaning in ({name: name for name in known} | spellings).items():
            if given == folded(spelling).replace("_", "-"):
                return meaning
        raise node.wrong(f"`{node.name}` cannot be {shown(node)}", suggestion(given, known))

    return read


def switch(node: Node) -> bool:
    return choice("on", "off", true="on", yes="on", false="off", no="off")(node) == "on"


def number(lowest: float, highest: float = 1e15) -> Reader[float]:
    def read(node: Node) -> float:
        found = _NUMBER.fullmatch(word(node).replace("_", "")[:40])
        value = float(re.sub("[, ]", "", found[1])) * _SCALES[found[2]] if found else math.nan
        if not lowest <= value <= highest:
            span = f"from {lowest:g} " + (f"to {highest:g}" if highest < 1e15 else "up")
            raise node.wrong(f"`{node.name}` cannot be {shown(node)}", f"write a number {span}")
        return value

    return read


def whole(lowest: int, highest: float = 1e15) -> Reader[int]:
    def read(node: Node) -> int:
        value = round(number(lowest, highest)(node), 6)
        # 30.000 is thirty to some and thirty thousand to others.
        if not value.is_integer() or re.fullmatch(r"\d+\.\d{3}", word(node)):
            raise node.wrong(f"`{node.name}` cannot be {shown(node)}", "write a whole number, with no point")
        return int(value)

    return read


def duration(node: Node) -> float:
    given = word(node)
    seconds = float(given) if re.fullmatch(r"\d{1,9}(\.\d+)?", given) else seconds_in(given[:100])
    if seconds is None or seconds > 366 * 86400:
        raise node.wrong(f"`{node.name}` cannot be {shown(node)}", "write a length such as 90s, 15m or 1h30m")
    return seconds


def shown(node: Node) -> str:
    return repr(head(str(node.value), 60))


def read_keys(
    node: Node, readers: Mapping[str, Reader[Any]], problems: Problems, required: Collection[str] = ()
) -> dict[str, Any]:
    """The keys of a mapping that could be read. The rest go to `problems`."""
    if not isinstance(node.value, dict) and not node.blank:
        example = ", ".join(f"{key}: ..." for key in required or list(readers)[:2])
        what = (
            f"`{node.name}` takes keys and values"
            if node.name
            else "this is not a list of `key: value` lines"
        )
        problems.add(
            node.problem(what, f"write {{{example}}}, with a plain colon and a space after each key")
        )
        return {}
    values: dict[str, Any] = {}
    seen: set[str] = set()
    for name, inner in node.value.items() if isinstance(node.value, dict) else ():
        if (key := name.lower()) not in readers:
            fix = suggestion(name, readers)
            seen.update(re.findall(r"`(\w+)`", fix))
            if inner.blank and "`" not in fix:
                fix = f"if it is the rest of a value with a comma in it, {QUOTE_IT}; otherwise {fix}"
            problems.add(inner.problem(f"unknown key `{head(name, 60)}`", fix))
        elif key in values:
            problems.add(inner.problem(f"`{key}` is given twice", "keep one"))
        else:
            seen.add(key)
            with problems.gathered():
                values[key] = readers[key](inner)
    for key in (key for key in required if key not in seen):
        problems.add(node.problem(f"`{key}` is missing", f"add `{key}: ...`"))
    return values


def record(
    build: Callable[..., T], readers: Mapping[str, Reader[Any]], required: Collection[str] = ()
) -> Reader[T]:
    def read(node: Node) -> T:
        problems = Problems()
        values = read_keys(node, readers, problems, required)
        problems.settle()
        return build(**values)

    return read
