"""YAML to a tree of text, within limits, with YAML's traps named."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from surrogate.core.errors import BadInput, Problem
from surrogate.core.text import head
from surrogate.store.document import MAX_BYTES, Node, Problems

MAX_DEPTH = 20
MAX_VALUES = 50_000
QUOTE_IT = "put the whole value in quotes"

# YAML reads `Fix bug #12` and `use #fff` as ending before the #.
_NUMBER_OR_COLOUR = re.compile(r" #(?:\d+|[0-9a-fA-F]{3}|[0-9a-fA-F]{6})(?![0-9A-Za-z])")
_ANY_WORD = re.compile(r" #[\w-]+", re.ASCII)
_SENTENCES = {"goal", "notes", "about", "answer", "situation", "prefer", "unless", "apply"}
_CURES = (
    (r"^ *\t|^[ -]*\w+:\t", "indent and separate with spaces, not tabs"),
    ("^[ -]*\\w*:?\u3000", "replace the full-width spaces with plain ones"),
    (r"^[ -]*\w+ *：", "write the colon after a key as `: `, not as the full-width `：`"),
    (r"^[ -]*\w+:[^\s/]", "put a space after the key's colon"),
    (r"^ *-\w+:", "put a space after the dash"),
    (r"^```", "remove the ``` lines around the YAML"),
    (r'".*\\', "use single quotes around a value with a backslash"),
    (r"[:\[,-] *[*@`%!&]", "put quotes around a value that starts with * @ ` % ! or &"),
    (r"^[^{]*: [^{]*:(?: |$)", "put quotes around a value that has a colon in it"),
    (r"^\w[^:]*$", "start a title or remark with #, or make it `key: value`"),
)


def parse_yaml(text: str, file: str, problems: Problems) -> Node:
    """Raises when the text is no YAML. Mistakes that leave the rest readable go to `problems`."""
    lines = text.split("\n")
    try:
        return _Builder(YAML(typ="safe", pure=True).parse(text), lines, file, problems).document()
    except YAMLError as error:
        raise BadInput(_explain(error, text, file)) from None
    except (AssertionError, ValueError, OverflowError) as error:
        # The parser's own way to refuse an unknown %YAML version or an impossible \U escape.
        raise BadInput(Problem(f"this is not valid YAML: {error}", "remove that part", file, 1)) from None


def _explain(error: Any, text: str, file: str) -> Problem:
    if hasattr(error, "position"):
        line = text.count("\n", 0, error.position) + 1
        return Problem("there is a control character here", "remove it, or save as plain text", file, line)
    lines = text.split("\n")
    marked = [min(mark.line, len(lines) - 1) for mark in (error.problem_mark, error.context_mark) if mark]
    what = f"this is not valid YAML: {error.problem}"
    # The parser stumbles on the first line that follows the mistake as often as on the mistake.
    before = next((n for n in range(marked[0] - 1, -1, -1) if lines[n].split("#")[0].strip()), 0)
    for number in (marked[0], before, marked[-1]):
        for pattern, fix in _CURES:
            if re.search(pattern, lines[number][:300]):
                return Problem(what, fix, file, number + 1)
    if re.search("flow|quoted", error.context or ""):
        return Problem(
            what, f"close the bracket or quote that opens here, or {QUOTE_IT}", file, marked[-1] + 1
        )
    return Problem(what, f"line this up with its neighbours, or {QUOTE_IT}", file, marked[0] + 1)


class _Builder:
    def __init__(self, stream: Iterator[Any], lines: list[str], file: str, problems: Problems) -> None:
        self.stream, self.lines, self.file, self.problems = stream, lines, file, problems
        # Each anchor's node, with the values and characters that a use of it stands for.
        self.anchors: dict[str, tuple[Node, int, int]] = {}
        self.values = self.characters = 0

    def document(self) -> Node:
        found = []
        for event in self.stream:
            if isinstance(event, events.NodeEvent) and not (node := self.node(event, 0)).blank:
                found.append(node)
            if len(found) > 1:
                raise found[1].wrong("a second YAML document starts here", "remove the `---` line above it")
        return found[0] if found else Node("", self.file, 1)

    def node(self, event: Any, depth: int) -> Node:
        here = Node("", self.file, event.start_mark.line + 1)
        if depth > MAX_DEPTH:
            raise here.wrong(f"this is nested more than {MAX_DEPTH} deep", "flatten it")
        if isinstance(event, events.AliasEvent):
            return self.alias(event.anchor, here)
        if event.tag is not None and not str(event.tag).endswith(":str"):
            self.problems.add(here.problem("YAML drops a leading `!` and the word joined to it", QUOTE_IT))
        values, characters = self.values, self.characters
        self.count(here, 1, len(getattr(event, "value", "")))
        if isinstance(event, events.ScalarEvent):
            node = self.scalar(event, here)
        elif isinstance(event, events.SequenceStartEvent):
            node = replace(here, value=[self.node(item, depth + 1) for item in self.members()])
        else:
            node = replace(here, value=self.mapping(depth + 1))
        if event.anchor:
            self.anchors[event.anchor] = node, self.values - values, self.characters - characters
        return node

    def members(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event

    def count(self, here: Node, values: int, characters: int) -> None:
        self.values += values
        self.characters += characters
        if self.values > MAX_VALUES or self.characters > MAX_BYTES:
            what = f"the file is over {MAX_VALUES:,} values or {MAX_BYTES:,} characters, counting aliases"
            raise here.wrong(what, "shorten or split it")

    def alias(self, anchor: str, here: Node) -> Node:
        if anchor in self.anchors:
            node, values, characters = self.anchors[anchor]
            self.count(here, values, characters)
            return node
        if not re.search(r"[./*]", anchor):
            raise here.wrong(
                f"no `&{anchor}` comes before `*{anchor}`", "if it is a pattern, put it in quotes"
            )
        self.count(here, 1, len(anchor))
        return replace(here, value=f"*{anchor}")

    def scalar(self, event: Any, here: Node) -> Node:
        self.check_comment(event, here, _NUMBER_OR_COLOUR)
        if "\0" in event.value:
            raise here.wrong("`\\0` stands for a character that cannot be used", "remove it")
        if re.search("[\ud800-\udfff]", event.value):
            # JSON spells a character beyond the first 65,536 as two halves.
            event.value = event.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = event.value.rstrip("\n") if event.style in ("|", ">") else event.value
        return Node(text, here.file, here.line, quoted=bool(event.style))

    def check_comment(self, event: Any, here: Node, meant_as_text: re.Pattern[str]) -> None:
        if isinstance(event, events.ScalarEvent) and not event.style and not event.value.isdigit():
            line = self.lines[min(event.end_mark.line, len(self.lines) - 1)]
            if event.value and (lost := meant_as_text.match(line, event.end_mark.column)):
                what = f"YAML takes everything from `{lost[0].strip()}` on for a comment"
                self.problems.add(here.problem(what, f"{QUOTE_IT}, or put a space after the #"))

    def mapping(self, depth: int) -> dict[str, Node]:
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for event in self.members():
            key, node = self.node(event, depth), self.node(value := next(self.stream), depth)
            if not isinstance(key.value, str):
                raise key.wrong("a list or `{...}` stands where a key belongs", QUOTE_IT)
            if key.value == "<<" and all(isinstance(part.value, dict) for part in node.items):
                for part in node.items:
                    merged = part.value | merged if isinstance(part.value, dict) else merged
            elif key.value in own:
                what = f"`{head(key.value, 60)}` is given twice, first on line {own[key.value].line}"
                self.problems.add(key.problem(what, "keep one; a new list item starts with `- `"))
            else:
                if key.value.lower() in _SENTENCES:
                    self.check_comment(value, node, _ANY_WORD)
                below = event.end_mark.line < value.start_mark.line < value.end_mark.line
                joined = below and isinstance(node.value, str) and not node.quoted
                own[key.value] = Node(node.value, key.file, key.line, key.value, node.quoted, joined)
        return merged | own
