"""The team-flow skill's Markdown library, as the tree that the same library in YAML would give."""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches

from surrogate.core.language.restated import beyond_the_seven
from surrogate.core.naming import suggestion
from surrogate.core.text import folded
from surrogate.store.document import Node, Problems
from surrogate.store.markdown import MarkdownLine, Section, bare, sections

_LABELS = {
    label: key
    for key, labels in {
        "situation": ("情境", "场景", "situation"),
        "prefer": ("倾向", "prefer"),
        "options": ("选项", "选项全集", "options"),
        "unless": ("例外", "除非", "unless"),
        "why": ("why", "原因", "理由"),
        "apply": ("how to apply", "如何应用", "apply"),
        "confidence": ("置信度", "置信", "confidence"),
        "source": ("来源", "source"),
        "id": ("#", "编号", "id"),
    }.items()
    for label in labels
}
_GUESS = re.compile(r"[\[【［]断[\]】］]")
_OPTIONS = re.compile(
    r"(?i)[(（]\s*(?:选项(?:全集)?|options)\s*[:：]((?:[^()（）]|[(（][^()（）]*[)）])*)[)）][。.]?"
)
_RED_LINES = re.compile(r"(?i)^(?!.*偏好库).*(?:红线|red ?lines?)")
_CONFIDENCE = {
    "low": "低|low|推断|未确认",
    "medium": "中|medium",
    "high": "高|high|(?:用户|本人)(?:明述|确认)|stated",
}
ENTRY_FIX = "write an entry as a heading with `- 情境：...` and `- 倾向：...` under it"


@dataclass
class _MarkdownEntry:
    start: MarkdownLine
    # The heading that the entry stands under.
    title: str = ""
    parts: dict[str, list[str]] = field(default_factory=dict)


def skill_library(text: str, file: str, problems: Problems) -> Node:
    entries: list[_MarkdownEntry] = []
    red_lines: list[Node] = []
    red_level = None
    found = sections(text, file)
    for section in found:
        if any(_key(line) in ("situation", "prefer") for line in section.lines):
            entries += _listed(section, problems)
        elif _RED_LINES.search(section.title) or (red_level is not None and section.level > red_level):
            red_level = min(section.level, red_level or section.level)
            red_lines += [line.node(name="红线") for line in section.lines if beyond_the_seven(line.text)]
            continue
        else:
            entries += _tabled(section, problems)
        red_level = None
    top = found[0].heading
    if not (entries or red_lines or problems.found):
        raise top.node().wrong("there is no entry and no red line in this file", ENTRY_FIX)
    nodes = []
    for entry in entries:
        with problems.gathered():
            nodes.append(_node(entry))
    return top.node({"preferences": top.node(nodes, "preferences"), "red_lines": top.node(red_lines, "红线")})


def _key(line: MarkdownLine) -> str | None:
    return _LABELS.get(line.labelled[0]) if line.labelled else None


def _listed(section: Section, problems: Problems) -> list[_MarkdownEntry]:
    """Entries as `label: value` lines. A second 情境 under one heading starts another."""
    entries = [
        _MarkdownEntry(section.heading, section.title, {"id": [section.number]} if section.number else {})
    ]
    last, indent = "apply", 0
    for line in section.lines:
        label, value = line.labelled or ("", line.text)
        if key := _key(line):
            if key == "situation" and key in entries[-1].parts:
                entries.append(_MarkdownEntry(line, section.title))
            elif key in entries[-1].parts and key in ("prefer", "confidence"):
                problems.add(line.node().problem(f"`{label}` is given twice in one entry", ENTRY_FIX))
            last, indent = key, line.indent
        elif label and line.indent <= indent and get_close_matches(label, _LABELS):
            problems.add(
                line.node().problem(f"the line {line.shown} cannot be read", suggestion(label, _LABELS))
            )
        else:
            # A remark of the user's own may narrow the entry, so the judge gets to see it.
            value = line.text
            if last == "confidence" or (line.indent <= indent and (line.bullet or label)):
                last = "apply"
        entries[-1].parts.setdefault(last, []).append(value)
    return entries


def _tabled(section: Section, problems: Problems) -> list[_MarkdownEntry]:
    """Entries as rows under a header. Prose that introduces a library or a group is no entry."""
    entries, columns = [], []
    for line in section.lines:
        keys = [_LABELS.get(folded(cell), "apply") for cell in line.cells]
        if {"situation", "prefer"} <= set(keys):
            columns = keys
        elif columns and len(keys) == len(columns):
            entries.append(_MarkdownEntry(line))
            for key, cell in zip(columns, line.cells, strict=True):
                entries[-1].parts.setdefault(key, []).append(cell)
        elif line.bullet or _key(line) or line.text.startswith(("|", "｜")) or section.number:
            problems.add(line.node().problem(f"the line {line.shown} cannot be read", ENTRY_FIX))
    return entries


def _node(entry: _MarkdownEntry) -> Node:
    given = {key: "\n".join(lines).strip() for key, lines in entry.parts.items()}
    # A guess at the reason leaves the preference itself as the user stated it.
    stated = (entry.title, *(given.get(key, "") for key in ("id", "situation", "prefer", "confidence")))
    guess = any(map(_GUESS.search, stated))
    texts = {key: plain for key, text in given.items() if (plain := _GUESS.sub("", text).strip()).strip("—-")}
    if missing := [label for label in ("情境", "倾向") if _LABELS[label] not in texts]:
        raise entry.start.node().wrong(f"the entry {entry.start.shown} has no {missing[0]}", ENTRY_FIX)
    options = texts.pop("options", "")
    if listed := _OPTIONS.search(texts["prefer"]):
        texts["prefer"], options = bare(texts["prefer"].replace(listed[0], "")), listed[1]
    if guess:
        texts |= {"guess": "on", "confidence": "low"}
    elif said := texts.get("confidence"):
        levels = (level for level, words in _CONFIDENCE.items() if re.match(words, folded(said)))
        texts["confidence"] = next(levels, said)
    if title := _GUESS.sub("", entry.title).strip():
        texts.setdefault("source", f"team-flow library: {title}")
    values = {key: entry.start.node(text, key) for key, text in texts.items()}
    over = [entry.start.node(option) for option in _passed_over(options, texts["prefer"])]
    return entry.start.node(values | {"over": entry.start.node(over, "over")})


def _passed_over(options: str, prefer: str) -> list[str]:
    """The options that were not chosen. None if the choice is in other words, as it could be any of them."""
    separator = r"\s[/／]\s|\n" if re.search(r"\s[/／]\s|\n", options) else r"[/／、,，]"
    listed = [option.strip() for option in re.split(separator, options) if option.strip()]
    chosen = {folded(part) for part in (prefer, *re.split(r"[/／、,，>＞]", prefer))}
    rest = [option for option in listed if folded(option) not in chosen]
    return rest if rest != listed else []
