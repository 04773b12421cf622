"""What needs the user, in a few lines: the head of a report, and the whole of a notification."""

from dataclasses import dataclass
from pathlib import PurePath

from surrogate.core.night.state import Night
from surrogate.core.text import head, one_line
from surrogate.report.document import describe
from surrogate.report.rulings import Record
from surrogate.report.words import Lang, Words

NAMES_SHOWN, COMBINED_NAMES_SHOWN = 3, 12


@dataclass(frozen=True)
class Need:
    """One line. `section` is where the report says more."""

    section: str
    text: str
    details: tuple[str, ...] = ()
    command: str | None = None


def needs(report: Record, say: Words) -> list[Need]:
    tasks, health, holds = report["tasks"], report["health"], report["holds"]
    ours = health["state"] != "imported"
    review = health["review_command"] if ours else None
    asked = [f"{hold['task']}: {hold['summary'] or hold['question']}" for hold in holds]
    ready = [t["id"] for t in tasks if t["take_command"] and t["state"] == "done" and not t["stale"]]
    together = [each for each in report["combinations"] if len(each["tasks"]) > 1]
    ready = [name for name in ready if not any(name in each["tasks"] for each in together)]
    misfits = [left["task"] for each in report["combinations"] for left in each["left_out"]]
    closing = [f"{t['id']}: {t['closing_question']}" for t in tasks if t["closing_question"]]
    litter = [f"{t['id']}: {each['path']}" for t in tasks if not t["taken"] for each in t["left_out"]]
    short = [
        f"{f['task']} ({say('state.' + f['state'])})" for f in report["failures"] if f["state"] != "retried"
    ]
    stale = [task["id"] for task in tasks if task["stale"]]
    found_out = [task["id"] for task in tasks if task.get("outputs") and not task["changes"]]
    checks = [(task["id"], check) for task in tasks for check in (task["verdict"] or {}).get("checks", ())]
    skips = {name: f"{name}: {check['skips']}" for name, check in checks if check.get("skips")}
    unasked = [
        f"{each['task']}: {each['question']} → {each['chosen']}"
        for each in report["unasked"]
        if each["status"] == "to_review"
    ]
    counted = [
        ("holds", "lead.holds", len(holds), asked, review),
        (
            "decisions",
            "lead.review",
            report["decision_counts"].get("to_review"),
            [],
            None if holds else review,
        ),
        ("unasked", "lead.unasked", len(unasked), unasked, None if holds else review),
        ("tasks", "lead.closing", len(closing), closing, None),
        ("tasks", "lead.misfits", len(misfits), misfits, None),
        ("failures", "lead.short", len(short), short, None),
        ("tasks", "lead.skips", len(skips), list(skips.values()), None),
        ("tasks", "lead.stale", len(stale), stale, None),
        ("tasks", "lead.ready", len(ready), ready, None),
        ("tasks", "lead.findings", len(found_out), found_out, None),
        ("tasks", "lead.litter", len(litter), litter, None),
        ("failures", "lead.blocked", len(report["blocked"]), [], None),
        ("health", "lead.warnings", len(health["warnings"]), health["warnings"], None),
    ]
    found = [
        Need(
            "tasks",
            say(
                "lead.together",
                n=len(each["tasks"]),
                project=PurePath(each["project"]).name,
                base=each["base"],
            ),
            _few(each["tasks"], COMBINED_NAMES_SHOWN),
            each["take_command"],
        )
        for each in together
    ]
    found += [
        Need(section, say(key, n=count), _few(details), command)
        for section, key, count, details, command in counted
        if count
    ]
    if health["state"] == "unfinished":
        found.insert(0, Need("health", say("lead.unfinished"), command=health["status_command"]))
    elif health["resume_command"]:
        found.append(Need("health", say("lead.resume"), command=health["resume_command"]))
    for other in report["other_nights"]:
        names = [f"{task} ({say('state.' + why)})" for task, why in other["needs_you"].items()]
        text = say("lead.other_night", night=other["night"])
        found.append(Need("health", text, _few(names, COMBINED_NAMES_SHOWN), other["report_command"]))
    return found or [Need("tasks", say("lead.nothing"))]


def _few(details: list[str], most: int = NAMES_SHOWN) -> tuple[str, ...]:
    shown = tuple(head(one_line(detail[:1000]), 110) for detail in details[:most])
    return (*shown, "…") if len(details) > most else shown


def tally(report: Record, say: Words) -> str:
    done = sum(task["state"] == "done" for task in report["tasks"])
    return say("lead.tally", done=done, n=len(report["tasks"]))


def summary(night: Night, lang: Lang = "en") -> tuple[str, str]:
    """A title and a few plain lines, for a notification or the end of `run`."""
    report, say = describe(night, most=0), Words(lang)
    lines = [
        need.text
        + (f": {'; '.join(need.details)}" if need.details else ".")
        + (f"  {say('summary.run', command=need.command)}" if need.command else "")
        for need in needs(report, say)
    ]
    cost = report["cost"]
    lines.append(
        say("summary.cost", money=say.money(cost["usd"], cost["partial"]), time=say.duration(cost["seconds"]))
    )
    return say("summary.title", night=night.id, tally=tally(report, say)), "\n".join(lines)
