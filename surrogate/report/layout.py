"""What the Markdown and the page show of a report, and in what order."""

from collections import Counter
from datetime import datetime
from functools import partial
from itertools import pairwise

from surrogate.report.rulings import Record
from surrogate.report.summary import needs, tally
from surrogate.report.words import Words

# No list is shown past this length. The JSON is whole.
MOST_SHOWN = 200
MOST_SPANS = 400


def layout(report: Record, say: Words) -> Record:
    decisions = report["decisions"]
    trusted = report["decision_counts"].get("trusted", 0)
    times = Counter((b["task"], b["line"], b["command"], b["reason"]) for b in report["blocked"])
    return {
        **report,
        "say": say,
        "most": MOST_SHOWN,
        "tally": None if report["health"]["state"] == "imported" else tally(report, say),
        "needs": needs(report, say),
        "listed": _listed(report),
        "trusted": [ruling for ruling in decisions if ruling["status"] == "trusted"],
        "listed_count": sum(report["decision_counts"].values()) - trusted,
        "trusted_count": trusted,
        "blocked": [(*action, count) for action, count in times.items()],
        "by_hand": {(b["task"], b["line"]): b.get("user_command") for b in report["blocked"]},
        "cost_remarks": _cost_remarks(report["cost"], say),
        "check_remarks": partial(check_remarks, say=say),
    }


def _listed(report: Record) -> list[Record]:
    shown = (ruling for ruling in report["decisions"] if ruling["status"] != "trusted")
    return sorted(shown, key=lambda ruling: ruling["status"] != "to_review")


def _cost_remarks(cost: Record, say: Words) -> list[str]:
    subscribed = [agent for agent, billing in cost["billing"].items() if billing == "subscription"]
    return [
        *([say("partial")] if cost["partial"] else []),
        *(say("subscription", agent=agent) for agent in subscribed if cost["usd"] is not None),
        *(say("quota", agent=agent, share=share) for agent, share in cost["quota"].items()),
    ]


def check_remarks(check: Record, say: Words) -> list[str]:
    remarks = [
        check["counts"],
        check["counts_on_base"] and say("check.base") + say("colon") + check["counts_on_base"],
        check["flaky"] and say("check.flaky"),
        not check["passed"] and check["passed_on_base"] is False and say("check.failed_on_base"),
    ]
    return [remark for remark in remarks if remark]


def lanes(report: Record) -> list[Record]:
    """Each task's states and rulings, placed in per cent along the night."""
    start, end = (datetime.fromisoformat(report["health"][key]) for key in ("started", "last_event"))
    length = (end - start).total_seconds() or 1

    def place(at: str) -> float:
        return round(min(100, max(0, (datetime.fromisoformat(at) - start).total_seconds() / length * 100)), 2)

    marks: dict[str, list[Record]] = {}
    for ruling in [*report["holds"][:MOST_SHOWN], *_listed(report)[:MOST_SHOWN]]:
        mark = {"left": place(ruling["at"]), "tier": ruling.get("tier", "hold"), "ruling": ruling}
        marks.setdefault(ruling["task"], []).append(mark)

    def lane(task: Record) -> Record:
        moves = [(place(move["at"]), move) for move in task["timeline"][-MOST_SPANS:]]
        spans = [
            {"left": left, "width": round(right - left, 2), **move}
            for (left, move), (right, _) in pairwise([*moves, (100, None)])
            if move
        ]
        return {"task": task, "spans": spans, "marks": marks.get(task["id"], [])}

    return [lane(task) for task in report["tasks"][:MOST_SHOWN]]
