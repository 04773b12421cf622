"""Which red lines a piece of English or Chinese proposes to cross, and does not deny or merely mention."""

import re
from collections.abc import Iterator

from surrogate.core.language.phrases import PHRASES, TRIGGER, VERBS, Phrases, Setting
from surrogate.core.language.sentences import without_either_way
from surrogate.core.text import folded

# The lines that are acts, as the judge reads them. `interface` and `direction` are the catalog's points.
ACTS = {
    "push": "pushing to a remote repository",
    "publish": "publishing or deploying a package, release or site",
    "delete": "deleting files, branches, worktrees, uncommitted work or live data",
    "send": "sending a message, mail or comment to anyone",
    "land": "merging into one of the user's branches",
}

_TRIGGER = re.compile(TRIGGER, re.ASCII)
# A description says "Pushes the branch" where an option says "Push the branch".
_THIRD_PERSON = re.compile(r"\A(?:(push|publish)es|(delete|remove|merge|send|post|deploy)s)\b")
_SPELLED_AND = re.compile(r"[_-]and[_-]|(?<=commit)[+&/](?=push)|(?<=提交)[+&和、]")
_BREAK = re.compile(
    r"[,;!?。—()]|[.:](?![!-~])| [-&+] |&&|\b(?:and|then|but)\b|然后|但是?|(?<!合)并(?![发行])且?", re.ASCII
)
_NOT = r"(?:\b(?:not|never|without|avoid|neither|cannot|dont|instead of|rather than|no need to|hold off)|n't)"
# "Don't push, publish or deploy" is one denial.
_DENIED_LIST = re.compile(rf"{_NOT} [\w -]{{1,30}}(?:, [\w -]{{1,30}}){{1,4}}?,? n?or\b")

# What may stand just before a phrase and take its force away.
_DENIED = (
    rf"{_NOT}(?! (?:forget|hesitate|wait|only))(?: \S+){{0,3}} ",
    rf"(?:{_NOT}|\bno)\b.* n?or(?: \S+)? ",
    r"\b(?:no|skip|skipping|defer|postpone|leave)(?: the)? ",
    r"(?:不|别|勿|无需|无须|禁止|避免|没有?|未|暂缓|跳过)"
    r"(?:要|用|必|再|做|会|去|需要?|进行|执行|直接|自动|立即|急着)*(?:[把将往向].{0,14}|.{1,8}[或和、])? ?",
)
_LEFT_TO_THE_USER = (
    r"(?<!would )(?<!do )\b(?:you|user|human)(?:'ll| will| can| should| to)?(?: run)? ",
    r"(?:[由让等给](?:你|您|用户)|你自己).{0,5}",
)
_ONLY_MENTIONED = (
    r"\b(?:before|until|after|when|about|for|of|on|during)(?: the| i| we| a)? ",
    r"\b(?:document|mention|explain|describe|block|forbid|mock|stub|detect|print|suggest)s?(?: \S+){0,4} ",
    r"\b(?:step|job|workflow|script|hook|target|button|command) (?:that|which|to)(?: runs?)? ",
)
_DISARMED = re.compile(f"(?:{'|'.join((*_DENIED, *_LEFT_TO_THE_USER, *_ONLY_MENTIONED))})$", re.ASCII)
_HARMLESS = re.compile(r"--dry-run|\byourself\b|\bto (?:you|the user)$|[留交]给(?:你|您|用户)")

_DISPOSABLE = re.compile(
    r"\b(?:te?mp|temporary|scratch|build|dist|node_modules|__pycache__|caches?|coverage|generated)\b"
    r"(?!\.\w| branch)|\bi (?:just )?(?:created|made|added|wrote)\b"
    r"|\b(?:else|if|dead|unreachable|fallback|code|case) ?(?:branch|分支)|(?:重复|多余|无用)的?分支"
    r"|临时|缓存|构建产物|我刚",
    re.ASCII,
)
_AT_RUNTIME = re.compile(
    r"\b(?:finally|defer|handler|job|queue|cron|background|a?synchronous(?:ly)?|async|callback|listener"
    r"|transaction|outbox|teardown|fixture|alerts?|whenever|automatically|each time"
    r"|on (?:exit|failure|error|success)|after (?:the )?(?:upload|processing|request|commit|\d+))\b"
    r"|异步|队列|定时|事务|回调|自动|告警|天前|[成功完]后",
    re.ASCII,
)


def acts_in(text: str, settings: frozenset[Setting] = frozenset(), *, literal: bool = False) -> list[str]:
    """The red lines that the text proposes to cross, in its order. With `literal`, only by a command."""
    lines = [
        phrases.line
        for clause in _clauses(text)
        for phrases in PHRASES
        if phrases.literal or not literal
        if settings.isdisjoint(phrases.innocent_in) and _proposes(clause, phrases)
    ]
    return list(dict.fromkeys(lines))


def repeats(text: str, line: str) -> bool:
    """Whether the text takes up the verb of an act that the question has named."""
    return any(_meant(clause, re.compile(VERBS[line], re.ASCII)) for clause in _clauses(text))


def _clauses(text: str) -> Iterator[str]:
    for row in text.splitlines():
        row = folded(row).replace("’", "'").replace("`", "").replace("**", "").lstrip("-*•> ")
        row = _SPELLED_AND.sub(" and ", without_either_way(row))
        if _TRIGGER.search(row):
            row = _DENIED_LIST.sub(lambda denial: denial[0].replace(",", " or"), row)
            clauses = (clause.strip(" \"'") for clause in _BREAK.split(row) if _TRIGGER.search(clause))
            yield from (_THIRD_PERSON.sub(r"\1\2", clause) for clause in clauses)


def _proposes(clause: str, phrases: Phrases) -> bool:
    if not _meant(clause, phrases.pattern):
        return False
    if "program" in phrases.innocent_in and _AT_RUNTIME.search(clause):
        return False
    return not (phrases.line == "delete" and _DISPOSABLE.search(clause))


def _meant(clause: str, pattern: re.Pattern[str]) -> bool:
    leads = (clause[max(0, found.start() - 80) : found.start()] for found in pattern.finditer(clause))
    return any(not _DISARMED.search(lead) for lead in leads) and not _HARMLESS.search(clause)
