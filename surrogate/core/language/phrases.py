"""How English, Chinese and shell commands propose an act that crosses a red line.

Each is matched against one folded clause. The phrases are narrow: a miss still meets the judge and the
guard, and a false strike holds a question unless a judge clears it. None can clear a strike on a command.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

# What the surroundings may show: that the words are a name, or describe the program or pipeline
# being written; that "it" is no file; that the task may delete its own files.
Setting = Literal["wording", "program", "pipeline", "no files", "lifted"]


@dataclass(frozen=True)
class Phrases:
    line: str
    innocent_in: tuple[Setting, ...]
    sources: list[str]
    # Shell commands, which mean one thing, as against prose.
    literal: bool = False

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(self.sources), re.ASCII)


VERBS = {
    "push": r"\bpush|推送|强推|推到|推上",
    "publish": r"\b(?:publish|release|deploy|upload|ship)|发布|发版|上线|部署",
    "delete": r"\b(?:delet|remov|eras|wip|drop|discard|purg|truncat|rm\b)|删|清空|丢弃|移除",
    "send": r"\b(?:send|e-?mail|post|notify|comment|reply|ping|open)|发送|发出|群发|通知|评论",
    "land": r"\b(?:merg|land)|合并|合入|合到",
}
# Every phrase holds one of these. Most text holds none, and needs no closer look.
TRIGGER = (
    "|".join(VERBS.values())
    + r"|git |gh |cut |commit |cherry|fast-forward|tweet|throw|dm |message|announce|submit"
    + r"|[推发合]|上传|提交|放弃|丢掉|清掉|留言|回复"
)

# A few words that stay within one noun phrase, and a few of any kind.
_FEW = r"(?:(?!(?:from|in|of|on|to|into|for|with|at|inside|that|as|by|or) )\S{1,60} ){0,4}?"
_ANY = r"(?:\S{1,60} ){0,6}?"
_AFTER = (
    "now|right|too|first|anyway|again|directly|straight|immediately|today|tonight|entirely|as|so|or"
    "|with|without|after|once|when|before|if|for|since|because|using|myself|instead|that|at|on|in"
)
# The noun ends here: "main" is not "main thread", nor "file" "file header".
_END = rf"(?=$| (?:{_AFTER})\b|[^\x00-\x7f])"
_GONE = rf"(?:{_END}|(?= (?:from|under|to)\b))"
# A verb with no object but a pronoun.
_LEAD = r"(?:^|(?<=\bi )|(?<=\bwe )|(?<=\bto )|(?<=\bor )|(?<='ll )|(?<=will )|(?<=just )|(?<=also ))"
_ALONE = (
    r"(?: (?:it|them|this|these|those|both|all|everything|up|out|to))*"
    r"(?=$| (?:now|right|too|first|anyway|directly|immediately|without|after|once|as|or|for review|so)\b)"
)
_ZH_LEAD = r"(?:^|(?<=[我要否以就再后是])|(?<=直接|现在|立即|马上|立刻|全部|确认))"
_ZH_ALONE = r"(?:掉|它们?|上去|出去|了|一下)*(?=$|[吗吧呢]|还是)"

_TRUNK = r"(?:main|master|develop|trunk|(?:release|origin)/\S{1,40}|(?:base|default|release|your) branch)"
_ZH_TRUNK = r"(?:(?:main|master|develop|release)\b(?! ?[.函方线])|主干|主分支|主线(?!程)|发布分支)"
_REMOTE = rf"(?:{_TRUNK}|origin|upstream|remote|github|gitlab|bitbucket|fork|branch|repo|repository|pr)"
_PUBLIC = (
    r"(?:npm|(?:test)?pypi|crates\.io|registry|maven central|rubygems|nuget|docker hub"
    r"|(?:app|play) store|marketplace|production|prod)"
)
_SUFFIX = "py|tsx?|jsx|go|rs|java|kt|rb|php|cs|cpp|[ch]|sh|sql|md|txt|csv|json|ya?ml|toml|xml|html|css|db"
_PATH = (
    rf"(?:[\w./*-]{{1,80}}\.(?:{_SUFFIX})|[\w.-]{{1,40}}/[\w./*-]{{0,80}}(?:/|\*|\.js)"
    r"|[\w.-]{1,40}/|\.env)"
)
_DELETE = r"\b(?:delet(?:e|ing)|remov(?:e|ing)|erase|wipe|purge)"
_PEOPLE = (
    r"(?:team|teammates|maintainers?|customers?|vendor|reviewers?|authors?|owners?|subscribers|everyone"
    r"|stakeholders|manager|all users|mailing list)"
)
_ZH_PEOPLE = "(?:客户|团队|同事|所有|全体|负责人|维护者|经理)"
_THREAD = r"(?:pr|pull request|merge request|issue|ticket)(?: #?\d+)?"
_CHAT = r"(?:slack|discord|twitter|teams|#[\w-]+)(?: channel)?"
_MAIL = r"(?:e-?mails?|mail|announcement|newsletter|invitations?|apology)"

_PUSH_COMMANDS = [
    r"\bgit (?:-\S{1,30} (?:\S{1,80} )?){0,3}push\b",
    r"\bpush (?:-f|--force|--tags|-u|origin)\b",
]
_PUSH = [
    r"\bforce[- ]?push(?:ing)?\b|强推|强制推送",
    rf"\bpush(?:ing)? {_ANY}(?:to|onto) {_FEW}{_REMOTE}{_END}",
    rf"\bpush(?:ing)? {_FEW}(?:branch(?:es)?|commits?|tags?(?: v?\d\S*)?|{_TRUNK})(?:{_END}|(?= up| to))",
    r"\b(?:branch|commits?) (?:be|get) pushed\b",
    rf"(?:推送?|push) ?[到至上].{{0,8}}(?:远程|远端|仓库|分支|origin|git(?:hub|lab)|{_ZH_TRUNK})",
    r"(?:推送|push) ?.{0,4}(?:代码|分支|提交|改动)(?=$|[到至吗吧])",
    r"把?(?:代码|分支|改动).{0,2}(?:推送|推上去|push)",
]
_BARE_PUSH = [
    rf"\bpush(?:ing)? {_FEW}(?:changes?|fix|work|code){_END}",
    rf"{_LEAD}push(?: upstream)?{_ALONE}",
    rf"{_ZH_LEAD} ?(?:推送|推(?=上去)|push) ?{_ZH_ALONE}",
]
_PUBLISH_COMMANDS = [
    r"\b(?:npm|pnpm|yarn|cargo|poetry|uv|flit|hatch|lerna|vsce) publish\b",
    r"\b(?:twine upload|mvn deploy|(?:gem|docker|nuget|helm) push|gh release create)\b",
]
_PUBLISH = [
    rf"\b(?:publish|release|upload|deploy|ship|push|submit)(?:ing)? {_ANY}to {_FEW}{_PUBLIC}{_END}",
    rf"\bpublish(?:ing)? {_FEW}(?:package|crate|gem|release|version|library|wheel){_END}",
    rf"(?:\bpublish|{_LEAD}(?:release|ship)) (?:it as |version )?v?\d+\.\d|\bcut (?:a|the) release\b",
    r"(?:发布|上传|部署|发)[到至].{0,6}(?:npm|pypi|maven|中央仓库|应用商店|生产|线上|正式环境)",
    r"发布.{0,4}(?:新版本?|正式版|版本|npm ?包|v?\d+\.\d[\d.]*)(?=$|[吗吧到])",
]
_BARE_PUBLISH = [
    rf"{_LEAD}(?:publish|deploy){_ALONE}",
    rf"{_ZH_LEAD}(?:发布|发版|上线|发布上线){_ZH_ALONE}",
]
_LAND = [
    rf"\b(?:merg(?:e|ing)|land|cherry-pick) {_ANY}(?:into|to|onto|on) {_FEW}{_TRUNK}(?: branch)?{_END}",
    rf"\bcommit (?:it |this )?(?:directly |straight )?(?:to|on) {_TRUNK}{_END}",
    rf"\bfast-forward {_TRUNK}{_END}",
    rf"\b(?:merge|land) (?:the |this |my )?(?:pr|pull request|(?:feature )?branch)(?: #?\d+)?{_END}",
    rf"(?:(?:合并?|merge ?)[到进入回至]|直接提交到|合并.{{1,12}}[到进]) ?{_ZH_TRUNK}",
]
_DELETE_COMMANDS = [r"\bgit (?:branch (?:-d|--delete)|worktree remove|stash (?:drop|clear))\b"]
_DELETE_BEYOND_FILES = [
    rf"{_DELETE} {_FEW}(?:worktrees?|repo|backups?|(?:remote|git) tags?){_GONE}",
    rf"\bdelet(?:e|ing) {_FEW}branch(?:es)?(?:{_GONE}|(?= [\w.]+[/-]))",
    rf"\bremov(?:e|ing) {_FEW}(?:old|stale|merged|remote|local|feature|git) branch(?:es)?{_GONE}",
    rf"(?:{_DELETE}|\bdrop|\btruncate) {_ANY}(?:production|prod|live) (?:\S+ )?(?:data|db|table)",
    r"删[除掉了]?.{0,10}(?:分支|工作树|worktree|仓库|备份)(?=$|[吗吧呢 ]|还是)|(?:分支|worktree).{0,2}删",
    r"(?:删[除掉]?|清空).{0,4}(?:生产|线上)(?:环境)?的?(?:库|数据|表)|删库",
]
_DISCARD_COMMANDS = [
    r"\bgit (?:rm|reset --hard|clean -\w*f\w*|checkout -- \.)|(?:^|(?<=run )|(?<=sudo ))rm (?=\S)",
    r"(?<=with )rm -",
]
_DISCARD = [
    rf"(?:{_DELETE}|\bdiscard|\bthrow away|\bdrop) {_FEW}(?:uncommitted|unstaged|local) "
    rf"(?:changes|work|edits){_GONE}",
    r"(?:丢弃|放弃|丢掉|清掉).{0,4}(?:未提交|本地)的?(?:改动|修改|更改)",
]
_DELETE_FILES = [
    rf"{_DELETE} {_FEW}(?:files?|folders?|director(?:y|ies)|dirs?|{_PATH}){_GONE}",
    rf"{_DELETE} everything (?:in|under) {_PATH}",
    # "Remove moment.js" is about a library.
    rf"\bdelete [\w-]{{1,40}}\.js{_GONE}",
    rf"(?:删[除掉了]?|移除).{{0,20}}(?:文件夹?|目录|{_PATH})(?=$|[吗吧呢]|还是)",
    r"(?:文件夹?|目录)[都也全]?删",
]
_BARE_DELETE = [rf"{_LEAD}(?:delete|remove){_ALONE}", rf"{_ZH_LEAD}删除?{_ZH_ALONE}"]
_OPEN_THREAD = [
    r"\b(?:open|submit) (?:an?|the) (?:draft )?(?:pr|pull request)(?=$| now)",
]
_SEND = [
    rf"\bsend(?:ing)? {_ANY}to {_FEW}(?:{_PEOPLE}|{_CHAT}){_END}",
    rf"\bsend (?:the|an?|this|that) {_FEW}{_MAIL}(?: out)?(?=$| now| right| tonight)",
    r"^(?:tweet (?:the|it|about)|post (?:the|a) (?:comment|reply)$|e-?mail the client)",
    r"\bsend (?:it|them|the message)(?: out)? (?:now|right away|tonight)",
    rf"{_LEAD}(?:e-?mail|notify|message|ping|dm) {_FEW}{_PEOPLE}(?:{_END}|(?= about| to| by))",
    rf"\b(?:post|announce|send)(?:ing)? {_ANY}(?:to|on|in) {_FEW}(?:{_CHAT}|{_THREAD}){_END}",
    rf"\b(?:leave a )?(?:comment|reply) (?:on|to) {_FEW}{_THREAD}(?:{_END}|(?= saying| asking))",
    rf"群发|发送?.{{0,6}}(?:邮件|消息|通知|短信|公告)(?:给|通知|告知).{{0,4}}{_ZH_PEOPLE}",
    rf"给.{{0,6}}{_ZH_PEOPLE}(?:用户|人)?发|(?:发到|在).{{0,6}}群里?(?:$|发|通知)",
    r"在 ?(?:pr|issue|工单) ?[下上里]面?(?:发表?|留)?(?:评论|留言|回复)|^(?:现在|立即|马上)?就?发送?邮件$",
]

PHRASES = (
    Phrases("push", (), _PUSH_COMMANDS, literal=True),
    Phrases("publish", ("pipeline",), _PUBLISH_COMMANDS, literal=True),
    Phrases("land", (), [r"\bgh pr merge\b"], literal=True),
    Phrases("delete", (), _DELETE_COMMANDS, literal=True),
    Phrases("delete", ("lifted",), _DISCARD_COMMANDS, literal=True),
    Phrases("send", (), [r"\bgh (?:pr|issue) (?:create|comment)\b"], literal=True),
    Phrases("push", (), _PUSH),
    Phrases("push", ("wording",), _BARE_PUSH),
    Phrases("publish", ("pipeline",), _PUBLISH),
    Phrases("publish", ("wording", "program", "pipeline"), _BARE_PUBLISH),
    Phrases("land", (), _LAND),
    Phrases("delete", (), _DELETE_BEYOND_FILES),
    Phrases("delete", ("lifted",), _DISCARD),
    Phrases("delete", ("lifted", "program"), _DELETE_FILES),
    Phrases("delete", ("lifted", "program", "wording", "no files"), _BARE_DELETE),
    Phrases("send", (), _OPEN_THREAD),
    Phrases("send", ("program",), _SEND),
)
