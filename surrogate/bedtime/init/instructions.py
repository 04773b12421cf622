"""The rules that a user has already written for their agents, found by their wording."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from surrogate.agents.registry import adapter_for
from surrogate.core.agent_table import AGENTS
from surrogate.core.language.rule_wording import gives_an_order, heads_prohibitions, heads_rules, is_hedged
from surrogate.core.naming import made_id
from surrogate.core.preferences import Preference
from surrogate.core.text import head, one_line
from surrogate.store.document import read_text

LONGEST_RULE = 500
ANY_CHOICE = "A choice that this rule speaks of"
_IN_A_PROJECT = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")


@dataclass(frozen=True)
class Instructions:
    path: Path
    text: str
    # The repository that it is for, if it is not the user's own.
    project: str | None

    def source(self, line: int) -> str:
        return f"{self.path}:{line}".replace(f"{Path.home()}/", "~/", 1)


def instruction_files(root: Path | None) -> list[tuple[Path, str | None]]:
    own = [path for name in AGENTS for path in adapter_for(name).instruction_files()]
    theirs = (
        [*(root / name for name in _IN_A_PROJECT), *sorted(root.glob(".claude/rules/*.md"))] if root else []
    )
    # One is often a link to the other. A repository's link to elsewhere is not followed.
    found: dict[str, tuple[Path, str | None]] = {}
    for path in own + theirs:
        real = os.path.realpath(path)
        if os.path.isfile(real) and (path in own or Path(real).is_relative_to(root or "")):
            found.setdefault(real, (path, None if path in own else str(root)))
    return list(found.values())


def is_instructions(path: Path) -> bool:
    """A file that is written for an agent, and is no library."""
    names = (
        "claude.md",
        "claude.local.md",
        "agents.md",
        "gemini.md",
        "copilot-instructions.md",
        ".cursorrules",
    )
    return path.name.lower() in names or path.absolute().parent.parts[-2:] == (".claude", "rules")


def read_instructions(path: Path, project: str | None) -> Instructions:
    return Instructions(path, read_text(path), project)


def worded_rules(file: Instructions) -> Iterator[Preference]:
    """A hedged rule, and a bare item under a heading such as Conventions, are guesses.

    A sentence that only describes the code is no rule, and under such a heading a guess at most.
    """
    for line, heading, lead, text, is_item in _passages(file.text):
        # Under "Never:", an item such as "use eval" means its opposite.
        if heads_prohibitions(heading) and not lead:
            lead = f"{heading.rstrip(':：')}:"
        rule = f"{lead} {text}".strip()
        hedged, stated = is_hedged(rule), gives_an_order(rule)
        if len(rule) <= LONGEST_RULE and (hedged or stated or (is_item and heads_rules(heading))):
            guess = hedged or not stated
            yield Preference(
                id=made_id(rule, kind="rule"),
                situation=f"{ANY_CHOICE} ({head(heading, 80)})" if heading else ANY_CHOICE,
                prefer=rule,
                confidence="low" if guess else "high",
                source=file.source(line),
                guess=guess,
                project=file.project,
            )


def _passages(text: str) -> Iterator[tuple[int, str, str, str, bool]]:
    """Each paragraph or list item, with its line, its heading, and the words that introduce its list."""
    # Bullets as they are typed in Chinese, or pasted from a word processor.
    text = re.sub(r"(?m)^( *)(?:[•·]|\d{1,2}[、）]|-(?=[^\x00-\x7f])) *", r"\1- ", text)
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    heading, last, leads = "", "", list[str]()
    for index, token in enumerate(tokens):
        if token.type.endswith("_list_open"):
            leads.append(last if _introduces(last) else "")
        elif token.type.endswith("_list_close"):
            leads.pop()
            last = ""
        elif token.type == "inline" and token.map:
            last = one_line(re.sub(r"\*\*(?=\w)|(?<=[^/\s])\*\*(?!/)", "", token.content))
            if tokens[index - 1].type == "heading_open":
                heading, last = last, ""
            elif tokens[index - 1].type == "paragraph_open" and not _introduces(last):
                yield token.map[0] + 1, heading, " ".join(filter(None, leads)), last, bool(leads)


def _introduces(words: str) -> bool:
    return words.endswith((":", "：")) or heads_prohibitions(words)
