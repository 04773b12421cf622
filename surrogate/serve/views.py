"""The live page's views: what needs the user, the list of nights, one night, and one task."""

from itertools import accumulate
from urllib.parse import unquote

from surrogate.core.night.events import Revised
from surrogate.core.night.state import Night, Task
from surrogate.core.night.user_acts import refusal
from surrogate.morning.story import story
from surrogate.report import offers
from surrogate.report.diff_view import diff_files
from surrogate.report.document import describe
from surrogate.report.layout import MOST_SHOWN
from surrogate.report.page_words import PageWords
from surrogate.report.render import night_values, render_page
from surrogate.report.rulings import Record
from surrogate.serve.nights import Nights, Overview

ENTRIES_SHOWN, ACTIVITY_BYTES = 150, 300_000
# A diff opens with this many lines. Each file beyond them loads when it is opened.
LINES_AT_FIRST, LONGEST_OPEN_FILE = 1_500, 400
_SCRIPT_PHRASES = ("offline", "expired", "unsent", "hours", "minutes", "seconds")


def view(nights: Nights, route: str, say: PageWords) -> str:
    """An unknown route gives the first screen."""
    with nights.lock:
        # Taken first, so that a change during the rendering is not missed.
        version, overviews = nights.version(), nights.overviews()
        readable = {overview.night: overview for overview in overviews if overview.readable}
        name, values = "home", _home(overviews)
        match [unquote(part) for part in route.strip("/").split("/")]:
            case ["nights"]:
                name = "nights"
            case ["night", night_id, *rest] if night_id in readable:
                name, values = _of_night(nights, readable[night_id], rest, say)
        frame = {
            "route": "/" if name == "home" else route,
            "version": version,
            "overviews": overviews,
            "troubles": list(nights.troubles.values()),
            "waiting": sum(len(overview.holds) + overview.to_review for overview in overviews),
            "script_words": {key: say.phrases[key][say.lang == "zh"] for key in _SCRIPT_PHRASES},
        }
        return render_page(f"page.{name}.html.j2", say, values | frame)


def _home(overviews: list[Overview]) -> Record:
    def every(name: str) -> list[tuple[Overview, Record]]:
        return [(overview, record) for overview in overviews for record in getattr(overview, name)]

    return {
        **{name: every(name) for name in ("holds", "inferences", "combinations", "ready", "short")},
        "unasked": [pair for pair in every("unasked") if pair[1]["status"] == "to_review"],
        "running": [pair for pair in every("running") if pair[0].state == "running"],
        "to_review": sum(overview.to_review for overview in overviews),
    }


def _of_night(nights: Nights, overview: Overview, rest: list[str], say: PageWords) -> tuple[str, Record]:
    night, broken = nights.night(overview.night)
    task = night.tasks.get(rest[1]) if rest[:1] == ["task"] and rest[1:] else None
    shared = {"night": night.id, "state": overview.state, "broken": broken}
    if task is None:
        report = describe(night, MOST_SHOWN)
        return "night", night_values(report, say) | shared | {"doing": overview.doing}
    return "task", _task(nights, night, task) | shared | {"doing": overview.doing.get(task.id)}


def _task(nights: Nights, night: Night, task: Task) -> Record:
    report, entries = describe(night), story(nights.home, night, task, ACTIVITY_BYTES)

    def its(key: str) -> list[Record]:
        return [record for record in report[key] if record["task"] == task.id]

    return {
        "task": next(record for record in report["tasks"] if record["id"] == task.id),
        "spec": task.spec,
        "holds": [h for h in report["holds"] if task.id in (h["task"], *(m["task"] for m in h["merged"]))],
        "rulings": its("decisions"),
        "unasked": its("unasked"),
        "blocked": its("blocked"),
        "dependants": [other.id for other in night.dependants(task.id)],
        "can_revise": can_revise(night, task),
        "story": entries[-ENTRIES_SHOWN:],
        "story_is_cut": len(entries) > ENTRIES_SHOWN,
        "show_command": offers.on_task("show", night, task),
    }


def can_revise(night: Night, task: Task) -> bool:
    return refusal(night, Revised(task=task.id, text="anything")) is None


def diff(patch: str, route: str, number: int | None, commentable: bool, say: PageWords) -> str:
    """All the files, or with `number` the lines of that one."""
    files = diff_files(patch)
    short = [index for index, file in enumerate(files) if len(file.rows) <= LONGEST_OPEN_FILE]
    totals = accumulate(len(files[index].rows) for index in short)
    values = {
        "files": files,
        "only": files[number] if number is not None and 0 <= number < len(files) else None,
        "inline": {index for index, total in zip(short, totals, strict=True) if total <= LINES_AT_FIRST},
        "route": route,
        "commentable": commentable,
        "is_cut": patch.endswith("…"),
    }
    return render_page("page.diff.html.j2", say, values)
