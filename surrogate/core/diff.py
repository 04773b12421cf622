"""A unified diff as a review reads it: file by file, in parts, and searched for a model's quotes.

The counts in hunk headers are not trusted, since patches that agents write often get them wrong.
"""

import codecs
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

LONGEST_PART = 150_000
SHORTEST_QUOTE, LONGEST_QUOTE = 3, 300
# A generated file whose diff is longer than this is named, and not read.
LONGEST_GENERATED = 20_000
_GENERATED = (".lock", "-lock.json", "-lock.yaml", ".sum", ".snap", ".min.js", ".min.css", ".map", ".svg")


def is_generated(path: str) -> bool:
    return path.endswith(_GENERATED)


@dataclass(frozen=True, slots=True)
class Row:
    """`mark` is `+`, `-` or a space in a hunk, and empty in a header. `number` is in the new file."""

    mark: str
    text: str
    number: int | None = None


@dataclass(frozen=True, slots=True)
class Quoted:
    """Where a quote was found, and the line as it really is."""

    file: str | None
    line: int | None
    text: str


@dataclass
class FileDiff:
    path: str
    rows: list[Row] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(row.mark + row.text for row in self.rows)

    @property
    def is_unread(self) -> bool:
        return is_generated(self.path) and len(self.text) > LONGEST_GENERATED

    @property
    def headline(self) -> str:
        added, removed = (sum(row.mark == mark for row in self.rows) for mark in "+-")
        return f"{self.path} (+{added} -{removed})" + " generated, and not shown" * self.is_unread


@dataclass(frozen=True)
class Part:
    number: int
    count: int
    text: str


class Diff:
    def __init__(self, patch: str) -> None:
        self.files = list(_files(patch.removesuffix("\n").split("\n")))

    def parts(self) -> list[Part]:
        """All of it but long generated files. A file is split only if it fills more than one part."""
        texts = [""]
        for file in self.files:
            for piece in () if file.is_unread else _pieces(file):
                if texts[-1] and len(texts[-1]) + len(piece) > LONGEST_PART:
                    texts.append("")
                texts[-1] += f"{piece}\n"
        return [Part(number, len(texts), text.removesuffix("\n")) for number, text in enumerate(texts, 1)]

    def find(self, quote: str, path: str | None) -> Quoted | None:
        """In the file that the model named if it is there, and otherwise in any."""
        for file in sorted(self.files, key=lambda file: file.path != path):
            new, old = ([row for row in file.rows if row.mark != other] for other in "-+")
            for rows in ([row for row in new if row.mark == "+"], new, old, file.rows):
                if found := _find(quote, rows, file.path):
                    return found
        return None


def find_in_text(quote: str, text: str, path: str | None) -> Quoted | None:
    rows = [Row(" ", line, number if path else None) for number, line in enumerate(text.split("\n"), 1)]
    return _find(quote, rows, path)


def _find(quote: str, rows: Sequence[Row], path: str | None) -> Quoted | None:
    """Spacing and a diff's marks do not count. Of several lines, the longest changed one is given."""
    squeezed = [_squeezed(row.text) for row in rows]
    whole, ends = "".join(squeezed), list(accumulate(map(len, squeezed)))
    unmarked = "".join(line[line.startswith(("+", "-")) :] for line in quote.split("\n"))
    for wanted in map(_squeezed, (quote, unmarked)):
        telling = len(wanted) >= SHORTEST_QUOTE and any(map(str.isalnum, wanted))
        if telling and (at := whole.find(wanted)) >= 0:
            spanned = rows[bisect_right(ends, at) : bisect_right(ends, at + len(wanted) - 1) + 1]
            row = max(spanned, key=lambda row: (row.mark in ("+", "-"), len(row.text.strip())))
            text = row.text.strip() if len(row.text.strip()) <= LONGEST_QUOTE else quote.strip()
            return Quoted(path, row.number, text[:LONGEST_QUOTE])
    return None


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _files(lines: list[str]) -> Iterator[FileDiff]:
    file, number = None, None
    for at, line in enumerate(lines):
        after = [*lines[at + 1 : at + 3], "", ""]
        names = line.startswith("--- ") and after[0].startswith("+++ ") and after[1].startswith("@@")
        if line.startswith("diff --git ") or (names and (file is None or number is not None)):
            yield from [file] if file else []
            file, number = FileDiff(_path(line[max(line.rfind(" b/"), line.rfind(' "b/')) + 1 :])), None
        if file is None:
            continue
        if names:
            file.path = _path((line if after[0].startswith("+++ /dev/null") else after[0])[4:])
        if line.startswith("@@"):
            start = line.partition(" +")[2].partition(" ")[0].partition(",")[0]
            number = int(start) if start.isdecimal() else 1
        if number is not None and line[:1] in ("+", "-", " ", ""):
            file.rows.append(Row(line[:1], line[1:], number or None))
            number += line[:1] != "-"
        else:
            file.rows.append(Row("", line))
    yield from [file] if file else []


def _path(written: str) -> str:
    """Without git's `a/` or `b/`, its quoting of unusual names, or the date that `diff -u` adds."""
    name = written.partition("\t")[0].strip()
    if name.startswith('"'):
        name = codecs.decode(name.strip('"').encode(), "unicode_escape", "replace")
        name = name.encode("latin-1", "replace").decode(errors="replace")
    return name[2:] if name.startswith(("a/", "b/")) else name


def _pieces(file: FileDiff) -> Iterator[str]:
    text, start = file.text, 0
    while start < len(text):
        end = start + LONGEST_PART
        if end < len(text):
            # At a line's end, unless one line fills the part.
            end = text.rfind("\n", start, end) + 1 or end
        yield (f"[{file.path}, continued]\n" if start else "") + text[start:end].removesuffix("\n")
        start = end
