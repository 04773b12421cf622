"""Which of team-flow's points a question is tagged with, and the items of a merged group."""

import re
from dataclasses import replace

from surrogate.core.language.options import plain
from surrogate.core.question import Answer, Question, spoken
from surrogate.core.rules.catalog import GATES, GENERAL
from surrogate.core.text import letters, mentions
from surrogate.teamflow.rules.choices import refuses

_NAME = (
    r"(?<![a-z0-9])(?:dp[ _‐‑–－-]?[0-7a]|g[45]|code[ _-]?landing|s3\.5(?: ?publish)?"
    r"|step ?5b(?: ?e2e)?|e2e)(?![a-z0-9])"
)
_NAMES = re.compile(_NAME, re.IGNORECASE)
_LIST = rf"{_NAME}(?: {{0,2}}(?:[+＋,，/&、]|and) {{0,2}}{_NAME}){{0,13}}"
# In brackets at the start of a line. Or it opens the text, with at most a short title before a colon.
_TAG = re.compile(
    rf"^[ #*>`]{{0,8}}[\[【(（] ?{_LIST}[^\]】)）\n]{{0,30}}[\]】)）]"
    rf"|\A[\s#*>`]{{0,8}}(?!e2e ){_LIST}(?:[^\n:：,，;；.。?？]{{0,24}}[:：]|[ *`]{{0,4}}(?:[—–|｜]|- |$))",
    re.IGNORECASE | re.MULTILINE,
)
_PART = re.compile(rf"(?:^|(?<=[.?!;。？！；]))[ #*>\d.)(\[【-]{{0,8}}({_NAME})", re.I | re.MULTILINE)
_PREFIX = re.compile(rf"[ \[【(（]{{0,2}}({_NAME})[ \]】)）:：—–-]{{1,4}}(?=\S)", re.IGNORECASE)
_SPELLINGS = {letters(name): name for name in GATES} | {
    "s35": "S3.5 publish",
    "step5b": "Step 5b E2E",
    "e2e": "Step 5b E2E",
}
# What an option without a tag is about. Any other is a yes or no to the group's first item.
_TOPICS = {
    **dict.fromkeys(("G4", "G5"), ("commit", "push", "sync", "not now", "提交", "推送", "同步")),
    "DP-4": ("inline", "sdd", "tdd"),
}
_LANDS = re.compile(r"\b(?:merge|land)\b|合并(?!范围)|合入", re.ASCII)
_APPROVES = ("approve", "confirm", "archive", "批准", "确认", "归档")


def named_in(text: str) -> list[str]:
    return [_SPELLINGS[letters(name)] for name in _NAMES.findall(text)]


def items(question: Question) -> tuple[Question, ...]:
    """One question for each point that it is tagged with, in the workflow's order. Else just itself."""
    general = GENERAL.find(question.point)
    if question.group or question.form == "plan" or (general and "entry" not in general.settled_by):
        return (question,)
    tagged = named_in("\n".join([question.point or "", *_TAG.findall(question.text)]))
    group = tuple(name for name in GATES if name in tagged)
    if len(group) < 2:
        return (replace(question, point=group[0]) if group else question,)
    texts, options = _texts(question.text, group), _options(question, group)
    return tuple(
        replace(
            question,
            text=texts[name],
            point=name,
            group=group,
            multiple=False,
            options=tuple(options[name]),
            details=tuple(options[name].values()) if question.details else (),
        )
        for name in group
    )


def ends_group(item: Question, answer: Answer) -> bool:
    """Once a gate is turned down, the items that depend on it do not come up."""
    return (item.point or "").startswith("DP-") and refuses(item, answer)


def joined(settled: list[tuple[Question, Answer]]) -> Answer:
    """The reply to a question whose items have these answers."""
    first = settled[0][0]
    left = [f"{name}: not ruled on, so do not go on to it" for name in first.group[len(settled) :]]
    return "; ".join([*(f"{item.point}: {spoken(answer)}" for item, answer in settled), *left])


def held_after(settled: list[tuple[Question, Answer]], reason: str) -> str:
    return " ".join([reason, *(f"({item.point}: {spoken(answer)})" for item, answer in settled)])


def _texts(text: str, group: tuple[str, ...]) -> dict[str, str]:
    """Each item's own part, where the text has one for each. Otherwise all of it."""
    headers = [tag.span() for tag in _TAG.finditer(text) if len(set(named_in(tag[0]))) > 1]
    starts = [
        (part.start(), name)
        for part in _PART.finditer(text)
        if (name := named_in(part[1])[0]) in group
        if not any(start <= part.start(1) < end for start, end in headers)
    ]
    if sorted(name for _, name in starts) != sorted(group):
        return dict.fromkeys(group, text)
    opening, ends = text[: starts[0][0]].strip(), [*(start for start, _ in starts[1:]), len(text)]
    parts = zip(starts, ends, strict=True)
    return {name: f"{opening}\n{text[start:end].strip()}".strip() for (start, name), end in parts}


def _options(question: Question, group: tuple[str, ...]) -> dict[str, dict[str, str]]:
    """Each item's options, with their descriptions. None where an option spans several items."""
    details = dict(zip(question.options, question.details, strict=False))
    found: dict[str, dict[str, str]] = {name: {} for name in group}
    for option in question.options:
        prefix = _PREFIX.match(option)
        if prefix and (owner := named_in(prefix[1])[0]) in group and len(named_in(option)) == 1:
            found[owner][option[prefix.end() :]] = details.get(option, "")
            continue
        words = plain(option)
        owners = [name for name in group if _is_about(words, name)]
        if len(owners) > 1 or (owners and mentions(words, *_APPROVES)):
            return {name: {} for name in group}
        found[owners[0] if owners else group[0]][option] = details.get(option, "")
    return found


def _is_about(words: str, point: str) -> bool:
    return bool(_LANDS.search(words)) if point == "Code Landing" else mentions(words, *_TOPICS.get(point, ()))
