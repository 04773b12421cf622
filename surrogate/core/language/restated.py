"""Telling a user's own red lines from words that only restate the seven, which code already enforces."""

import re

from surrogate.core.text import folded

_FORBIDS = re.compile(
    r"(?i)(?:禁止|严禁|不得|不许|不准|不要|不能|绝不|不(?![可允])"
    r"|never\b|(?:do|must) not\b|don['’]t\b|no\b|forbidden\b)\s*[:：]?\s*"
)
_THE_SEVEN = re.compile(
    r"(?:任何)?(?:(?:git)?push|推送|(?:npm)?publish|发布|delete|删除(?:任何)?(?:文件|分支|worktree|或|和)*"
    r"|分支(?:或worktree)?|worktree|修?改变?契约之?外的?(?:公共|公开)?接口|对外发送(?:消息)?|发明任务(?:方向)?"
    r"|codelanding|(?:force-?)?push(?:ing|es)?(?:anything|to(?:the|a|any)?(?:remote|origin))?"
    r"|publish(?:ing)?(?:anything|packages)?|delet(?:e|ing)(?:anything|(?:any)?(?:files?|branch(?:es)?))?"
    r"|branch(?:es)?|worktrees|send(?:ing)?anything(?:out(?:ward)?)?|invent(?:ing)?(?:work|tasks|direction)"
    r"|merg(?:e|ing)(?:in)?to(?:main|master|mybranch(?:es)?)|tfpublish(?:--arch)?--push|tfdeisolate--merge|)"
)
_LOCAL_COMMITS = re.compile(r"(?:可以?|允许):?(?:在?worktree[里内中]的?)?做?本地(?:提交|commit)")


def beyond_the_seven(line: str) -> list[str]:
    """What a line says besides. Whatever is not surely a restatement is kept."""
    clauses = [clause.strip() for clause in re.split(r"[;；。]", line) if clause.strip()]
    rests = [_rest(clause) for clause in clauses]
    return [line] if rests == clauses else [rest for rest in rests if rest]


def _rest(clause: str) -> str:
    if _LOCAL_COMMITS.fullmatch(_squeezed(clause)):
        return ""
    forbids = _FORBIDS.match(clause)
    opening = forbids[0] if forbids else ""
    # A slash with no space beside it may be part of a path.
    items = re.split(r"\s[/／]\s", clause.removeprefix(opening))
    own = [item for item in items if not all(map(_restates, re.split(r"[/／、,，]|\bn?or\b", item)))]
    return clause if own == items else opening + " / ".join(own) if own else ""


def _restates(item: str) -> bool:
    forbids = _FORBIDS.match(item := item.strip())
    return bool(_THE_SEVEN.fullmatch(_squeezed(item[forbids.end() if forbids else 0 :])))


def _squeezed(text: str) -> str:
    return "".join(c for c in folded(text) if c not in " `*").rstrip(".")
