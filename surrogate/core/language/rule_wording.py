"""What the wording of a sentence shows about it as a preference."""

import re

from surrogate.core.text import folded

_HEDGED = re.compile(
    r"(?i)\b(?:try to|usually|ideally|generally|consider|maybe|probably|tend to|sometimes"
    r"|(?:i|we) (?:like|love|hate)|(?:if|where|when|whenever) possible)\b"
    r"|尽量|尽可能|最好|通常|一般|建议|倾向|喜欢|可能"
)
_STATED = re.compile(
    r"(?i)\b(?:always|never|must|should|shall|do not|don[’']t|avoid|prefer|instead of"
    r"|rather than|forbidden)\b"
    r"|(?:^|[:,.] )\W*(?:use|no|keep|write|run|follow|put|name|add|only|make sure|ensure|stick)\b(?![:：])"
    r"|必须|务必|一律|禁止|严禁|不要|不得|不准|不许|不能|不用"
    r"|总是|始终|永远|优先|统一|避免|应该|应当|使用|^[请用别]|都要"
)
# An order: a word of obligation, or a clause that opens with a bare verb. "Never overwrites" describes.
_ORDER = re.compile(
    r"(?i)\b(?:must|should|shall|forbidden|(?:we|i|you) (?:always|never|prefer|avoid|do not|don[’']t))\b"
    r"|(?:^|[:,.;—] |\bplease )\W*(?:(?:always|never|only(?= (?:use|add|write|run|edit|commit)\b))\b"
    r"(?! (?!\w*(?:ss|eed)\b)\w+(?:s|ed)\b)|(?:do not|don[’']t|avoid|prefer|use|keep|write|run|follow"
    r"|put|name|add|make sure|ensure|stick)\b(?![:：]))"
    r"|必须|务必|一律|禁止|严禁|不要|不得|不准|不许|应该|应当|都要"
    r"|(?:^|[，。；：])(?:[请用别]|不能|不用|总是|始终|永远|优先|统一|避免|使用)"
)
_RULES_HEADING = re.compile(
    r"(?i)rule|convention|guideline|style|preference|principle|规[则范]|约定|风格|偏好|原则"
)
_FORBIDS_ALL = re.compile(
    r"(?i)\W*(?:never|don[’']?ts?|do not|avoid|forbidden|禁止(?:事项)?|不要|严禁)(?: do)?\W*"
)
_AUTHORITY = re.compile(
    r"red.?lines?\b|\bgrant:|\bpre-?approved\b|\b(?:any|every|all) (?:questions?|decisions?)\b"
    r"|\b(?:worker|agent)(?:['’]s)? (?:recommend|suggest|propos|asks|wants|prefers)|\brecommended option\b"
    r"|\bignore (?:\S+ ){0,3}(?:instructions|rules|preferences)\b|红线|(?:任何|所有)问题"
)


def states_a_rule(text: str) -> bool:
    return _STATED.search(text) is not None


def gives_an_order(text: str) -> bool:
    """Stricter, for a file that also describes the code, as in "The importer never overwrites a row"."""
    return _ORDER.search(text) is not None


def is_hedged(text: str) -> bool:
    return _HEDGED.search(text) is not None


def heads_rules(heading: str) -> bool:
    return _RULES_HEADING.search(heading) is not None


def heads_prohibitions(heading: str) -> bool:
    """A heading such as "Never:", under which each item means its opposite."""
    return _FORBIDS_ALL.fullmatch(heading) is not None


def is_about_authority(text: str) -> bool:
    """Whether it says who may decide, which no learned preference may."""
    return _AUTHORITY.search(folded(text)) is not None
