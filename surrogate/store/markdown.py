"""The lines of the team-flow skill's Markdown files.

They are read line by line. A CommonMark parser ends a table at a blank line and drops surplus cells,
and either would lose a row in silence.
"""

import re
from dataclasses import dataclass, field, replace

from surrogate.core.text import folded, head
from surrogate.store.document import Node

MAX_LINES = 20_000
MAX_LINE = 10_000

_HEADING = re.compile(r" {0,3}(#{1,6})(?!#)(?:\s+|(?=[^\x00-\x7f]|\d+[.、]))(.+)")
_UNMARKED_HEADING = re.compile(r"[*【]{0,2}(任务|逐点授权|(?:绝对)?红线)[*】:：]{0,3}")
_BULLET = re.compile(r"(?:[-*+]\s+|[-•·](?!-)\s*|\d{1,3}(?:[.)]\s+|[、）]\s*))")
_NUMBER = re.compile(r"[#§]?(\d{1,4})(?:\s*[.、．:：)）](?!\d)\s*|\s+)|[一二三四五六七八九十]+、\s*|[①-⑳]\s*")
_RULE = re.compile(r"[-*_=|｜:：\s—]*|```\w*")
_LABELLED = re.compile(r"([^:：]{1,40})[:：](.*)")


@dataclass(frozen=True)
class MarkdownLine:
    """A line without its indentation and bullet."""

    text: str
    file: str
    number: int
    indent: int = 0
    bullet: bool = False

    def node(self, value: "str | list[Node] | dict[str, Node] | None" = None, name: str = "") -> Node:
        return Node(self.text if value is None else value, self.file, self.number, name, quoted=value != "")

    @property
    def shown(self) -> str:
        return repr(head(self.text, 60))

    @property
    def cells(self) -> list[str]:
        """Empty when the line is no table row."""
        parts = re.split(r"(?<!\\)[|｜]", self.text.removeprefix("|").removeprefix("｜"))
        cells = [bare(part.replace("\\|", "|")) for part in (parts if parts[-1].strip() else parts[:-1])]
        return cells if len(parts) > 1 else []

    @property
    def labelled(self) -> tuple[str, str] | None:
        """The label and value of `label: value`, wherever its bold marks are."""
        text = self.text.replace("**", "", 2) if self.text.startswith("**") else self.text
        found = _LABELLED.fullmatch(text)
        return found and (folded(bare(found[1])), bare(found[2]))


@dataclass
class Section:
    heading: MarkdownLine
    level: int
    lines: list[MarkdownLine] = field(default_factory=list)

    @property
    def number(self) -> str | None:
        found = _NUMBER.match(self.heading.text)
        return str(int(found[1])) if found and found[1] else None

    @property
    def title(self) -> str:
        found = _NUMBER.match(self.heading.text)
        return self.heading.text[found.end() if found else 0 :].strip(" :：")


def is_markdown(file: str, text: str) -> bool:
    if file.lower().endswith((".md", ".markdown")):
        return True
    in_yaml = re.search(r"(?mi)^(?:tasks|preferences|grants) *:", text)
    return not in_yaml and bool(re.search(r"(?m)^[-*] \**(?:项目空间|情境)\**[:：]", text))


def bare(text: str) -> str:
    """Without the marks of bold or code around it."""
    text = text.strip()
    for mark in ("**", "`"):
        if text.startswith(mark) and text.endswith(mark) and text.count(mark) == 2:
            text = text[len(mark) : -len(mark)].strip()
    return text


def sections(text: str, file: str) -> list[Section]:
    """The first, of level 0, holds whatever comes before a heading."""
    found = [Section(MarkdownLine("", file, 1), 0)]
    for number, raw in enumerate(_without_comments(text, file).split("\n"), 1):
        line = MarkdownLine(raw.strip().lstrip("> "), file, number, len(raw) - len(raw.lstrip()))
        if number > MAX_LINES or len(raw) > MAX_LINE:
            what = f"the file has more than {MAX_LINES:,} lines, or a line of over {MAX_LINE:,} characters"
            raise line.node().wrong(what, "shorten or split it")
        if heading := _HEADING.fullmatch(raw):
            found.append(Section(replace(line, text=bare(heading[2].rstrip("# "))), len(heading[1])))
        elif heading := _UNMARKED_HEADING.fullmatch(raw.rstrip()):
            found.append(Section(replace(line, text=heading[1]), 2))
        elif not _RULE.fullmatch(line.text):
            if bullet := _BULLET.match(line.text):
                line = replace(line, text=line.text[bullet.end() :], bullet=True)
            found[-1].lines.append(line)
    return found


def _without_comments(text: str, file: str) -> str:
    kept, *pieces = text.split("<!--")
    parts = [kept]
    for piece in pieces:
        comment, closed, rest = piece.partition("-->")
        if not closed:
            place = Node("", file, "".join(parts).count("\n") + 1)
            raise place.wrong("this `<!--` is never closed", "close the comment with `-->`")
        parts.append("\n" * comment.count("\n") + rest)
    return "".join(parts)
