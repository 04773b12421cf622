"""What an option says, whichever way a worker wrote it."""

import re
from collections.abc import Sequence

from surrogate.core.text import folded

_RECOMMENDED = re.compile(r"[(（\[【] ?(?:recommended|推荐|建议) ?[)）\]】]", re.IGNORECASE)
_LABEL = r"(?:\(?[a-z0-9][.):、] ?)?"
_YES = re.compile(
    _LABEL + r"(?:(?:y|yes|yep|yeah|ok|okay|sure|fine|confirm(?:ed)?|approved?|accept|agreed?|allow|proceed"
    r"|continue|go ahead|go on|go for it|carry on|keep going|do it|ship it)(?![a-z-])"
    r"|是|好|对(?:的|$|,)|行|要|可以|确认|确定|同意|批准|继续|执行)"
)
_NO = re.compile(
    _LABEL + r"(?:(?:n|no|nope|not|don['’]?t|do not|never|neither|none|nothing|keep(?! going)|leave|skip"
    r"|stop|pause|wait|hold|cancel|abort|decline|reject|later|stay|defer|ask)(?![a-z-])"
    r"|不|否|别|先不|先别|暂|保持|维持|跳过|取消|停|等|留|算了)"
    r"|.{0,40}(?:\b(?:only|local|locally)\b|仅|只|本地)"
)
# Whole options, or their parts between commas, that say yes or no and nothing more.
_BARE = {
    *("y", "yes", "ok", "okay", "sure", "continue", "proceed", "go on", "go ahead", "carry on", "keep going"),
    *("n", "no", "not yet", "not now", "stop", "stop here", "pause", "wait", "cancel"),
    *("是", "是的", "好", "好的", "要", "可以", "继续", "否", "不", "不要", "先不", "停止", "暂停", "取消"),
}
_RESTRAINT = re.compile(r"\b(?:keep|leave|stay|stick|skip|only|preserve|alias)\b|保留|保持|不动|不改|只|仅")


def unmarked(option: str) -> str:
    """Without the worker's "(Recommended)", which is no part of the choice."""
    return _RECOMMENDED.sub("", option).strip() or option


def recommended(options: Sequence[str]) -> str | None:
    return next((option for option in options if _RECOMMENDED.search(option)), None)


def plain(option: str) -> str:
    return folded(unmarked(option)).strip("`'\" ").rstrip(".。")


def option_named(words: str, options: Sequence[str]) -> str | None:
    """The one option that these words are. Options that differ only in case need the exact words."""
    exact = [option for option in options if unmarked(option) == unmarked(words)]
    wanted = plain(words)
    found = exact or [option for option in options if plain(option) == wanted]
    return found[0] if len(set(found)) == 1 else None


def says_yes(option: str) -> bool:
    return _YES.match(plain(option)) is not None


def says_no(option: str) -> bool:
    return not says_yes(option) and _NO.match(plain(option)) is not None


def is_bare(option: str) -> bool:
    """A yes or no that agrees to nothing of its own, as "Yes, drop it" would."""
    return all(part.strip() in _BARE for part in plain(option).split(","))


def accepts(option: str, question: str) -> bool:
    """A yes to a change, as against a yes to leaving things alone."""
    return says_yes(option) and not _RESTRAINT.search(folded(f"{question} {option}"))


def way_on(options: Sequence[str]) -> str | None:
    """The one option that agrees. Where two do, there is a choice to make."""
    agreeing = [o for o in options if says_yes(o)] or [o for o in options if not says_no(o)]
    return agreeing[0] if len(agreeing) == 1 else None


def correspond(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether picking one of `theirs` picks exactly one of `ours`, and each of ours can be picked."""
    if set(map(plain, ours)) == set(map(plain, theirs)):
        return True
    matches = [[option for option in ours if _alike(option, other)] for other in theirs]
    return all(len(match) == 1 for match in matches) and sorted(m[0] for m in matches) == sorted(ours)


def counterpart(choice: str, theirs: Sequence[str], ours: Sequence[str]) -> str:
    """Our own wording of a choice among corresponding options. Words that are no option stay as they are."""
    if choice in ours or choice not in theirs:
        return choice
    alike = [option for option in ours if _alike(option, choice)]
    return option_named(choice, ours) or (alike[0] if len(alike) == 1 else choice)


def _alike(one: str, other: str) -> bool:
    shorter, longer = sorted((plain(one), plain(other)), key=len)
    within = re.search(rf"(?<![a-z0-9]){re.escape(shorter)}(?![a-z0-9])", longer)
    return within is not None and says_no(one) == says_no(other)
