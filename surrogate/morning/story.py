"""One task close up: what it is doing now, what its agent said and did, and its whole change."""

import sys
from collections.abc import Iterator
from datetime import datetime

import click

from surrogate.core.errors import SurrogateError
from surrogate.core.night.state import Night, Task
from surrogate.core.question import spoken
from surrogate.core.secrets import mask
from surrogate.core.text import head, one_line, printable
from surrogate.report.rulings import Record
from surrogate.store.activity import LARGEST_FILE, latest_activity, read_activity
from surrogate.store.home import Home
from surrogate.tasks.night_secrets import secrets_of_night
from surrogate.tasks.place import Places
from surrogate.workspace.launcher import Launcher

LARGEST_DIFF = 20_000_000
# With an index of its own, so that the worker's git is not disturbed.
_UNCOMMITTED = """\
export GIT_INDEX_FILE="$dir/surrogate-shown-$$"
trap 'rm -f "$GIT_INDEX_FILE"' EXIT
git read-tree HEAD; add_all; untrack_copied
git diff-index --cached --patch --find-renames --no-ext-diff --no-textconv "$1"
"""


def doing(home: Home, night_id: str, task_id: str) -> Record | None:
    """A running task's phase, when that began, and its latest line."""
    entry = latest_activity(home, night_id, task_id)
    if entry is None or not entry.phase:
        return None
    latest = "" if entry.kind == "phase" else entry.text.strip().rpartition("\n")[2]
    return {"phase": entry.phase, "phase_since": entry.since, "latest": head(one_line(latest), 300)}


def running_now(home: Home, night: Night) -> dict[str, Record]:
    running = (task.id for task in night.tasks.values() if task.state == "running")
    return {name: found for name in running if (found := doing(home, night.id, name))}


def story(home: Home, night: Night, task: Task, last_bytes: int = 3 * LARGEST_FILE) -> list[Record]:
    """The recorded activity, with what the log knows of the task set among it."""
    recorded = read_activity(home, night.id, task.id, last_bytes)
    entries = [(datetime.fromisoformat(entry.at), entry.kind, entry.text) for entry in recorded]
    entries += _from_log(night, task)
    entries.sort(key=lambda entry: entry[0])
    return [{"at": at.isoformat(), "kind": kind, "text": text} for at, kind, text in entries]


def _from_log(night: Night, task: Task) -> Iterator[tuple[datetime, str, str]]:
    yield from ((at, "state", state) for at, state in task.timeline[1:])
    yield from ((b.at, "blocked", f"{b.command}\n{b.reason}") for b in night.blocked if b.task == task.id)
    for decision in task.decisions:
        at, ruling = decision.ruled.at, decision.ruling
        yield at, "decided" if decision.unasked else "asked", decision.question.text
        if ruling.answer is not None:
            yield at, "answered", spoken(ruling.answer) + (f" ({ruling.basis})" if ruling.basis else "")
        if decision.user_answer is not None and decision.answered_at and not decision.overturned:
            yield decision.answered_at, "you", spoken(decision.user_answer)


async def whole_diff(home: Home, night: Night, task: Task, *, unsaved: bool = False) -> str:
    """From git and masked, or the log's shortened copy if git no longer has the commits.

    With `unsaved`, a running task's has what is not committed yet.
    """
    if task.start is None or task.branch is None:
        return task.patch
    try:
        async with Launcher() as launcher:
            places = Places.of_night(home, night, launcher)
            place = places[task.id]
            if unsaved and task.state == "running":
                patch = await place.tree.git.script("git diff", _UNCOMMITTED, task.start) + "\n"
            else:
                patch = await place.project.patch(task.start, task.commit or task.start, limit=LARGEST_DIFF)
    except (SurrogateError, OSError):
        return task.patch
    return mask(patch.lstrip("\n"), secrets_of_night(home, night.id, places.mandate))


def show_diff(patch: str) -> None:
    """Coloured and paged on a terminal. Elsewhere it is exact, so that `git apply` takes it."""
    if not sys.stdout.isatty():
        click.echo(patch, nl=False, color=True)
        return
    colours = {"+": "green", "-": "red", "@": "cyan"}
    lines = printable(patch).splitlines()
    click.echo_via_pager("\n".join(click.style(line, colours.get(line[:1])) for line in lines))
