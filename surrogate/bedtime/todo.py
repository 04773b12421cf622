"""A to-do list, as people write one.

Read line by line: CommonMark knows neither `-[ ]` nor `1、`, and would fold such items into a paragraph.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import dedent, indent
from typing import Literal

from surrogate.bedtime.todo_tables import tables_as_items
from surrogate.core.errors import BadInput, Problem
from surrogate.core.text import folded, head
from surrogate.store.document import read_text
from surrogate.store.mandate_file import MAX_TASKS
from surrogate.store.markdown import MAX_LINE, MAX_LINES, bare, is_markdown

Mark = Literal["open", "done", "other"]

_HEADING = re.compile(r" {0,3}(#{1,6})(?!#)(?:\s+|(?=[^\d\s!]))(.+)")
_LABEL = re.compile(r"\*\*[^*]{1,60}\*\*[:：]?|【[^】]{2,30}】[:：]?|.{1,60}[:：]")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_RULE = re.compile(r"[-*_=—\s]{3,}")
_FENCE = re.compile(r"`{3,}|~{3,}")
_BULLET = re.compile(
    r"[-*+](?:\s+|$|(?=[\[【]))|[-*](?=[^\x00-\x7f])|-(?=[A-Za-z])|[•·●▪◦–—－＊]\s*"
    r"|[(（]?\d{1,3}(?:[)）、]|[.．](?!\d))\s*|[(（]?[一二三四五六七八九十]{1,3}[、）)]\s*|[①-⑳]\s*"
)
_BOX = re.compile(r"[\[［【](\s*\S?\s*)[\]］】](?!\()\s*|([☐□⬜☑☒✅✔✓])\ufe0f?\s*")
_OPEN_SIGNS, _DONE_SIGNS = ("", *"/~!☐□⬜"), tuple("x×√-☑☒✅✔✓")
_FINISHED = re.compile(
    r"^~~.+~~|^(?:DONE\b|(?i:done)[:：]|已完成[:：])|^[\[【(（](?i:done|已完成)[\]】)）]"
    r"|(?:[(（\[【](?i:done|已?完成|cancell?ed|已取消)[)）\]】]"
    r"|[✅✔✓]\ufe0f?(?: [\d-]{10})?|@done\S*| [-—] (?i:done))$"
)
_NOT_TONIGHT = re.compile(
    r"(?:recently |already )?(?:done|completed?|finished|shipped)"
    r"(?: (?:tasks|items|today|(?:this|last) \w+))?"
    r"|archived?|cancell?ed|won.?t (?:do|fix)|not (?:now|tonight)|(?:for |maybe )?later|someday(?: maybe)?"
    r"|icebox|on hold|blocked|out of scope"
    r"|已?完成的?(?:任务|事项)?|已?归档|已取消|以后(?:再说|再做)?|暂?不做|暂缓|搁置"
)
_NOTES = re.compile(r"notes?|context|background|constraints|rules|备注|说明|注意(?:事项)?|背景|约束|要求")
_GENERIC = re.compile(
    r"(?:my |tonight s )?(?:to ?dos?|tasks?)(?: list)?(?: for tonight)?|tonight|today|next|now"
    r"|open|in progress|(?:今[晚天日]的?)?(?:待办|任务|要做的?)?(?:事项|清单|列表)?"
)


@dataclass(frozen=True)
class TodoList:
    goals: tuple[str, ...]
    # The prose around the items, which may bind every task.
    notes: str
    # Items that are no task tonight, but for the ticked ones, with their lines.
    left_out: tuple[str, ...]


@dataclass
class _Line:
    number: int
    raw: str
    text: str
    depth: int
    headings: tuple[str, ...]
    item: bool = False
    box: Mark | None = None
    code: bool = False
    children: list["_Line"] = field(default_factory=list)

    @property
    def done(self) -> bool:
        return self.box == "done" or bool(_FINISHED.search(self.text))

    def below(self) -> Iterator["_Line"]:
        stack = self.children[::-1]
        while stack:
            yield (line := stack.pop())
            stack += line.children[::-1]

    def under(self, section: re.Pattern[str]) -> bool:
        return any(section.fullmatch(_words(heading)) for heading in self.headings)


def read_todo(path: Path) -> TodoList:
    text = read_text(path)
    if is_markdown("", text) or path.suffix.lower() in (".yaml", ".yml"):
        raise BadInput(Problem("this is a mandate, not a to-do list", "give it with --mandate", str(path)))
    text, other_tables = tables_as_items(_without_asides(text, path))
    lines = list(_lines(text.split("\n"), path))
    if not any(line.item and not line.under(_NOTES) for line in lines):
        _itemise(lines)
    boxed = any(line.box for line in lines)
    goals, notes, left_out = list[str](), list[str](), list[str]()
    for line in _candidates(_nested(lines)):
        if line.item and line.done:
            continue
        if not line.under(_NOT_TONIGHT) and (not line.item or (line.under(_NOTES) and not line.box)):
            notes += [each.raw for each in (line, *line.below())]
            if line.number in other_tables and not line.under(_NOTES):
                left_out.append(
                    f"line {line.number}: a table with no column named Task, which is kept as a note"
                )
        elif line.under(_NOT_TONIGHT) or (boxed and line.box != "open"):
            left_out.append(f"line {line.number}: {head(line.text, 70)}")
        elif line.text:
            goals.append(_goal(line))
    if not 0 < len(goals) <= MAX_TASKS:
        what = f"there are more than {MAX_TASKS} tasks" if goals else "there is no open task in this list"
        fix = "split the list" if goals else "write each as `- [ ] What to do`, or in a table under `Task`"
        raise BadInput(Problem(what, fix, str(path)))
    return TodoList(tuple(dict.fromkeys(goals)), "\n".join(notes), tuple(left_out))


def _without_asides(text: str, path: Path) -> str:
    """Front matter and comments become blank lines. A comment opens a line, or closes on its own."""
    rows = text.split("\n")
    if len(rows) > MAX_LINES or max(map(len, rows)) > MAX_LINE:
        what = f"the list has more than {MAX_LINES:,} lines, or a line of over {MAX_LINE:,} characters"
        raise BadInput(Problem(what, "shorten or split it", str(path)))

    def blank(found: re.Match[str]) -> str:
        if found[0].lstrip().startswith("<!--") and not found[0].endswith("-->"):
            line = text.count("\n", 0, found.start()) + 1
            raise BadInput(Problem("this `<!--` is never closed", "close it with `-->`", str(path), line))
        return "\n" * found[0].count("\n")

    front_matter = r"\A---\n[\w-]+:.*?\n---$"
    comment = r"^[ \t]*<!--.*?(?:-->|\Z)| <!--[^\n<]*?-->"
    return re.sub(f"{front_matter}|{comment}", blank, text, flags=re.DOTALL | re.MULTILINE)


def _lines(rows: list[str], path: Path) -> Iterator[_Line]:
    headings: dict[int, str] = {}
    fence, opened_at = "", 0
    rows = [row.replace("\u3000", "  ").replace("\u200b", "").expandtabs(4).rstrip() for row in rows]
    for number, raw in enumerate(rows, 1):
        line = _Line(number, raw, raw.strip(), len(raw) - len(raw.lstrip()), tuple(headings.values()))
        mark = _FENCE.match(line.text)
        if fence or (mark and mark[0] not in line.text[mark.end() :]):
            opening = mark[0] if mark and not fence else ""
            opened_at = number if opening else opened_at
            fence = opening or ("" if line.text.startswith(fence) else fence)
            line.code = True
            yield line
        elif line.text and not _RULE.fullmatch(line.text):
            _read_marks(line)
            if heading := _heading(line, rows[number : number + 3]):
                headings = {level: words for level, words in headings.items() if level < heading[0]}
                if heading[1].startswith("[") and _BOX.match(heading[1]):
                    # A heading with a box is a task, and its section stands under it.
                    line = _Line(number, raw, heading[1], -2, tuple(headings.values()))
                    _read_marks(line)
                    yield line
                else:
                    headings[heading[0]] = bare(heading[1].strip("# :：【】"))
            else:
                yield line
    if fence:
        raise BadInput(
            Problem("this code block is never closed", f"end it with {fence}", str(path), opened_at)
        )


def _read_marks(line: _Line) -> None:
    if bullet := _BULLET.match(line.text):
        line.item, line.text = True, line.text[bullet.end() :]
    if box := _BOX.match(line.text):
        sign = folded(box[1] or box[2] or "")
        line.box = "open" if sign in _OPEN_SIGNS else "done" if sign in _DONE_SIGNS else "other"
        line.item, line.text = True, line.text[box.end() :]
    elif label := re.match(r"(?i:todo|待办)[:：]\s*(?=\S)", line.text):
        line.item, line.text = True, line.text[label.end() :]


def _heading(line: _Line, following: list[str]) -> tuple[int, str] | None:
    if found := _HEADING.fullmatch(line.raw):
        return len(found[1]), found[2]
    if line.item or line.depth:
        return None
    if following and _UNDERLINE.fullmatch(following[0]):
        return 1 if following[0][0] == "=" else 2, line.text
    after = next((row.strip() for row in following if row), "")
    known = any(section.fullmatch(_words(line.text)) for section in (_GENERIC, _NOT_TONIGHT, _NOTES))
    opens_a_list = _LABEL.fullmatch(line.text) and (_BULLET.match(after) or _BOX.match(after))
    return (7, line.text) if opens_a_list or (known and _words(line.text)) else None


def _itemise(lines: list[_Line]) -> None:
    """With no bullet anywhere, each line is an item, unless it only continues a long sentence."""
    for before, line in zip([None, *lines], lines, strict=False):
        runs_on = before and before.number + 1 == line.number and len(before.text) > 60
        aside = line.code or line.text.startswith(("|", ">")) or line.under(_NOTES)
        line.item = not (aside or line.depth > lines[0].depth or (runs_on and line.text[:1].islower()))


def _nested(lines: list[_Line]) -> list[_Line]:
    top: list[_Line] = []
    parents: list[_Line] = []
    for before, line in zip([None, *lines], lines, strict=False):
        # Text straight under an item, and a code block, belong to it however they are indented.
        continues = line.code or (not line.item and before and before.number + 1 == line.number)
        # One space more is a slip of the thumb.
        while parents and (
            parents[-1].headings != line.headings or (line.depth < parents[-1].depth + 2 and not continues)
        ):
            parents.pop()
        (parents[-1].children if parents else top).append(line)
        if line.item:
            parents.append(line)
    return top


def _candidates(top: list[_Line]) -> Iterator[_Line]:
    """A plain bullet over boxes only names a group of tasks."""
    stack = top[::-1]
    while stack:
        line = stack.pop()
        if line.box or line.done or not any(each.box for each in line.below()):
            yield line
        else:
            for child in line.children:
                child.headings = (*line.headings, bare(line.text).rstrip(":："))
            stack += line.children[::-1]


def _goal(line: _Line) -> str:
    details = indent(dedent("\n".join(each.raw for each in line.below())), "  ")
    context = " > ".join(heading for heading in line.headings if not _GENERIC.fullmatch(_words(heading)))
    return "\n".join(
        part for part in (bare(line.text), details, context and f"(Listed under: {context})") if part
    )


def _words(heading: str) -> str:
    """Without numbers, dates, emoji and punctuation."""
    return " ".join(re.findall(r"[^\W\d_]+", folded(heading)))
