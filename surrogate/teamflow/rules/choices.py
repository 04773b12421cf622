"""What the options and answers at team-flow's points say, in English and Chinese.

Words count as known only when a small vocabulary accounts for all of them. So "Approve the contract"
approves, and "Approve, but skip the tests" is unknown, which holds.
"""

import re
from functools import cache

from surrogate.core.language.options import option_named, plain, says_no, says_yes
from surrogate.core.language.sentences import asking, without_either_way
from surrogate.core.question import Answer, Question, spoken
from surrogate.core.text import folded, letters

# G4's and G5's first option.
PUSHING = re.compile(r"commit ?(?:and|then|[+&]|并) ?push|提交(?:并且?|[+&和后、])?推送", re.IGNORECASE)
_COMMIT_ONLY = re.compile(
    r"commit only|(?:only|just) commit|commit\W+(?:but )?(?:no|without|do not|don.?t) push|commit locally"
    r"|local commit|[仅只](?:本地)? ?(?:提交|commit)|(?:提交|commit)\W*但?暂?不 ?(?:推送|push)"
)
_LABEL = re.compile(r"\(?[a-d1-4](?:[.):、] ?| (?=[^a-z]|commit))")
_MODE = re.compile(r"(?:use |使用|选择?)? ?(batch[ _-]?inline|inline|sdd) ?(?:mode|模式)?(?:$| ?[(:—–]| - )")


# Vocabularies: words separated by spaces, with `_` for a space within a phrase.
_APPROVAL = "approve approved confirm confirmed accept lgtm inherit pass 批准 确认 同意 通过 沿用 继承 接受"
_RUN = "run execute 执行 运行 跑"
_YES = "y yes ok okay agree proceed continue go_ahead looks_good correct 是的 是 好的 好 可以 确定 继续 无误"
_FILLER = (
    "the it them all and as is written stands to with now next step "
    "全部 并 且 该 此 本 按 的 原样 进入 下一步"
)
_ASKING = "shall should may can do i we you please this 请 是否 吗 我 你 能否 要"
# What an approval at each point may name. At another point the same words would approve something more.
_OBJECTS = {
    "DP-0": "dp-0 change brief start design 变更 简报 内容 开始 设计",
    "DP-1": "dp-1 requirements scope 需求 范围",
    "DP-A": "dp-a architecture design 架构 设计 方案",
    "DP-2": "dp-2 planning artifacts review 规划 制品 工件 审查",
    "DP-3": "dp-3 execution contract start begin implementation 执行 契约 开始 实施 实现 阶段",
    "DP-7": "dp-7 archive 归档",
    "Step 5b E2E": "step_5b e2e end-to-end test tests cases 现在 立即 端到端 测试 用例 验证",
}
_SYNC_WORDS = (
    "commit only just local locally no without do_not don't push pushing but the planning artifacts "
    "仅 只 本地 提交 但 暂不 不 推送 规划制品"
)
# The words in which a grant restates a point's own conditions.
_GLUE = (
    "answer if when once only as per by of in the a an is are has it above stated named mandate "
    "条件代答 代答 仅当 仅 时 后 须有 必须 须 需 有 已 的 按 在 且 了 上面 上述 写明 声明 授权书 直接 自动"
)
_REVIEWED_IN_SCOPE = (
    "inside within stays scope requirements independent review passed all four conditions_hold "
    "conditions_met test_matrix ready contract 限于 仅限 需求 范围 内 未超出 不超出 独立 评审 通过 结论 "
    "四个 四项 四条 四 条件 全部 均 都 同时 成立 满足 测试矩阵 就绪 契约"
)
_STOCK = {
    "DP-0": "inherit from change brief 沿用 继承 变更 简报 内容",
    **dict.fromkeys(("DP-1", "DP-2", "DP-3"), _REVIEWED_IN_SCOPE),
    "DP-4": "use execution mode 执行模式 模式 选择 选 指定",
    "G4": "follow follows with dp-3 same result commit no_push do_not_push never_push "
    "与 同进退 跟随 随 同 一致 结果 通过 批准 只提交 仅提交 不推送",
    "Step 5b E2E": "test_output objective result results 以 测试输出 测试结果 为准 结果 客观 可判定",
}
_SENDS_BACK = ("revise", "rework", "redo", "request changes", "退回", "驳回", "拒绝", "修改", "调整")
# A bare yes to a question with one of these may mean the opposite of approval.
_CONTRARY = re.compile(
    r"\b(?:reject|skip|revis|rework|redo|abandon|cancel|object|concern|postpone|instead|not\b|any\b|or\b)"
    r"|n['’]t|跳过|退回|驳回|拒绝|修改|调整|异议|放弃|取消|补充|还是|不",
    re.ASCII,
)


@cache
def _pattern(vocabulary: str) -> re.Pattern[str]:
    words = [re.escape(word.replace("_", " ")) for word in sorted(vocabulary.split(), key=len, reverse=True)]
    return re.compile("|".join(rf"(?<![a-z]){w}(?![a-z])" if w.isascii() else w for w in words))


def _only(words: str, *vocabularies: str) -> bool:
    return not letters(_pattern(" ".join(vocabularies)).sub(" ", words))


def _words(option: str) -> str:
    words = plain(option)
    return words[label.end() :] if (label := _LABEL.match(words)) else words


def approves(option: str, question: Question) -> bool:
    """Whether it agrees to the point as it stands, and to nothing else."""
    words = _words(option)
    act = _RUN if question.point == "Step 5b E2E" else _APPROVAL
    if not _only(words, act, _YES, _FILLER, _OBJECTS.get(question.point or "", "")):
        return False
    asked = without_either_way(folded(" ".join(asking(question.text))))
    return bool(_pattern(act).search(words) or (_pattern(_YES).search(words) and not _CONTRARY.search(asked)))


def refuses(question: Question, answer: Answer) -> bool:
    """Whether the answer surely is no approval. The user's free words may be neither."""
    words = spoken(answer)
    if question.point == "DP-4" or approves(words, question) or says_yes(words):
        return False
    sent_back = _words(words).startswith(_SENDS_BACK)
    offered = option_named(words, question.options) and any(approves(o, question) for o in question.options)
    return bool(says_no(words) or sent_back or offered)


def commits_only(option: str) -> bool:
    words = _words(option)
    return offers_commit_only(words) and not PUSHING.search(words) and _only(words, _SYNC_WORDS)


def offers_commit_only(text: str) -> bool:
    return _COMMIT_ONLY.search(folded(text)) is not None


def mode_named(words: str) -> str | None:
    """`inline`, `batch-inline` or `sdd`. TDD is a way of testing, and no mode of `tf execution plan`."""
    found = _MODE.match(_words(words))
    return found and ("batch-inline" if found[1].startswith("batch") else found[1])


def is_bare(text: str, point: str) -> bool:
    """Whether a question says no more than "Approve?", so that its tag is all that it is about."""
    return _only(folded(text), _APPROVAL, _YES, _FILLER, _ASKING, point.lower(), _OBJECTS.get(point, ""))


def withholds(grant_words: str) -> bool:
    return plain(grant_words) in ("hold", "挂起")


def is_stock(grant_words: str, point: str) -> bool:
    """Whether a grant only says to answer, on the conditions that the catalog sets anyway."""
    words = folded(grant_words)
    return _only(words, _APPROVAL, _YES, _RUN) or _only(words, _GLUE, _STOCK[point])
