"""Everything that a report says in its own voice, in English and Chinese."""

from typing import Literal

Lang = Literal["en", "zh"]

# `one|many` is chosen by the value `n`.
PHRASES: dict[str, tuple[str, str]] = {
    "title": ("Morning report {night}", "替身早报 {night}"),
    "section.health": ("1. Health of the night", "① 夜间健康度"),
    "section.tasks": ("2. Progress of each task", "② 各 change 进度"),
    "section.decisions": ("3. Decisions made for you", "③ 我替你做的决策"),
    "section.holds": ("4. Waiting for you", "④ 等你决定的（HOLD）"),
    "section.failures": ("5. Tried and failed", "⑤ 试过但失败的"),
    "section.cost": ("6. Cost", "⑥ 成本"),
    "colon": (": ", "："),
    "comma": (", ", "，"),
    "none": ("None.", "无。"),
    "unknown": ("unknown", "未知"),
    "more": ("… and {n} more, all in the JSON report.", "……另有 {n} 项，完整内容见 JSON 报告。"),
    # What needs the user.
    "lead.holds": ("{n} question waits for you|{n} questions wait for you", "{n} 个问题等你决定"),
    "lead.review": ("{n} inference to review|{n} inferences to review", "{n} 项推断待复核"),
    "lead.unasked": (
        "{n} decision was made without asking|{n} decisions were made without asking",
        "{n} 项决定未经询问，待复核",
    ),
    "lead.ready": ("{n} task is ready to take|{n} tasks are ready to take", "{n} 个任务可以收下"),
    "lead.findings": (
        "{n} task has findings to read|{n} tasks have findings to read",
        "{n} 个任务有调查结果",
    ),
    "lead.together": (
        "{n} tasks of {project} can be taken together, onto {base}",
        "{project} 的 {n} 个任务可以一起收到 {base} 上",
    ),
    "lead.misfits": (
        "{n} task does not fit with the rest|{n} tasks do not fit with the rest",
        "{n} 个任务无法合并",
    ),
    "lead.closing": (
        "{n} worker ended with a question|{n} workers ended with a question",
        "{n} 个工作者在结尾提了问题",
    ),
    "lead.litter": (
        "{n} file was left out of the commits|{n} files were left out of the commits",
        "{n} 个文件未提交",
    ),
    "other_nights": ("Other nights that need you", "其他需要你处理的夜晚"),
    "lead.other_night": ("Night {night} needs you too", "{night} 那一夜也需要你处理"),
    "lead.short": ("{n} task fell short|{n} tasks fell short", "{n} 个任务未达成"),
    "lead.skips": ("{n} task has skipped tests|{n} tasks have skipped tests", "{n} 个任务有测试被跳过"),
    "lead.stale": ("{n} task is stale|{n} tasks are stale", "{n} 个任务已过期"),
    "lead.blocked": ("{n} action was blocked|{n} actions were blocked", "{n} 个操作被拦截"),
    "lead.warnings": ("{n} warning|{n} warnings", "{n} 条告警"),
    "lead.unfinished": ("The night is still running, or it died", "今夜仍在运行，或已意外中止"),
    "lead.resume": ("Some work can go on", "还有工作可以继续"),
    "lead.nothing": ("Nothing needs you", "没有需要你处理的事"),
    "lead.tally": ("{done} of {n} task done|{done} of {n} tasks done", "{n} 个任务，完成 {done} 个"),
    "summary.title": ("Night {night}: {tally}", "{night} 夜：{tally}"),
    "summary.run": ("Run: {command}", "运行：{command}"),
    "summary.cost": ("Cost: {money}. Time: {time}.", "成本：{money}。时长：{time}。"),
    # Health.
    "health.rested": ("The night came to rest", "今夜已正常收尾"),
    "health.stopped": ("You stopped the night", "你停止了今夜的工作"),
    "health.unfinished": (
        "The log has no ending: the night is still running, or its coordinator died",
        "日志没有结尾：今夜仍在运行，或协调进程已意外中止",
    ),
    "health.imported": ("Read from a team-flow log", "读取自 team-flow 日志"),
    "health.span": ("{start} to {end}", "{start} 至 {end}"),
    "health.heartbeats": ("Heartbeats", "心跳时间戳范围"),
    "health.unconfined": ("The sandbox was off.", "沙箱未开启。"),
    "health.calm": ("No warnings.", "无告警。"),
    "warning": ("Warning", "告警"),
    "trend": ("Night by night", "逐夜趋势"),
    "trend.night": ("Night", "日期"),
    "trend.decisions": ("Decided for you", "代答"),
    "trend.holds": ("Holds", "挂起"),
    "trend.overturns": ("Overturned", "推翻"),
    "trend.waiting": ("Longest waiting", "等待最久的问题类型"),
    # Tasks.
    "state.waiting": ("waiting", "等待中"),
    "state.running": ("running", "进行中"),
    "state.held": ("held", "挂起"),
    "state.paused": ("paused", "已暂停"),
    "state.done": ("done", "完成"),
    "state.unverified": ("unverified", "未验证"),
    "state.failed": ("failed", "失败"),
    "state.skipped": ("skipped", "已跳过"),
    "state.stopped": ("stopped", "已停止"),
    "state.dropped": ("dropped", "已放弃"),
    "state.ready": ("ready to take", "可以收下"),
    "state.stale": ("stale", "已过期"),
    "state.retried": ("tried again", "已重试"),
    "state.unknown": ("state unknown", "状态未知"),
    "why": ("Why", "理由"),
    "not_before": ("Goes on after", "恢复时间"),
    "depends_on": ("Builds on", "依赖"),
    "worker_says": ("The worker says", "工作者自述"),
    "branch": ("Branch", "分支"),
    "tree": ("Tree", "隔离位置"),
    "position": ("Stopped at", "停止位置"),
    "steps": ("Steps", "推进步数"),
    "diff": ("Diff", "diff 摘要"),
    "diff.size": (
        "{n} file, +{added} -{removed}|{n} files, +{added} -{removed}",
        "{n} 个文件 +{added} -{removed}",
    ),
    "diff.more": ("… and {n} more file|… and {n} more files", "……另有 {n} 个文件"),
    "diff.whole": ("The whole diff", "完整 diff"),
    "diff.cut": ("The diff is cut short here. For the rest:", "diff 在此截断。查看其余部分："),
    "left_out": ("Left out of the commits, and still in the tree", "未提交，仍留在工作树中"),
    "closing_question": ("The worker asks", "工作者在问"),
    "resume": ("Send it on", "继续"),
    "together": ("Together in {project}, on {base}", "{project} 在 {base} 上的组合"),
    "together.fitted": ("Fitted by their workers", "已由工作者适配"),
    "together.left_out": ("Does not fit", "无法合并"),
    "check.passed": ("Check passed", "检查通过"),
    "check.failed": ("Check failed", "检查失败"),
    "check.flaky": ("flaky", "不稳定"),
    "check.base": ("on the base", "基线"),
    "check.failed_on_base": ("fails on the base too", "在基线上同样失败"),
    "check.new_failures": ("New failures", "新增失败"),
    "review.passed": ("Review passed", "评审通过"),
    "review.failed": ("Review failed", "评审未通过"),
    "output": ("Output", "输出"),
    "assumed": ("Assumed", "假设"),
    "revised": ("You said", "你的要求"),
    "stale": (
        "Stale: a task that it builds on has changed. Revise it to start again from the new work.",
        "已过期：它依赖的任务有了变化。用 revise 可在新成果上重做。",
    ),
    "set_aside": ("Work set aside", "搁置的工作"),
    "explored": ("Explored along the leaning", "沿倾向试做"),
    "taken": ("Taken onto", "已收入分支"),
    "take": ("Take it", "收下"),
    "revise": ("Send it back", "退回修改"),
    "timeline": ("Timeline", "时间线"),
    # Rulings.
    "status.granted": ("granted", "已授权"),
    "status.to_review": ("inferred, to review", "推断，待复核"),
    "status.trusted": ("inferred", "推断"),
    "status.confirmed": ("inferred, confirmed", "已确认"),
    "status.overturned": ("overturned", "已推翻"),
    "status.void": ("void", "已作废"),
    "confidence.high": ("high confidence", "置信：高"),
    "confidence.medium": ("medium confidence", "置信：中"),
    "confidence.low": ("low confidence", "置信：低"),
    "answer": ("Answer", "选择"),
    "your_answer": ("Your answer", "你的裁决"),
    "basis": ("Basis", "依据"),
    "basis.none": ("none", "无"),
    "conditions": ("Conditions met", "命中条件"),
    "overturn": ("Overturn", "推翻"),
    "trusted": (
        "{n} inference from an entry that you have confirmed three times is folded away."
        "|{n} inferences from entries that you have confirmed three times are folded away.",
        "{n} 项推断来自你已确认三次的偏好，已折叠。",
    ),
    # What the review found.
    "criteria": ("Criteria", "验收标准"),
    "met.true": ("met", "已满足"),
    "met.false": ("not met", "未满足"),
    "met.none": ("no evidence", "没有证据"),
    "found.to_review": ("decided without asking", "未经询问的决定"),
    "found.sent_back": ("against what you said, sent back", "与你的意见相悖，已退回"),
    "found.confirmed": ("decided without asking, confirmed", "未经询问，已确认"),
    "found.changed": ("decided without asking, changed by you", "未经询问，你已更改"),
    "found.chosen": ("The work chose", "实际做法"),
    "found.others": ("Or", "其他选择"),
    "found.change": ("Change it", "更改"),
    "found.follows": (
        "{n} decision that follows what you said is folded away.|"
        "{n} decisions that follow what you said are folded away.",
        "{n} 项决定与你的意见一致，已折叠。",
    ),
    "unused_grant": ("A grant that nothing used", "未用到的授权"),
    # Holds.
    "kind.question": ("question", "问题"),
    "kind.diff": ("diff", "改动"),
    "kind.check": ("check", "检查"),
    "kind.conflict": ("conflict", "冲突"),
    "kind.decision": ("decision", "自行决定"),
    "asked": ("As asked", "原话"),
    "leaning": ("Leaning", "替身倾向"),
    "leaning.none": ("none", "无"),
    "held_because": ("Held because", "挂起原因"),
    "message": ("Message", "消息"),
    "also_asked": ("Also asked by", "同样在问"),
    "waits": ("{n} task waits on it|{n} tasks wait on it", "{n} 个任务在等它"),
    "red_line": ("red line", "红线"),
    "by_hand": (
        "The surrogate never crosses a red line ({line}). To do it yourself, start with:",
        "替身不会越过红线（{line}）。你可以自己来，先执行：",
    ),
    "answer.leaning": ("Take the leaning", "采纳倾向"),
    "answer.open": ("Answer it", "恢复命令"),
    "answered": ("Answered by you", "你已回答"),
    # Failures and cost.
    "blocked": ("Blocked", "已拦截"),
    "blocked.advice": (
        "These are the workers' own commands, and none ran. Do not paste one: "
        "it was meant for the task's tree, and would act on your own checkout.",
        "以下是工作者的原始命令，均未执行。请勿直接粘贴：它们针对的是任务的工作树，在你的项目里会作用于你自己的分支。",
    ),
    "times": ("{n} times", "{n} 次"),
    "money": ("Money", "金额"),
    "tokens": ("Tokens", "Token"),
    "time": ("Time", "时长"),
    "stated": ("Total", "累计"),
    "budget": ("budget", "预算"),
    "at_least": ("at least {usd}", "至少 {usd}"),
    "partial": ("Some agents name no price, so the true cost is higher.", "部分代理不报价格，实际成本更高。"),
    "subscription": (
        "{agent} ran on your subscription: its figure is what the work would cost if metered.",
        "{agent} 使用你的订阅：金额是按量计费时的估算。",
    ),
    "quota": ("{agent} has used {share:g}% of its quota.", "{agent} 已用配额的 {share:g}%。"),
    "hours": ("{hours} h {minutes} min", "{hours}小时{minutes}分"),
    "minutes": ("{minutes} min", "{minutes}分"),
    "seconds": ("{seconds} s", "{seconds}秒"),
}


class Words:
    phrases = PHRASES

    def __init__(self, lang: Lang) -> None:
        self.lang = lang

    def __call__(self, key: str, **values: object) -> str:
        forms = self.phrases[key][self.lang == "zh"].split("|")
        return forms[0 if values.get("n") == 1 else -1].format(**values)

    def duration(self, seconds: float | None) -> str:
        if seconds is None:
            return self("unknown")
        hours, minutes = divmod(round(seconds) // 60, 60)
        unit = "hours" if hours else "minutes" if minutes else "seconds"
        return self(unit, hours=hours, minutes=minutes, seconds=round(seconds))

    def money(self, usd: float | None, partial: bool = False) -> str:
        if usd is None:
            return self("unknown")
        amount = f"${usd:.4f}" if 0 < usd < 0.01 else f"${usd:,.2f}"
        return self("at_least", usd=amount) if partial else amount

    def count(self, number: int | None) -> str:
        return self("unknown") if number is None else f"{number:,}"
