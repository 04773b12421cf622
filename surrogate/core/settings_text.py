"""Names and values in a file of settings. It may be in any format, so only their shapes are looked for."""

import csv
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
        # A container's variable, whose name and value have a line each.
        rf"""name: ["']?{_NAME}["']?\n +value: ["']?(?P<value>[^\s"']{{1,2000}}+)""",
        # Parted by a space alone, as in `redis.conf`.
        rf"(?m)^{_NAME} (?P<value>[^\s=:]\S{{0,2000}}+)$",
    )
]
_LIST = re.compile(rf"""{_NAME}["']? ?[:=] ?\[(?P<items>[^][]{{1,4000}}+)\]""")
_ITEM = re.compile(r"""[^\s,"']+""")
# A longer table is data.
_MOST_ROWS = 5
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
    # A list of keys more often names columns or settings, so only what looks generated counts.
    listed = _listed(text, is_yaml=file_name.endswith((".yml", ".yaml")))
    yield from ((name, item) for name, item in listed if len(item) > 11 and any(map(str.isdigit, item)))
    if file_name.endswith(".csv") and len(rows := text.strip().splitlines()) <= _MOST_ROWS:
        heading, *values = csv.reader([row[:10_000] for row in rows] or [""])
        yield from (pair for row in values for pair in zip(heading, row, strict=False))
    if file_name.endswith("pgpass"):
        yield from (("password", line.split(":", 4)[-1]) for line in text.splitlines() if line.count(":") > 3)
    if len(words := text.split(maxsplit=1)) == 1:
        yield file_name.rpartition("/")[2], words[0]


def _listed(text: str, *, is_yaml: bool) -> Iterator[tuple[str, str]]:
    """Items in brackets, and YAML's under a plural such as `api_keys:` or `secrets:`."""
    for found in _LIST.finditer(text) if may_name_a_secret(text) else ():
        yield from ((found["name"], item) for item in _ITEM.findall(found["items"]))
    heading, depth = "", 0
    for line in filter(str.strip, text.splitlines()) if is_yaml else ():
        item = line.lstrip(" -")
        if heading and len(line) - len(item) > depth:
            yield heading, item.partition(" #")[0].rpartition(": ")[2].strip(" '\"")
        else:
            is_heading = item.rstrip().endswith("s:") and may_name_a_secret(item)
            heading, depth = item.rstrip(": ") * is_heading, len(line) - len(item)
