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
_PROGRESS = re.compile(
    r"\b(?:done|finished|completed?|pass(?:es|ing)?|green|added|implemented|written|fixed)\b|完成"
    r"|通过|[写做改]好|写完"
)
_MORE_THAN_PROGRESS = re.compile(
    r"\b(?:will|would|going to|about to|plan|next|want|need|could|unless|if|but|also|instead|not"
    r"|only)\b|['’]ll|n['’]t"
    r"|打算|准备|接下来|下一步|将|需要|但|如果|不|没"
)


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _BOUNDARY.split(text) if sentence.strip()]


def asks(sentence: str) -> bool:
    return _ASKS.search(sentence[-20:]) is not None


def asking(text: str) -> list[str]:
    """The sentences that ask. Where none has the form of a question, all of them."""
    every = sentences(text)
    return [sentence for sentence in every if asks(sentence)] or every


def asks_leave(sentence: str) -> bool:
    """Whether it seeks a yes to what was said before, as "Shall I proceed?" and "Is that OK?" do."""
    return _LEAVE.search(folded(sentence)) is not None


def only_asks_to_go_on(text: str) -> bool:
    """A bare "Shall I go on?", after nothing but a report of progress."""
    *before, last = [folded(sentence) for sentence in sentences(text)] or [""]
    reports = all(_PROGRESS.search(said) and not _MORE_THAN_PROGRESS.search(said) for said in before)
    return reports and _BARE_GO_ON.fullmatch(last.strip("?.。*_ ")) is not None
