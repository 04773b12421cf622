"""The texts of library files, as one library."""

import os
from collections.abc import Mapping
from typing import Any

from surrogate.core.naming import made_id
from surrogate.core.preferences import Library, Preference, Remembered
from surrogate.store.document import Node, Problems
from surrogate.store.markdown import is_markdown
from surrogate.store.values import (
    Reader,
    choice,
    many,
    optional_text,
    prose,
    read_keys,
    record,
    shown,
    switch,
    text,
    verbatim,
)
from surrogate.store.yaml_reader import parse_yaml
from surrogate.teamflow.markdown.library import skill_library

MAX_ENTRIES = 2000


def _id(node: Node) -> str:
    if len(given := text(node).strip()) > 100 or not given.isprintable():
        raise node.wrong(f"{shown(node)} is not a valid id", "use a short name on one line")
    return given


def _project(node: Node) -> str | None:
    if (given := optional_text(node)) and not os.path.isabs(given := os.path.expanduser(given)):
        raise node.wrong("`project` is not a full path", "write the repository's root, as in ~/code/shop")
    return given and os.path.realpath(given)


def _answer(node: Node) -> str | tuple[str, ...]:
    return many(text)(node) if isinstance(node.value, list) else text(node)


_REMEMBERED = record(
    Remembered,
    {"question": text, "options": many(verbatim), "answer": _answer, "point": optional_text, "only": switch},
    ["question", "answer"],
)
ENTRY_KEYS: dict[str, Reader[Any]] = {
    "id": _id,
    "situation": text,
    "prefer": text,
    "over": many(text),
    **dict.fromkeys(("unless", "why", "apply", "source"), prose),
    "confidence": choice("high", "medium", "low", 高="high", 中="medium", 低="low"),
    **dict.fromkeys(("guess", "suspended"), switch),
    "project": _project,
    "remembered": _REMEMBERED,
}
_FILE_KEYS: dict[str, Reader[Any]] = {
    "preferences": lambda node: node.items,
    "red_lines": many(text),
    "version": choice("1"),
}


def parse_library(files: Mapping[str, str]) -> Library:
    """`files` maps each name to its text. BadInput names every mistake in them."""
    problems = Problems()
    nodes: list[Node] = []
    red_lines: list[str] = []
    for name, content in files.items():
        with problems.gathered():
            parse = skill_library if is_markdown(name, content) else parse_yaml
            values = read_keys(parse(content, name, problems), _FILE_KEYS, problems)
            nodes += values.get("preferences", [])
            red_lines += values.get("red_lines", [])
        if len(nodes) > MAX_ENTRIES:
            raise nodes[MAX_ENTRIES].wrong(f"a library holds at most {MAX_ENTRIES} entries", "remove some")
    entries = _entries(nodes, problems)
    problems.settle()
    return Library(entries=entries, red_lines=tuple(dict.fromkeys(red_lines)))


def _entries(nodes: list[Node], problems: Problems) -> tuple[Preference, ...]:
    written = [read_keys(node, ENTRY_KEYS, problems, ["situation", "prefer"]) for node in nodes]
    taken = {values["id"] for values in written if "id" in values}
    places: dict[tuple[str | None, str], Node] = {}
    for node, values in zip(nodes, written, strict=True):
        if "id" not in values:
            values["id"] = made_id(values.get("situation", ""), taken, "entry")
            taken.add(values["id"])
        if (first := places.setdefault((values.get("project"), values["id"]), node)) is not node:
            what = f"duplicate id `{values['id']}`: the entry at {first.file}:{first.line} has it too"
            problems.add(node.at("id").problem(what, "rename or remove one of them"))
    problems.settle()
    return tuple(Preference(**values) for values in written)
