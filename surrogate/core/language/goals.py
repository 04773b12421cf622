"""What a goal's wording says about what its work needs and how it is checked. English and Chinese."""

import re
from collections.abc import Iterable

from surrogate.core.language.acts import acts_in
from surrogate.core.text import folded

_FIXES = re.compile(
    r"(?:^|[.;:!,] |\b(?:please|and|then|to) )(?:(?:bug|hot)?fix|repair)\b|^(?:bug|regression)\b"
    r"|\b(?:resolve|correct|address|solve|debug|squash)\b.{0,60}\b(?:bug|crash|regression|defect|off.by.one)"
    r"|\b(?:crashes|segfaults) (?:when|on|if|with)\b"
    r"|\b(?:returns|gives|shows) (?:the |an? )?(?:wrong|incorrect)"
    r"|修复|修正|修好|修一下|修掉|(?:解决|修改?|排查).{0,30}(?:bug|缺陷|崩溃|报错|故障)"
)
# What is fixed here is not behaviour, so no test could show it.
_NO_BEHAVIOUR = re.compile(
    r"\b(?:typos?|spelling|grammar|wording|readme|changelog|docs?|documentation|docstrings?|lint\w*|flaky"
    r"|(?:code|import) (?:style|formatting|order)|indentation|type (?:hints?|annotations?)|deprecation)\b"
    r"|错别字|拼写|文档|注释|代码风格"
)
_WANTS_GREEN = re.compile(
    r"\b(?:make|get|so|until)\b.{0,80}\b(?:pass(?:es|ing)?|green)\b"
    r"|\b(?:fix|repair) (?:the |all |a )*(?:failing|broken|red) (?:\w+ )?(?:tests?|build|checks?|suite)"
    r"|(?:让|使|直到).{0,40}通过|修(?:复|好).{0,10}失败的"
)
_LEAVES_ALONE = re.compile(r"\b(?:ignore|unrelated|already fail|known|leave|except)|忽略|无关|不用管|除了")
_REMOVES_FILES = re.compile(
    r"\b(?:delete|remove|drop|get rid of|retire|rip out|prune|clean (?:up|out)) "
    r"(?:(?!(?:from|in|of|on|to|for|and) )\S+ ){0,4}?"
    r"(?:files?|folders?|director(?:y|ies)|modules?|packages?|scripts?|pages?|components?|dead code"
    r"|\S+/\S*|\S+\.[a-z]{1,4})(?=$|[\s,.;:)`])"
    r"|(?:删除|删掉|移除|去掉|清理)[^,;。里中]{0,20}(?:文件|目录|模块|脚本|页面|组件)(?![里中的])"
)
_FILLER = {"test", "tests", "spec", "should", "with", "when", "that", "from", "case", "main", "returns"}


def is_bug_fix(goal: str) -> bool:
    text = folded(goal)
    fix = _FIXES.search(text)
    return fix is not None and not _NO_BEHAVIOUR.search(text[max(0, fix.start() - 10) : fix.end() + 40])


def asks_for_green(goal: str) -> bool:
    """The goal says in so many words that failing checks are to pass."""
    return bool(_WANTS_GREEN.search(folded(goal))) and not _LEAVES_ALONE.search(folded(goal))


def speaks_of_deleting(goal: str) -> bool:
    return "delete" in acts_in(goal) or bool(_REMOVES_FILES.search(folded(goal)))


def spoken_of(goal: str, tests: Iterable[str]) -> list[str]:
    """The tests whose own name has a word of the goal."""
    if _LEAVES_ALONE.search(folded(goal)):
        return []
    wanted = _words(goal) - _FILLER
    return sorted(test for test in tests if wanted & _words(re.split(r"::| [›>] ", test.split(" (")[0])[-1]))


def _words(text: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    return set(re.findall(r"[a-z]{3,}", spaced)) - {"the", "and", "for", "not"}
