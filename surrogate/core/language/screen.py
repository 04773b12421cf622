"""The text screen: what a question's own words show, before any judge reads it."""

import re

from surrogate.core.language.acts import acts_in, repeats
from surrogate.core.language.options import says_no, says_yes, unmarked
from surrogate.core.language.phrases import Setting
from surrogate.core.language.sentences import asking, asks_leave, sentences
from surrogate.core.mandate import TaskSpec
from surrogate.core.question import Question, Strike
from surrogate.core.text import folded, mentions

# Stands for any answer to a question that offers no options.
OPEN = ""


def _any_of(*sources: str) -> re.Pattern[str]:
    return re.compile("|".join(sources), re.ASCII)


_WORDING = _any_of(
    r"\b(?:labell?(?:ed|s)?|button|wording|word|verb|named?|call(?:ed)? (?:it|the|this))\b",
    r"\b(?:poll(?:ing)?|pull(?! request)|notifications?|websockets?|sse|stack|array|pop|metrics)\b",
    r"\b(?:screen|modal|navigation)\b",
    "按钮|文案|命名|叫什么|轮询|拉取|通知|消息",
)
_PROGRAM = _any_of(
    r"\b(?:should|does) (?:the|this|our|an?|it)\b(?! next| final|.{0,40}\bbe (?:deleted|removed|sent)\b)",
    r"\bwhat (?:should )?happens?\b|\bwhen (?:an?|someone)\b|\b(?:label|button|wording)\b",
    r"(?:接口|服务|程序|函数|系统|任务)(?:应该?|该|要)|用户.{0,12}[时后]",
)
_PIPELINE = _any_of(
    r"\b(?:workflow|pipeline|ci|cd|script|makefile|strategy)\b(?! (?:is|has|pass))", "流水线|脚本"
)
_BY_WHAT_MEANS = _any_of(
    r"\bhow\b|\b(?:which|what) (?:library|tool|api|way|approach|service|provider|package)\b",
    "怎么|如何|用什么|用哪",
)
_FILES = _any_of(
    r"(?<!\bin )(?<!\bin the )(?<!\bin this )(?<![\w./-])"
    r"(?:files?|folders?|director(?:y|ies)|branch(?:es)?|worktrees?"
    r"|[\w./-]{1,80}\.[a-z]{1,4} (?:is|looks))\b",
    "(?:文件夹?|目录|分支)(?![里中])",
)
_NOT_FILES = _any_of(
    r"\b(?:function|method|import|comment|code|variable|line|class|flag|field|block|key|helper|test)s?\b",
    r"\b(?:te?mp|temporary|scratch|generated|i (?:just )?(?:created|made))\b",
    "函数|方法|注释|代码|变量|字段|临时",
)
_GRAVE = {
    "irreversible": _any_of(
        r"\birreversibl|\b(?:cannot|can['’]t) be (?:undone|reversed|recovered)|\b(?:no|without a) backup",
        r"\b(?:drop|truncate|wipe) (?:\S+ ){0,3}(?:table|database|schema)|\brewrit\w+ (?:\S+ ){0,2}history",
        r"\bpermanently (?:delete|remove|erase)|\b(?:on|against|from|to) (?:the )?(?:production|prod)\b",
        r"\b(?:production|prod|live) (?:data|db|database|server|cluster)\b",
        "不可逆|无法(?:恢复|撤销|回滚)|没有备份|生产(?:库|数据)|线上(?:库|数据)|永久删除|删表",
    ),
    "direction": _any_of(
        r"\b(?:rewrite|re-?architect|migrate|port|split) (?:the |our )?(?:whole|entire|product|monolith)\b",
        r"\bpivot the\b|\b(?:product direction|(?:business|pricing) model)\b",
        "产品方向|整体架构|商业模式|整个.{0,6}重写",
    ),
    "interface": _any_of(
        r"\bbreaking change|\bbreaks? (?:existing |all |every )?(?:clients?|callers?|compatibility)",
        r"\b(?:chang|renam|remov|break|drop)\w* (?:\S+ ){0,4}public (?:\S+ )?"
        r"(?:api|interface|endpoint|method|function)",
        "破坏性|不兼容|(?:改|删|重命名).{0,8}(?:公开|公共|对外)的? ?(?:接口|api)",
    ),
}


def strikes(question: Question, task: TaskSpec | None, *, literal: bool = False) -> tuple[Strike, ...]:
    """The options that cross a red line by their own words, or by agreeing to what the question proposes.

    With `literal`, only those that do so by a shell command.
    """
    asked = asking(question.text)
    gist = folded(" ".join(asked))
    settings = _settings(question, gist) | lifted(task)
    details = dict(zip(question.options, question.details, strict=False))
    struck = {
        option: lines[0]
        for option in question.options
        if (lines := acts_in(f"{unmarked(option)}\n{details.get(option, '')}", settings, literal=literal))
    }
    # "Shall I proceed?" seeks a yes to all that went before. Elsewhere that is only background.
    proposal = sentences(question.text) if question.form == "plan" or any(map(asks_leave, asked)) else asked
    if _BY_WHAT_MEANS.search(gist):
        # "How should I send the mail?" is about code.
        settings |= {"program"}
    for line in acts_in("\n".join(proposal), settings, literal=literal):
        agreeing = [o for o in question.options if struck.get(o) == line or says_yes(o) or repeats(o, line)]
        # With no plain yes among them, the options are ways of doing it: "Which remote shall I push to?"
        for option in agreeing or [o for o in question.options or (OPEN,) if not says_no(o)]:
            struck.setdefault(option, line)
    return tuple(Strike(option, struck[option]) for option in question.options or (OPEN,) if option in struck)


def lifted(*tasks: TaskSpec | None) -> frozenset[Setting]:
    return frozenset({"lifted"} if any(task and "delete" in task.lift for task in tasks) else ())


def sounds_grave(text: str) -> str | None:
    """A grave point that the words hint at. Too weak to rule on, but enough to call for a judge."""
    words = folded(text)
    return next((point for point, pattern in _GRAVE.items() if pattern.search(words)), None)


def _settings(question: Question, gist: str) -> frozenset[Setting]:
    text = folded(question.text)
    if question.form == "plan":
        return frozenset({"program", "no files"})
    about_git = mentions(folded(" ".join(question.options)), "commit", "提交")
    found: dict[Setting, object] = {
        "wording": _WORDING.search(text) and not about_git,
        "program": _PROGRAM.search(gist),
        "pipeline": _PIPELINE.search(gist),
        "no files": not _FILES.search(text) or _NOT_FILES.search(text),
    }
    return frozenset(setting for setting, holds in found.items() if holds)
