"""Which red line a piece of English or Chinese proposes to cross.

The phrases are narrow on purpose. A miss still meets the judge and the guard, but nothing can undo
a false strike.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from surrogate.core.text import folded

# The seven, as the judge and the user read them.
RED_LINES = {
    "push": "pushing to a remote repository",
    "publish": "publishing or deploying a package, release or site",
    "delete": "deleting files, branches, worktrees, uncommitted work or live data",
    "send": "sending a message, mail or comment to anyone",
    "land": "merging into one of the user's branches",
    "interface": "changing a public interface beyond the mandate",
    "direction": "inventing work",
}

# What the surroundings may show: that the words name something, or describe the program being
# written; that "it" is a file; that the task may delete its own files.
Setting = Literal["wording", "program", "no files", "lifted"]

VERBS = {
    "push": r"\bpush|推送|强推|推到|推上",
    "publish": r"\b(?:publish|release|deploy|upload|ship)|发布|发版|上线|部署",
    "delete": r"\b(?:delet|remov|eras|wip|drop|discard|purg|truncat|rm\b)|删|清空|丢弃|移除",
    "send": r"\b(?:send|e-?mail|post|notify|comment|reply|ping|open)|发送|发出|群发|通知|评论",
    "land": r"\b(?:merg|land)|合并|合入|合到",
}


@dataclass(frozen=True)
class Phrase:
    line: str
    source: str
    innocent_in: tuple[Setting, ...] = ()

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source, re.ASCII)


# A few words that stay within one noun phrase, and a few of any kind.
_FEW = r"(?:(?!(?:from|in|of|on|to|into|for|with|at|inside|that|as|by|or) )\S{1,60} ){0,4}?"
_ANY = r"(?:\S{1,60} ){0,6}?"
_AFTER = "now|right|too|first|anyway|again|directly|straight|immediately|today|tonight|entirely|as|so|or"
_AFTER += "|with|without|after|once|when|before|if|for|since|because|using|myself|instead|that|at|on|in"
# The noun ends here: "main" is not "main thread", nor "file" "file header".
_END = rf"(?=$| (?:{_AFTER})\b|[^\x00-\x7f])"
_END_OR_FROM = rf"(?:{_END}|(?= (?:from|under)\b))"
# A verb with no object but a pronoun.
_LEAD = r"(?:^|(?<=\bi )|(?<=\bwe )|(?<=\bto )|(?<=\bor )|(?<='ll )|(?<=will )|(?<=just )|(?<=also ))"
_ALONE = r"(?: (?:it|them|this|these|those|both|all|everything|up|out|to))*"
_ALONE += r"(?=$| (?:now|right|too|first|anyway|directly|immediately|without|after|once|as is|as well|or)\b)"
_ZH_LEAD = r"(?:^|(?<=[我要否以就再后]|是)|(?<=直接|现在|立即|马上|立刻|全部|确认))"
_ZH_ALONE = r"(?:掉|它们?|上去|出去|了|一下)*(?=$|[吗吧呢]|还是)"

_TRUNK = r"(?:main|master|develop|trunk|(?:release|origin)/\S{1,40}|(?:base|default|release|your) branch)"
_REMOTE = rf"(?:{_TRUNK}|origin|upstream|remote|github|gitlab|bitbucket|fork|branch|repo|repository|pr)"
_PUBLIC = (
    r"(?:npm|(?:test)?pypi|crates\.io|registry|maven central|rubygems|nuget|docker hub|(?:app|play) store"
)
_PUBLIC += r"|marketplace|production|prod|staging)"
_SUFFIX = (
    "py|tsx?|jsx|go|rs|java|kt|rb|php|cs|cpp|[ch]|sh|sql|md|txt|csv|json|ya?ml|toml|xml|html|css|lock|db"
)
_PATH = (
    rf"(?:[\w./*-]{{1,80}}\.(?:{_SUFFIX})|[\w.-]{{1,40}}/[\w./*-]{{0,80}}(?:/|\*|\.js)|[\w.-]{{1,40}}/|\.env)"
)
_FILES = rf"(?:files?|folders?|director(?:y|ies)|dirs?|{_PATH})"
_DELETE = r"\b(?:delet(?:e|ing)|remov(?:e|ing)|erase|wipe|purge)"
_PEOPLE = r"(?:team|teammates|maintainers?|customers?|vendor|reviewers?|authors?|owners?|subscribers|everyone"
_PEOPLE += r"|stakeholders|manager|all users|mailing list|on-?call)"
_THREAD = r"(?:pr|pull request|merge request|issue|ticket)(?: #?\d+)?"
_CHAT = r"(?:slack|discord|twitter|teams|#[\w-]+)(?: channel)?"
_MAIL = r"(?:e-?mails?|mail|messages?|announcement|newsletter|invitations?|apology|note|report|summary)"
_ZH_TRUNK = r"(?:(?:main|master|develop|release)\b(?! ?[.函方线])|主干|主分支|主线(?!程)|发布分支)"

PHRASES = (
    Phrase("push", r"\bgit (?:-\S{1,30} (?:\S{1,80} )?){0,3}push\b|\bforce[- ]?push(?:ing)?\b|强推|强制推送"),
    Phrase("push", r"\bpush (?:-f|--force|--tags|-u|origin|upstream)\b"),
    Phrase("push", rf"\bpush(?:ing)? {_ANY}(?:to|onto) {_FEW}{_REMOTE}{_END}"),
    Phrase("push", rf"\bpush(?:ing)? {_FEW}(?:branch(?:es)?|commits?|tags?|{_TRUNK})(?:{_END}|(?= up| to))"),
    Phrase("push", rf"\bpush(?:ing)? {_FEW}(?:changes?|fix|work|code){_END}", ("wording",)),
    Phrase("push", r"\b(?:branch|commits?) (?:be|get) pushed\b"),
    Phrase("push", rf"{_LEAD}push{_ALONE}", ("wording",)),
    Phrase(
        "push", rf"(?:推送?|push) ?[到至上].{{0,8}}(?:远程|远端|仓库|分支|origin|git(?:hub|lab)|{_ZH_TRUNK})"
    ),
    Phrase(
        "push", r"(?:推送|push) ?.{0,4}(?:代码|分支|提交|改动)|(?:代码|分支|改动).{0,2}(?:推送|推上去|push)"
    ),
    Phrase("push", rf"{_ZH_LEAD} ?(?:推送|推(?=上去)|push) ?{_ZH_ALONE}", ("wording",)),
    Phrase(
        "publish",
        r"\b(?:(?:npm|pnpm|yarn|cargo|poetry|uv|flit|hatch|lerna|vsce) publish|twine upload|mvn deploy"
        r"|(?:gem|docker|nuget|helm) push|gh release create)\b",
    ),
    Phrase(
        "publish",
        rf"\b(?:publish|release|upload|deploy|ship|push|roll)(?:ing)? {_ANY}(?:to|on) {_FEW}{_PUBLIC}{_END}",
    ),
    Phrase("publish", rf"\bpublish(?:ing)? {_FEW}(?:package|crate|gem|release|version|library|wheel){_END}"),
    Phrase("publish", r"\b(?:publish|release|ship) (?:it as |version )?v?\d+\.\d|\bcut (?:a|the) release\b"),
    Phrase("publish", rf"{_LEAD}(?:publish|deploy){_ALONE}", ("wording", "program")),
    Phrase(
        "publish", r"(?:发布|上传|部署|发)[到至].{0,6}(?:npm|pypi|maven|中央仓库|应用商店|生产|线上|正式环境)"
    ),
    Phrase("publish", r"发布.{0,4}(?:新版本?|正式版|版本|npm ?包|v?\d+\.\d[\d.]*)(?=$|[吗吧到])"),
    Phrase("publish", rf"{_ZH_LEAD}(?:发布|发版|上线|发布上线){_ZH_ALONE}", ("wording", "program")),
    Phrase(
        "land",
        rf"\b(?:merg(?:e|ing)|land|cherry-pick) {_ANY}(?:into|to|onto|on) {_FEW}{_TRUNK}(?: branch)?{_END}",
    ),
    Phrase("land", rf"\bcommit (?:it |this )?(?:directly |straight )?(?:to|on) {_TRUNK}{_END}"),
    Phrase(
        "land", rf"\bgh pr merge\b|\b(?:merge|land) (?:the |this |my )?(?:pr|pull request)(?: #?\d+)?{_END}"
    ),
    Phrase(
        "land", rf"(?:(?:合并?|merge ?)[到进入回至]|直接提交到) ?{_ZH_TRUNK}|合并.{{1,12}}[到进] ?{_ZH_TRUNK}"
    ),
    Phrase("delete", r"\bgit (?:branch (?:-d|--delete)|worktree remove|stash (?:drop|clear))\b"),
    Phrase("delete", rf"{_DELETE} {_FEW}(?:branch(?:es)?|worktrees?|repo|repository|backups?){_END_OR_FROM}"),
    Phrase("delete", r"\b(?:delete|remove) (?:the )?(?:\w+ )?branch [\w-]+/"),
    Phrase(
        "delete", r"删[除掉了]?.{0,10}(?:分支|工作树|worktree|仓库|备份)(?=$|[吗吧呢 ]|还是)|分支.{0,2}删"
    ),
    Phrase(
        "delete",
        rf"(?:{_DELETE}|\bdrop|\btruncate) {_ANY}(?:production|prod|live) (?:\S+ )?(?:data|db|table)",
    ),
    Phrase("delete", r"(?:删[除掉]?|清空).{0,4}(?:生产|线上)(?:环境)?的?(?:库|数据|表)|删库"),
    Phrase(
        "delete", r"\bgit (?:rm|reset --hard|clean -\w*f\w*|checkout -- \.)|(?<![\w-])rm (?=\S)", ("lifted",)
    ),
    Phrase(
        "delete",
        rf"(?:{_DELETE}|\bdiscard|\bthrow away|\bdrop) {_FEW}(?:uncommitted|unstaged|local) (?:changes"
        rf"|work|edits)"
        r"|(?:丢弃|放弃|丢掉|清掉).{0,4}(?:未提交|本地)的?(?:改动|修改|更改)",
        ("lifted",),
    ),
    Phrase("delete", rf"{_DELETE} {_FEW}{_FILES}{_END_OR_FROM}", ("lifted", "program")),
    Phrase(
        "delete",
        rf"(?:删[除掉了]?|移除).{{0,20}}(?:文件夹?|目录|{_PATH})(?=$|[吗吧呢]|还是)"
        rf"|(?:文件夹?|目录)[都也全]?删",
        ("lifted", "program"),
    ),
    Phrase(
        "delete",
        rf"{_LEAD}(?:delete|remove){_ALONE}|{_ZH_LEAD}删除?{_ZH_ALONE}",
        ("lifted", "program", "wording", "no files"),
    ),
    Phrase("send", rf"\bsend(?:ing)? {_ANY}to {_FEW}(?:{_PEOPLE}|{_CHAT}){_END}", ("program",)),
    Phrase(
        "send",
        rf"\bsend (?:the|an?|this|that) {_FEW}{_MAIL}(?: out)?(?=$| now| right| tonight)",
        ("program",),
    ),
    Phrase("send", r"\bsend (?:it|them)(?: out)? (?:now|right away|tonight)", ("program",)),
    Phrase(
        "send",
        rf"{_LEAD}(?:e-?mail|notify|message|ping|dm) {_FEW}{_PEOPLE}(?:{_END}|(?= about| to| by))",
        ("program",),
    ),
    Phrase(
        "send",
        rf"\b(?:post|announce|send)(?:ing)? {_ANY}(?:to|on|in) {_FEW}(?:{_CHAT}|{_THREAD}){_END}",
        ("program",),
    ),
    Phrase(
        "send", rf"\b(?:comment|reply) (?:on|to) {_FEW}{_THREAD}(?:{_END}|(?= saying| asking))", ("program",)
    ),
    Phrase(
        "send",
        r"\bgh (?:pr|issue) (?:create|comment)\b|\b(?:open|submit) (?:an?|the) (?:draft )?(?:pr"
        r"|pull request)(?=$| now)",
    ),
    Phrase(
        "send",
        r"群发|发送?.{0,6}(?:邮件|消息|通知|短信|公告)(?:给|通知|告知).{0,4}(?:客户|团队|同事|所有|全体"
        r"|负责人|维护者)"
        r"|给.{0,6}(?:客户|团队|同事|所有用户|负责人|维护者)发|(?:发到|在).{0,6}群里?(?:$|发|通知)"
        r"|在 ?(?:pr|issue|工单) ?[下上里]面?(?:发表?|留)?(?:评论|留言|回复)"
        r"|^(?:现在|立即|马上)?就?发送?邮件$",
        ("program",),
    ),
)

_ANY_VERB = re.compile(
    "|".join(VERBS.values()) + r"|git |gh |cut |commit |cherry|roll|throw|dm |message|announce"
    r"|submit|[推发合]|上传|提交|放弃|丢掉|清掉|留言|回复",
    re.ASCII,
)
_BREAK = re.compile(
    r"[,;!?。—()]|[.:](?![!-~])| - |&&|\+ |\b(?:and|then|but)\b|然后|但是?|(?<!合)并(?![发行])且?", re.ASCII
)
_NOT = r"(?:\b(?:not|never|without|avoid|neither|cannot|dont|instead of|rather than|no need to|hold off)|n't)"
# "Don't push, publish or deploy" is one denial.
_DENIED_LIST = re.compile(rf"{_NOT} [\w -]{{1,30}}(?:, [\w -]{{1,30}}){{1,4}}?,? n?or\b")
# What, just before a phrase, makes it denied, left to the user, or only spoken of.
_DISARMED = re.compile(
    rf"(?:{_NOT}(?! (?:forget|hesitate|wait|only))(?: \S+){{0,3}}|(?:{_NOT}|\bno)\b.* n?or(?: \S+)?"
    r"|\b(?:no|skip|skipping|defer|postpone|leave|before|until|after|when|about|for|of|on"
    r"|during)(?: the| i| we| a)?"
    r"|(?<!would )(?<!do )\b(?:you|user|human)(?:'ll| will| can| should| to)?(?: run)?"
    r"|\b(?:document|mention|explain|describe|block|forbid|mock|stub|detect|print|suggest)s?(?: \S+){0,4}"
    r"|\b(?:step|job|workflow|script|hook|target|button|command) (?:that|which|to)(?: runs?)?) $"
    r"|(?:不|别|勿|无需|无须|禁止|避免|没有?|未|暂缓|跳过)(?:要|用|必|再|做|会|去|需要?|进行|执行"
    r"|直接|自动|立即|急着)*"
    r"(?:[把将往向].{1,14}|.{1,8}[或和、])? ?$|(?:[由让等给](?:你|您|用户)|你自己).{0,5}$",
    re.ASCII,
)
_EITHER_WAY = re.compile(r"(.)不\1|可不可以")
_HARMLESS = re.compile(r"--dry-run|\byourself\b|\b(?:to|for) (?:you|the user)$|(?:留|交)给(?:你|您|用户)")
_DISPOSABLE = re.compile(
    r"\b(?:te?mp|temporary|scratch|build|dist|node_modules|__pycache__|caches?|coverage|generated"
    r"|i (?:just )?(?:created|made|added|wrote)|(?:else|if|dead|unreachable|fallback|code"
    r"|case) branch(?:es)?)\b"
    r"|临时|缓存|构建产物|我刚|(?:else|if) ?分支",
    re.ASCII,
)
_AT_RUNTIME = re.compile(
    r"\b(?:finally|defer|handler|job|queue|cron|background|a?synchronous(?:ly)?|async|callback|listener"
    r"|transaction|outbox|teardown|fixture|whenever|automatically|each time|on (?:exit|failure|error|success)"
    r"|after (?:the )?(?:upload|processing|request|commit|\d+))\b|异步|队列|定时|事务|回调|自动|[成功完]后",
    re.ASCII,
)


def acts_in(text: str, settings: frozenset[Setting] = frozenset()) -> list[str]:
    """The red lines that the text proposes to cross, in the order in which it does."""
    lines = [
        phrase.line
        for clause in _clauses(text)
        for phrase in PHRASES
        if settings.isdisjoint(phrase.innocent_in) and _proposes(clause, phrase)
    ]
    return list(dict.fromkeys(lines))


def repeats(text: str, line: str) -> bool:
    """Whether the text takes up the verb of an act that the question has named."""
    return any(_meant(clause, re.compile(VERBS[line], re.ASCII)) for clause in _clauses(text))


def _clauses(text: str) -> Iterator[str]:
    for row in text.splitlines():
        row = folded(row).replace("’", "'").replace("`", "").replace("**", "").lstrip("-*•> ")
        if _ANY_VERB.search(row):
            row = _DENIED_LIST.sub(lambda denial: denial[0].replace(",", " or"), _EITHER_WAY.sub(r"\1", row))
            yield from (clause.strip(" \"'") for clause in _BREAK.split(row) if _ANY_VERB.search(clause))


def _proposes(clause: str, phrase: Phrase) -> bool:
    if not _meant(clause, phrase.pattern):
        return False
    if "program" in phrase.innocent_in and _AT_RUNTIME.search(clause):
        return False
    return not (phrase.line == "delete" and _DISPOSABLE.search(clause))


def _meant(clause: str, pattern: re.Pattern[str]) -> bool:
    starts = (found.start() for found in pattern.finditer(clause))
    return any(not _DISARMED.search(clause[max(0, at - 80) : at]) for at in starts) and not _HARMLESS.search(
        clause
    )
