"""Cutting a test file into its tests, each as a list of statements with no comment or line break in them.

Python is parsed. Other languages, and Python that does not parse, are lexed to tell code from strings and
comments, and a test then runs from its opening statement for as long as the lines are indented under it.
"""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, String
from pygments.util import ClassNotFound

# Names whatever lies outside any test: imports, fixtures, helpers, suite headings.
REST = ""

_LONGEST_LINE = 2000
# A bracket that never closes must not swallow the rest of the file.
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
_OPENS_BODY = ("=>{", "){", "else{", "try{")


def bare(statement: str) -> str:
    """The statement with its strings emptied, so that their words are not taken for code."""
    return _STRING.sub('""', statement)


def cases(path: str, text: str) -> dict[str, list[str]]:
    """Each test's statements, decorators included. Tests of one name are taken together."""
    found: dict[str, list[str]] = defaultdict(list)
    name, depth = REST, 0
    attributes: list[str] = []
    for indent, statement in _statements(path, text):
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


def parsed_python(text: str) -> ast.Module | None:
    """None for what this Python cannot parse, such as the syntax of a newer one."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)
    return None


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) and isinstance(node.value.value, str) else node


@lru_cache(maxsize=64)
def _statements(path: str, text: str) -> tuple[tuple[int, str], ...]:
    """Each statement on one line with its indentation, so that wrapping it anew changes nothing."""
    if path.endswith(".py") and (module := parsed_python(text)):
        with suppress(RecursionError):
            lines = ast.unparse(_WithoutDocstrings().visit(module)).split("\n")
            return tuple((_indent(line), line.strip()[:_LONGEST_LINE]) for line in lines if line)
    return tuple(_joined(_code_lines(_lexer(path), text)))


def _lexer(path: str) -> Lexer:
    try:
        return get_lexer_for_filename(path, startinline=True)
    except ClassNotFound:
        # Scripts with no suffix, and bats files.
        return get_lexer_by_name("typescript" if path.endswith(("ts", "tsx", "js", "jsx")) else "bash")


def _code_lines(lexer: Lexer, text: str) -> Iterator[tuple[str, int]]:
    """Each line without its comments, and how many brackets it leaves open. A long string is on one line."""
    line: list[str] = []
    opened = 0
    for kind, value in lexer.get_tokens(text):
        if kind in String.Doc or (kind in Comment and kind not in Comment.Preproc):
            value = "\n" * value.count("\n")
        elif kind in String and kind not in String.Heredoc:
            line.append(value.replace("\n", " "))
            continue
        for number, part in enumerate(value.split("\n")):
            if number:
                yield "".join(line).rstrip(), opened
                line, opened = [], 0
            line.append(part)
            opened += sum(map(part.count, "([")) - sum(map(part.count, ")]"))
    yield "".join(line).rstrip(), opened


def _joined(lines: Iterator[tuple[str, int]]) -> Iterator[tuple[int, str]]:
    parts: list[str] = []
    indent = unclosed = 0
    for line, opened in lines:
        if not line:
            continue
        if not parts:
            indent, unclosed = _indent(line), 0
        parts.append(line.strip()[:_LONGEST_LINE])
        unclosed += opened
        most = _MOST_LINES_OF_A_TABLE if parts[0].startswith("@") else _MOST_LINES_JOINED
        if unclosed <= 0 or line[-8:].replace(" ", "").endswith(_OPENS_BODY) or len(parts) >= most:
            yield indent, " ".join(parts)
            parts = []
    if parts:
        yield indent, " ".join(parts)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
