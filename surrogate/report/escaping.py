"""Other people's words, made to stay text in Markdown and JSON."""

import re

from markupsafe import Markup
from pydantic_core import to_json

from surrogate.core.text import one_line, printable

_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#>+=-]|(?<=\d)[.)](?= )|#$")
_TAG_START = re.compile(r"<(?=\S)")
_BACKTICKS = re.compile("`+")
# What JSON may leave as it is, and a terminal or a line reader would act on.
_UNSAFE_IN_JSON = re.compile("[\x80-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def markdown(value: object) -> str:
    """Applied to every value that a Markdown template prints, unless a filter below has marked it."""
    if isinstance(value, Markup):
        return value
    return _TAG_START.sub("&lt;", _MARKUP.sub(_escape_mark, one_line(str(value))))


def _escape_mark(found: re.Match[str]) -> str:
    ends_a_sentence = found[0] in ".)" and not found.string[: found.start()].isdigit()
    return found[0] if ends_a_sentence else "\\" + found[0]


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


def json_text(value: object) -> str:
    text = to_json(value).decode()
    return text if text.isascii() else _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
