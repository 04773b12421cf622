"""Rewrites a command into the part of bash that tree-sitter-bash reads correctly.

The grammar misses substitutions in heredocs and nested backticks, fails on `cat <<E > a; b` and
splits a word at a line continuation. So heredocs and here-strings become `< MARK"text"`, backticks
become `$(...)`, comments and continuations go, and a lone `$` or `==` is made plain.
"""

import re

from surrogate.guard.verdict import Unclear, too_much

MARK = "__given_text__"
MAX_DEPTH = 32
MAX_CODE = 20_000  # outside quotes and heredocs. On broken code, the parser's time grows as its square

_CODE = re.compile(
    r"""\\.|\$'(?:[^'\\]|\\.)*+'?|'[^']*'|\$?"|`(?:[^`\\]|\\.)*`|(?<![^\s;&|(])\#[^\n]*|<<<[ \t]*|<>
    |<<(?P<dash>-?)[ \t]*(?P<end>(?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()'"\\])+)
    |\(\((?:[^()'"`]|\([^()'"`]*\))*\)\)|[()\n]|(?<=\s)==(?![^\s;&|)])|\$\$|\$(?![\w@*\#?!{('"-])""",
    re.S | re.X,
)
_QUOTED = re.compile(r"""\\.|"|`(?:[^`\\]|\\.)*`|\$\(|\$\{[^{}`'"$]*\}|\$[{$]|\}|\$(?![\w@*#?!-])""", re.S)


def unparsed() -> Unclear:
    return Unclear(
        "tamper", "The command cannot be parsed", "Check its quotes, or split it into plain commands."
    )


def simplify(text: str) -> str:
    return _Reader(text, 0).code(nested=False)


def mend(source: str) -> str:
    """Rare forms that the grammar lacks: `x=$(a) 2>b`, `for x do`, and zsh's `*.py(.)`."""
    # Only qualifiers that narrow or sort a glob, so that the bare glob covers what it would match.
    source = re.sub(r"(\*[\w./*-]{0,80})\((?:[-./@*^NFnrwx]|[oOmaL][-+\w]|[\d,\[\]]){1,20}\)", r"\1", source)
    source = re.sub(r'(\w="?\$\([^\n]{0,300}?\)"?) (?=\d?>)', r"\1 && : ", source)
    return re.sub(r"(\bfor \w+) do\b", r"\1; do", source)


class _Reader:
    def __init__(self, text: str, depth: int) -> None:
        self.text, self.at, self.depth = text, 0, depth
        self.size = 0
        self._deepen(0)

    def _deepen(self, by: int) -> None:
        self.depth += by
        if self.depth > MAX_DEPTH:
            raise too_much(f"nested more than {MAX_DEPTH} deep")

    def _next(self, pattern: re.Pattern[str], out: list[str]) -> re.Match[str] | None:
        found = pattern.search(self.text, self.at)
        out.append(self.text[self.at : found.start() if found else None])
        self.at = found.end() if found else len(self.text)
        self.size += len(out[-1]) + 1 if pattern is _CODE else 0
        if self.size > MAX_CODE:
            raise too_much(f"longer than {MAX_CODE} characters, not counting quoted text")
        return found

    def code(self, *, nested: bool) -> str:
        out: list[str] = []
        waiting: list[tuple[int, re.Match[str]]] = []  # heredocs whose bodies start at the next line
        self._deepen(1)
        while found := self._next(_CODE, out):
            token = found[0]
            if found["end"]:
                waiting.append((len(out), found))
                out.append(f"<{MARK}")
            elif token == "\n":
                for index, opening in waiting:
                    out[index] += self._heredoc(opening)
                waiting = []
                out.append("\n ")  # without the blank, a next line that opens with `\` joins this one
            elif token == ")" and nested and not self._ends_case_pattern(out):
                out.append(token)
                break
            else:
                out.append(self._token(token))
        if nested and waiting:
            raise unparsed()
        self._deepen(-1)
        return "".join(out)

    @staticmethod
    def _ends_case_pattern(out: list[str]) -> bool:
        return bool(re.search(r"(\bcase\s.*\sin|;;)\s+(?!esac\b)[^\s()][^()\n;]*$", "".join(out[-8:])[-200:]))

    def _token(self, token: str) -> str:
        if token == "(":
            return "(" + self.code(nested=True)
        if token in ('"', '$"'):
            return '"' + self._quoted(heredoc=False)
        if token[0] == "`":
            return self._backticks(token)
        if token.startswith("<<<"):
            return f"<{MARK}"
        if token == "\\\n" or token[0] == "#":
            return ""
        return {"<>": ">>", "==": "=", "$": "\\$"}.get(token, token)

    def _backticks(self, token: str) -> str:
        inner = re.sub(r"\\([`$\\])", r"\1", token[1:-1])
        return f"$( {_Reader(inner, self.depth).code(nested=False)} )" if inner.strip() else ""

    def _quoted(self, *, heredoc: bool) -> str:
        out: list[str] = []
        braces = 0
        while found := self._next(_QUOTED, out):
            token = found[0]
            if token == '"' and not heredoc and not braces:
                return "".join(out) + token
            if token == "$(":
                token += self.code(nested=True)
            elif token[0] == "`":
                token = self._backticks(token)
            elif token in ("${", "}"):
                braces = max(0, braces + (1 if token == "${" else -1))
            elif token == "$" or (token == '"' and not braces):
                token = "\\" + token
            elif token == '\\"' and heredoc:
                token = '\\\\\\"'
            out.append("" if token == "\\\n" else token)
        return "".join(out)

    def _heredoc(self, opening: re.Match[str]) -> str:
        end = re.sub(r"""['"\\]""", "", opening["end"])
        indent = r"\t*" if opening["dash"] else ""
        closing = re.compile(rf"^{indent}{re.escape(end)}(\r?$|(?=\)))", re.M).search(self.text, self.at)
        body = self.text[self.at : closing.start() if closing else None]
        self.at = closing.end() if closing else len(self.text)
        self.at += self.text.startswith("\n", self.at)
        if opening["dash"]:
            body = re.sub(r"(?m)^\t+", "", body)
        if end != opening["end"]:
            return "'" + body.replace("'", "'\"'\"'") + "'"
        return '"' + _Reader(body, self.depth)._quoted(heredoc=True) + '"'
