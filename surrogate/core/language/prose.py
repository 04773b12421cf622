"""What the last words of a worker's turn amount to: an outcome, or a question."""

import re
from typing import get_args

from surrogate.core.language.sentences import asks, sentences
from surrogate.core.question import Question
from surrogate.core.text import folded, tail
from surrogate.core.work import Outcome

LONGEST_CONTEXT = 3000
MOST_OPTIONS = 9
# Plain sentences after a question. With more, the worker has moved on from it.
MOST_REMARKS = 3

_OUTCOME = re.compile(r"(?:^|[.!。] ?)\W{0,10}outcome\W+(?P<said>.*)")
_CODE = re.compile(r"^ {0,3}```.*?^ {0,3}```[ \t]*$", re.MULTILINE | re.DOTALL)
_MARKER = r"(?:option|方案|选项) ?\w\b[.):：、]?|\(?(?:\d|[a-z])(?:[.)] |[)）、:：])"
_ITEM = re.compile(
    rf"(?:[-*•] +)?(?:\*\*)?(?:{_MARKER})(?:\*\*)?\s*(?P<named>.+)|[-*•] +(?P<bullet>.+)", re.IGNORECASE
)
_DECISION = r"(?:decision|answer|input|approval|confirmation|go-ahead|choice|call|reply|guidance)\b"
_WAITING = re.compile(
    rf"\b(?:waiting|wait|awaiting|blocked|pending|need)(?: for| on)? (?:your|the user's) {_DECISION}"
    r"|\b(?:waiting for|awaiting|i need) a decision|\bneed you to (?:decide|choose|pick|confirm|tell)"
    r"|\bplease (?:advise|confirm|choose|pick|decide|clarify|specify)"
    r"|\b(?:let me know|tell me) (?:which|whether|how you|what you)"
    r"|\b(?:once|until) you (?:decide|confirm|choose|approve)"
    r"|请[你您]?(?:确认|选择|决定|指示|告诉我|告知)"
    r"|(?:等待?|需要)[你您]的?来?(?:决定|确认|答复|回复|选择|指示|拍板)"
)
_COURTESY = re.compile(
    r"anything else|any (?:other |more |further )?questions|what else can i"
    r"|还有(?:什么|其他|别的)|还需要.{0,4}(?:其他|别的)"
)
_AFTERTHOUGHT = re.compile(
    r"\b(?:i(?:'d| would)? (?:recommend|lean|suggest|prefer|go with|pick)|my (?:recommendation|preference)"
    r"|let me know|i(?:'ll| will) (?:wait|hold|proceed|continue)|either|otherwise|if (?:so|not|you)|thanks"
    r"|the (?:first|second|former|latter))\b|建议|倾向|推荐|确认后|告诉我|谢谢|如果|前者|后者"
)
_CHOICE = re.compile(
    r"\b(?:which|options?|choose|pick|prefer|either|ways|approaches|alternatives)\b|哪|选|方案|两种|三种"
)
_TO_THE_USER = re.compile(r"\b(?:(?:should|shall|can|may) (?:i|we)|you|want me)\b|[吗你您]|要不要|是否")


def outcome_in(text: str) -> Outcome | None:
    """The outcome that the worker's last `OUTCOME:` line names."""
    for row in reversed(text.splitlines()):
        if found := _OUTCOME.search(re.sub(r"[*_`-]+", " ", folded(row))):
            said = " ".join(found["said"].split()).replace("can't", "cannot")
            outcomes: tuple[Outcome, ...] = get_args(Outcome)
            # The brief's own line, echoed whole, names them all and so claims none.
            named = (outcome for outcome in outcomes if re.match(rf"{outcome}\b(?! ?[|?/])", said))
            return next(named, None)
    return None


def question_in(text: str) -> Question | None:
    """The question that a turn ends with, with the words before it as its context."""
    kept = (row for row in tail(text, 10 * LONGEST_CONTEXT).splitlines() if not _is_outcome_line(row))
    said = "\n".join(kept).strip()
    rows = [row.rstrip() for row in _CODE.sub("", said).splitlines() if row.strip()]
    at = _asking_row(rows)
    if at is None:
        return None
    return Question(text=tail(said, LONGEST_CONTEXT), options=_options(rows, at), form="prose")


def _is_outcome_line(row: str) -> bool:
    return folded(row).lstrip("*_`#>- ").startswith("outcome") and outcome_in(row) is not None


def _asking_row(rows: list[str]) -> int | None:
    """The last row that asks, if little but options and afterthoughts follows it."""
    listed, remarks = False, 0
    for at in reversed(range(len(rows))):
        is_item = bool(_ITEM.fullmatch(rows[at].strip())) or rows[at].startswith("  ")
        for words in map(folded, reversed(sentences(rows[at]))):
            if _COURTESY.search(words):
                continue
            if _WAITING.search(words):
                return at
            if asks(words):
                # The worker answers a rhetorical question itself, and "What changed?" heads a list.
                rhetorical = remarks or (listed and not _CHOICE.search(words))
                return at if _TO_THE_USER.search(words) or not rhetorical else None
            remarks += not (is_item or _AFTERTHOUGHT.search(words) or (listed and _CHOICE.search(words)))
            if remarks > MOST_REMARKS:
                return None
        listed |= is_item
    return None


def _options(rows: list[str], at: int) -> tuple[str, ...]:
    """The list after the question, or the one before it when the words speak of a choice."""
    items = _items(rows[at + 1 :])
    if not items:
        start = at
        while start and not _ITEM.fullmatch(rows[start - 1].strip()) and at - start < 2:
            start -= 1
        end = start
        while start and (_ITEM.fullmatch(rows[start - 1].strip()) or rows[start - 1].startswith("  ")):
            start -= 1
        around = [*rows[max(0, start - 1) : start], *rows[end : at + 1]]
        items = _items(rows[start:end]) if _CHOICE.search(folded(" ".join(around))) else []
    several_questions = sum(map(asks, items)) > 1
    return tuple(items) if 2 <= len(items) <= MOST_OPTIONS and not several_questions else ()


def _items(rows: list[str]) -> list[str]:
    found = [(len(row) - len(row.lstrip()), item) for row in rows if (item := _ITEM.fullmatch(row.strip()))]
    outermost = min((depth for depth, _ in found), default=0)
    texts = (item["named"] or item["bullet"] for depth, item in found if depth == outermost)
    return [text.replace("**", "").strip(" :：-—") for text in texts]
