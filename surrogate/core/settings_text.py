"""Names and values in a file of settings. It may be in any format, so only their shapes are looked for."""

import re
from collections.abc import Iterator
from itertools import pairwise

from surrogate.core.secrets import may_name_a_secret

_NAME = r"(?<![\w.-])(?P<name>[\w.-]{1,80}+)"
_QUOTED = r"""(?P<quote>["'`])(?P<value>[^\s$<{][^\n]{0,2000}?)(?P=quote)"""
_SHAPES = [
    re.compile(shape)
    for shape in (
        # JSON, TOML and code, with a type or without: `"key": "v"`, `KEY: str = "v"`, `'key' => 'v'`.
        rf"""{_NAME}(?=["']? ?(?:: ?\w{{1,20}} ?=|=>|:=|[:=]) ?{_QUOTED})""",
        # `define('KEY', 'v')`, and `key="ApiKey" value="v"` in XML.
        rf"""(?:\(|(?:key|name)=)["']{_NAME}["'](?=(?:, ?| value=){_QUOTED})""",
        rf"<{_NAME}>(?P<value>[^<\n]{{1,2000}}+)</",
        # One of several on a line, as in a connection string, `.npmrc` or `{user: a, password: v}`.
        rf"""{_NAME}(?=(?:=|: )(?P<value>[^\s"'`$<{{(\[;,&}}]{{1,2000}}+)(?:[;,&}}"']|\n|$))""",
        # A YAML block.
        rf"{_NAME}: [>|][+-]?\n +(?P<value>\S{{1,2000}}+)",
    )
]
_NETRC = re.compile(r"(?<!\S)(?P<name>password)\s+(?P<value>\S+)")


def assignments(text: str) -> Iterator[tuple[str, str]]:
    """Those that have a line of their own, written as `NAME=value` or `name: value`."""
    for line in text.splitlines():
        name, _, value = line.partition("=" if "=" in line.partition(":")[0] else ":")
        yield name, value.partition(" #")[0].strip().rstrip(",").strip("'\"")


def named_values(file_name: str, text: str) -> Iterator[tuple[str, str]]:
    """All that could be one, for masking. A file of one word, such as `master.key`, is named by its name."""
    yield from assignments(text)
    # With the next line, where a block's value is.
    lines = pairwise([*text.splitlines(), ""])
    telling = "\n".join(f"{line}\n{after}" for line, after in lines if may_name_a_secret(line))
    for shape in [_NETRC] if file_name.endswith("netrc") else _SHAPES:
        yield from ((found["name"], found["value"]) for found in shape.finditer(telling))
    if len(words := text.split(maxsplit=1)) == 1:
        yield file_name.rpartition("/")[2], words[0]
