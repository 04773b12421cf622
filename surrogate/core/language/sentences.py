"""Sentences of English and Chinese: which of them ask, and which only ask leave to go on."""

import re

from surrogate.core.text import folded

_BOUNDARY = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_ASKS = re.compile(r"(?:[?？]|[吗呢][。.]?)[\s*_)）]*$")
_GO_ON = r"(?:go on|go ahead|continue|proceed|carry on|keep going|move on|start|begin|get started)"
_MAY_I = (
    r"(?:(?:shall|should|can|may|do) (?:i|we)|(?:(?:do|would) you )?(?:want|like) me to"
    r"|(?:is it )?(?:ok|okay|fine|ready|good) (?:to|if i))"
)
_BARE_GO_ON = re.compile(
    rf"(?:{_MAY_I} )?{_GO_ON}(?: (?:with|to) the (?:task|rest|next step|remaining (?:steps|work)))?(?: now)?"
    r"|(?:我|那)?(?:是否|要不要|还?要|需要|可以|能)?我?继续(?:做|进行|执行|下一步)?[吗么]?"
)
_LEAVE = re.compile(
    rf"(?:^|\b(?:i|we|to) ){_GO_ON}\b|\b(?:approve|confirm|any objections?)\b"
    r"|(?:\b(?:is (?:that|this|it)(?: plan)?|sounds?|looks?) |^)(?:ok|okay|fine|good|right|alright)\b"
    r"|继续|开始|可以吗|行吗|好吗|行不行|确认|同意",
    re.ASCII,
)


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _BOUNDARY.split(text) if sentence.strip()]


def asks(sentence: str) -> bool:
    return _ASKS.search(sentence[-20:]) is not None


def asking(text: str) -> list[str]:
    """The sentences that ask. Where none has the form of a question, all of them."""
    every = sentences(text)
    return [sentence for sentence in every if asks(sentence)] or every


def without_either_way(text: str) -> str:
    """要不要 as 要: it asks, and denies nothing."""
    return re.sub(r"(.)不\1", r"\1", text)


def asks_leave(sentence: str) -> bool:
    """Whether it seeks a yes to what was said before, as "Shall I proceed?" and "Is that OK?" do."""
    return _LEAVE.search(folded(sentence)) is not None


def only_asks_to_go_on(text: str) -> bool:
    """A bare "Shall I go on?". If anything else was said, only a judge can tell what a yes would allow."""
    return _BARE_GO_ON.fullmatch(folded(text).strip("?.。*_ ")) is not None
