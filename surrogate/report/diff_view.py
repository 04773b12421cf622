"""A patch as the pages show it: by file, with line numbers and, on the live page, syntax colours."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from surrogate.core.diff import Diff, FileDiff
from surrogate.core.text import printable

# Larger files and longer lines stay plain, since a lexer can be very slow on them.
MOST_COLOURED, LONGEST_COLOURED = 3_000, 500
_KINDS = {"+": "added", "-": "removed", " ": "same"}
_TOLD_HEADERS = ("@@", "Binary files", "\\ ", "old mode", "new mode")

# A class of report.css, or "", and the text.
Token = tuple[str, str]


@dataclass(slots=True)
class ShownLine:
    kind: str
    sign: str
    # In the old file for a removed line, and otherwise in the new.
    number: int | None
    tokens: list[Token]


class ShownFile:
    def __init__(self, file: FileDiff) -> None:
        self.path, self.rows = file.path, file.rows
        self.added, self.removed = (sum(row.mark == mark for row in file.rows) for mark in "+-")
        moved = (row.text for row in file.rows if not row.mark and row.text.startswith("rename from "))
        self.title = " → ".join([*(text.removeprefix("rename from ") for text in moved), file.path])

    def lines(self, coloured: bool) -> Iterator[ShownLine]:
        texts = [printable(row.text.removesuffix("\r")) if row.mark else "" for row in self.rows]
        tokens = (coloured and _coloured(self.path, texts)) or [[("", text)] for text in texts]
        old_number = 0
        for row, parts in zip(self.rows, tokens, strict=False):
            if row.mark:
                number = old_number if row.mark == "-" else row.number
                yield ShownLine(_KINDS[row.mark], row.mark, number, parts)
                old_number += row.mark != "+"
            elif row.text.startswith(_TOLD_HEADERS):
                with suppress(ValueError):
                    old_number = int(row.text.removeprefix("@@ -").partition(" ")[0].partition(",")[0])
                yield ShownLine("hunk", "", None, [("", row.text)])


def diff_files(patch: str) -> list[ShownFile]:
    return [ShownFile(file) for file in Diff(patch).files]


def _coloured(path: str, texts: list[str]) -> list[list[Token]] | None:
    # Slow to import, and the saved report has no use for them.
    from pygments.lexers import get_lexer_for_filename
    from pygments.token import Comment, Keyword, Name, Number, String
    from pygments.util import ClassNotFound

    if len(texts) > MOST_COLOURED or max(map(len, texts), default=0) > LONGEST_COLOURED:
        return None
    try:
        lexer = get_lexer_for_filename(path, stripnl=False)
    except ClassNotFound:
        return None
    classes = {Comment: "comment", String: "string", Keyword: "keyword", Number: "literal"}
    classes |= dict.fromkeys((Name.Function, Name.Class, Name.Tag), "name")
    lines: list[list[Token]] = [[]]
    for token, text in lexer.get_tokens("\n".join(texts) + "\n"):
        kind = next((name for family, name in classes.items() if token in family), "")
        first, *rest = text.split("\n")
        lines[-1].append((kind, first))
        lines += ([(kind, part)] for part in rest)
    # What is judged must be what was written, whatever a lexer makes of it.
    return lines if ["".join(text for _, text in line) for line in lines[:-1]] == texts else None
