"""Other people's words, made to stay text in Markdown and JSON."""

import re

from markupsafe import Markup
from pydantic_core import to_json

from surrogate.core.text import one_line, printable

_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#>+=-]|#$")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")
_TAG_START = re.compile(r"<(?=\S)")
_QUOTED_COMMAND = re.compile(r"(?<![^ ])(`[^`]+`)(?!`)")
_BACKTICKS = re.compile("`+")
# C1 controls, line separators and bidirectional overrides in UTF-8: legal in JSON, but a terminal acts on
# them. Two patterns, since one that begins with a fixed byte is searched many times faster.
_UNSAFE_IN_JSON = (re.compile(rb"\xc2[\x80-\x9f]"), re.compile(rb"\xe2(?:\x80[\xa8-\xae]|\x81[\xa6-\xa9])"))


def markdown(value: object) -> str:
    """Applied to every value that a Markdown template prints, unless a filter below has marked it."""
    if isinstance(value, Markup):
        return value
    return _escaped(one_line(str(value)))


def with_code(text: str) -> Markup:
    """For our own reasons, which name commands in backticks. Those stay code, and the rest is escaped."""
    parts = _QUOTED_COMMAND.split(one_line(text))
    return Markup("".join(part if index % 2 else _escaped(part) for index, part in enumerate(parts)))


def _escaped(text: str) -> str:
    return _TAG_START.sub("&lt;", _LIST_NUMBER.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", text)))


def code_span(text: str) -> Markup:
    text = printable(text).replace("\n", "\\n")
    ticks = _ticks(text, at_least=1)
    pad = " " if len(ticks) > 1 or not text else ""
    return Markup(f"{ticks}{pad}{text}{pad}{ticks}")


def code_block(text: str, indent: int = 0) -> Markup:
    fence = _ticks(text, at_least=3)
    lines = [fence, *printable(text).strip("\n").split("\n"), fence]
    return Markup("\n".join(" " * indent + line for line in lines))


def _ticks(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in _BACKTICKS.findall(text))])


def json_line(value: object) -> bytes:
    data = to_json(value)
    for pattern in _UNSAFE_IN_JSON:
        data = pattern.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), data)
    return data + b"\n"
