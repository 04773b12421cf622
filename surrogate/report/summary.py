"""What needs the user, in a few lines: the head of a report, and the whole of a notification."""

from dataclasses import dataclass

from surrogate.core.night import Night
from surrogate.core.text import head, one_line
from surrogate.report.document import describe
from surrogate.report.rulings import Record
from surrogate.report.words import Words

NAMES_SHOWN = 3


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
    review = "surrogate review" if ours else None
    to_review = [ruling for ruling in report["decisions"] if ruling["status"] == "to_review"]
    ready = [task for task in tasks if task["take_command"] and task["state"] == "done" and not task["stale"]]
    short = [
        f"{f['task']} ({say('state.' + f['state'])})" for f in report["failures"] if f["state"] != "retried"
    ]
    stale = [task["id"] for task in tasks if task["stale"]]
    counted = [
        (
            "holds",
            "lead.holds",
            holds,
            [f"{h['task']}: {h['summary'] or h['question']}" for h in holds],
            review,
        ),
        ("decisions", "lead.review", to_review, [], None if holds else review),
        ("failures", "lead.short", short, short, None),
        ("tasks", "lead.stale", stale, stale, None),
        ("tasks", "lead.ready", ready, [task["id"] for task in ready], None),
        ("failures", "lead.blocked", report["blocked"], [], None),
        ("health", "lead.warnings", health["warnings"], health["warnings"][:1], None),
    ]
    found = [
        Need(section, say(key, n=len(things)), _few(details), command)
        for section, key, things, details, command in counted
        if things
    ]
    if health["state"] == "unfinished":
        found.insert(0, Need("health", say("lead.unfinished"), command="surrogate status"))
    elif health["resume_command"]:
        found.append(Need("health", say("lead.resume"), command=health["resume_command"]))
    return found or [Need("tasks", say("lead.nothing"))]


def _few(details: list[str]) -> tuple[str, ...]:
    shown = tuple(head(one_line(detail[:1000]), 110) for detail in details[:NAMES_SHOWN])
    return (*shown, "…") if len(details) > NAMES_SHOWN else shown


def tally(report: Record, say: Words) -> str:
    done = sum(task["state"] == "done" for task in report["tasks"])
    return say("lead.tally", done=done, n=len(report["tasks"]))


def summary(night: Night) -> tuple[str, str]:
    """A title and a few plain lines, for a notification or the end of `run`."""
    report, say = describe(night), Words("en")
    lines = [
        need.text
        + (f": {'; '.join(need.details)}" if need.details else ".")
        + (f"  Run: {need.command}" if need.command else "")
        for need in needs(report, say)
    ]
    cost = report["cost"]
    lines.append(f"Cost: {say.money(cost['usd'], cost['partial'])}. Time: {say.duration(cost['seconds'])}.")
    return f"Night {night.id}: {tally(report, say)}", "\n".join(lines)
