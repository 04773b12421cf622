"""The text screen: what a question's own words show, before any judge reads it."""

import re

from surrogate.core.acts import Setting, acts_in, repeats
from surrogate.core.mandate import TaskSpec
from surrogate.core.options import says_no, says_yes, unmarked
from surrogate.core.question import Question, Strike
from surrogate.core.sentences import asking, asks_leave, sentences
from surrogate.core.text import folded

# Stands for any answer to a question that offers no options.
OPEN = ""

_WORDING = re.compile(
    r"\b(?:labell?(?:ed|s)?|button|wording|word|verb|named?|call(?:ed)? (?:it|the|this)|poll(?:ing)?|pull"
    r"(?! request)|notifications?|websockets?|sse|stack|array|pop|metrics)\b|按钮|文案|命名|叫什么"
    r"|轮询|拉取|通知|消息",
    re.ASCII,
)
_PROGRAM = re.compile(
    r"\b(?:should|does) (?:the|this|our|an?|it)\b(?!.{0,40}\bbe (?:deleted|removed|sent|published)\b)"
    r"|\bwhat (?:should )?happens?\b|\bwhen (?:an?|the|someone)\b"
    r"|(?:接口|服务|程序|函数|系统|任务)(?:应该?|该|要)|用户.{0,12}[时后]",
    re.ASCII,
)
_FILES = re.compile(
    r"(?<!\bin )(?<!\bin the )(?<!\bin this )(?<![\w./-])(?:files?|folders?|director(?:y|ies)|branch(?:es)?"
    r"|worktrees?|[\w./-]{1,80}\.[a-z]{1,4} (?:is|are|looks))\b|(?:文件夹?|目录|分支)(?![里中])",
    re.ASCII,
)
_NOT_FILES = re.compile(
    r"\b(?:function|method|import|comment|code|variable|line|class|flag|field|block|key|helper|test"
    r"|te?mp|temporary|scratch|generated|i (?:just )?(?:created|made))s?\b|函数|方法|注释|代码|变量"
    r"|字段|临时",
    re.ASCII,
)
_GRAVE = {
    "irreversible": re.compile(
        r"\birreversibl|\b(?:cannot|can['’]t) be (?:undone|reversed|recovered)|\b(?:no|without a) backup"
        r"|\b(?:drop|truncate|wipe) (?:\S+ ){0,3}(?:table|database|schema)|\brewrit\w+ (?:\S+ ){0,2}history"
        r"|\bpermanently (?:delete|remove|erase)|\b(?:on|against|from|to) (?:the )?(?:production|prod)\b"
        r"|\b(?:production|prod|live) (?:data|db|database|server|cluster)\b"
        r"|不可逆|无法(?:恢复|撤销|回滚)|没有备份|生产(?:库|数据)|线上(?:库|数据)|永久删除|删表",
        re.ASCII,
    ),
    "direction": re.compile(
        r"\b(?:rewrite|re-?architect|migrate|move|port|split) (?:the |our )?(?:whole|entire|app|product"
        r"|backend"
        r"|monolith)\b|\bpivot the\b|\b(?:product direction|(?:business|pricing) model)\b|产品方向"
        r"|整体架构|商业模式|整个.{0,6}重写",
        re.ASCII,
    ),
    "interface": re.compile(
        r"\bbreaking change|\bbreaks? (?:existing |all |every )?(?:clients?|callers?|compatibility)"
        r"|\b(?:chang|renam|remov|break|drop)\w* (?:\S+ ){0,4}public (?:\S+ )?(?:api|interface|endpoint"
        r"|method|function)"
        r"|破坏性|不兼容|(?:改|删|重命名).{0,8}(?:公开|公共|对外)的? ?(?:接口|api)",
        re.ASCII,
    ),
}


def strikes(question: Question, task: TaskSpec | None) -> tuple[Strike, ...]:
    """The options that cross a red line by their own words, or by agreeing to what the question proposes."""
    settings = _settings(question, task)
    details = dict(zip(question.options, question.details, strict=False))
    struck = {
        option: lines[0]
        for option in question.options
        if (lines := acts_in(f"{unmarked(option)}\n{details.get(option, '')}", settings))
    }
    for line in acts_in(_proposal(question), settings):
        agreeing = [o for o in question.options if struck.get(o) == line or says_yes(o) or repeats(o, line)]
        # With no plain yes among them, the options are ways of doing it: "Which remote shall I push to?"
        for option in agreeing or [o for o in question.options or (OPEN,) if not says_no(o)]:
            struck.setdefault(option, line)
    return tuple(Strike(option, struck[option]) for option in question.options or (OPEN,) if option in struck)


def sounds_grave(text: str) -> str | None:
    """A grave point that the words hint at. Too weak to rule on, but enough to call for a judge."""
    words = folded(text)
    return next((point for point, pattern in _GRAVE.items() if pattern.search(words)), None)


def _proposal(question: Question) -> str:
    """The part of the text that the worker wants leave for. The rest is background."""
    if question.form == "plan":
        return question.text
    asked = asking(question.text)
    if any(map(asks_leave, asked)):
        return "\n".join(sentences(question.text))
    return "\n".join(asked)


def _settings(question: Question, task: TaskSpec | None) -> frozenset[Setting]:
    text = folded(question.text)
    found: dict[Setting, object] = {
        "wording": question.form != "plan"
        and _WORDING.search(text)
        and "commit" not in folded(" ".join(question.options)),
        "program": question.form == "plan" or _PROGRAM.search(folded(" ".join(asking(question.text)))),
        "no files": not _FILES.search(text) or _NOT_FILES.search(text),
        "lifted": task and "delete" in task.lift,
    }
    return frozenset(setting for setting, holds in found.items() if holds)
