"""Cutting a test file into its tests, by layout alone, so that one reader serves many languages."""

import re
from collections import defaultdict
from collections.abc import Iterator

from surrogate.verify.edits import is_comment

# Names whatever lies outside any test: imports, fixtures, helpers, suite headings.
REST = ""

_LONGEST_LINE = 2000
# A bracket that never closes, as in a regular expression, must not swallow the rest of the file.
_MOST_LINES_JOINED = 40
_MOST_LINES_OF_A_TABLE = 2000

_START = re.compile(
    r"""(?:async\ )?def\ (test\w*)                                       # Python, minitest
      | func\ (?:\([^)]*\)\ )?((?:Test|test|Fuzz|Example)\w*)            # Go, Swift
      | (?:public\ )?function\ (test\w*)                                 # PHP
      | (?:await\ )?(?:[fx]?it|x?test|t\.test|specify|@test)(?:\.\w+)*   # JavaScript, RSpec, bats
        (?:\(.*\)(?=\())?[ (]\ ?(?:'(.+?)'|"(.+?)"|`(.+?)`)
    """,
    re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"@|#\[|\[[A-Z]\w*[\](]")
_MARKS_A_TEST = re.compile(r"@\w*Test\b|#\[(?:\w+::)?\w*test\b|\[(?:Fact|Theory|Test\w*)\b")
_FUNCTION = re.compile(r"(\w+)\(")
_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
_TRAILING_COMMENT = re.compile(r"\s(?:#|//).*")
_OPENS_BODY = re.compile(r"(?:=>|\)|\belse|\btry) ?\{$")
_BLOCK_COMMENT = re.compile(r'(?m)^[ \t]*(?:/\*(?s:(?!\n[ \t]*/\*).)*?\*/|("""|\'\'\').*?\1)')
_LONG_STRING = re.compile(r'("""|\'\'\')(?s:.{0,20000}?)\1')


def bare(statement: str) -> str:
    """The statement with its strings emptied, so that their words are not taken for code."""
    return _STRING.sub('""', statement)


def cases(text: str) -> dict[str, list[str]]:
    """Each test's statements, decorators included. Tests of one name are taken together."""
    found: dict[str, list[str]] = defaultdict(list)
    name, depth = REST, 0
    attributes: list[str] = []
    for indent, statement in _statements(text):
        if name != REST and indent > depth:
            found[name].append(statement)
            continue
        if start := _START.match(statement):
            name = start[start.lastindex or 0]
        elif _ATTRIBUTE.match(statement):
            attributes.append(statement)
            continue
        elif any(map(_MARKS_A_TEST.match, attributes)) and (function := _FUNCTION.search(statement)):
            name = function[1]
        elif statement != "{":
            name = REST
        found[name] += [*attributes, statement]
        depth, attributes = indent, []
    return dict(found)


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each statement on one line with its indentation, so that wrapping it anew changes nothing."""
    parts: list[str] = []
    indent = unclosed = 0
    for line in _without_block_comments(text).splitlines():
        if not line.strip() or is_comment(line):
            continue
        if not parts:
            indent, unclosed = len(line) - len(line.lstrip()), 0
        code = line.strip()[:_LONGEST_LINE]
        if comment := _TRAILING_COMMENT.search(_STRING.sub(lambda string: "_" * len(string[0]), code)):
            code = code[: comment.start()].rstrip()
        parts.append(code)
        unclosed += sum(map(bare(code).count, "([")) - sum(map(bare(code).count, ")]"))
        most = _MOST_LINES_OF_A_TABLE if parts[0].startswith("@") else _MOST_LINES_JOINED
        if unclosed <= 0 or _OPENS_BODY.search(code) or len(parts) >= most:
            yield indent, " ".join(parts)
            parts = []
    if parts:
        yield indent, " ".join(parts)


def _without_block_comments(text: str) -> str:
    """Long strings go on one line first: the end of one would pass for the start of a docstring."""
    return _BLOCK_COMMENT.sub("", _LONG_STRING.sub(lambda string: " ".join(string[0].split()), text))
