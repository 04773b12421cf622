"""Showing a night as it goes: a live view on a terminal, and a plain line for each event elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from surrogate.cli.common import say
from surrogate.coordinator.control import is_running
from surrogate.core.night.events import Event
from surrogate.core.night.state import Night
from surrogate.morning.story import doing, running_now
from surrogate.report.rulings import Record
from surrogate.report.status import DIED, doing_line, event_line, status_text
from surrogate.store.home import Home
from surrogate.store.journal import now
from surrogate.store.log import POLL_SECONDS, Follower

# Longer than a coordinator takes to come to rest, or to be started again after a crash.
GONE_AFTER_SECONDS = 10
ACTIVITY_EVERY_SECONDS = 1

# Takes the night, its new events, and whether a coordinator is at work.
Show = Callable[[Night, Sequence[Event], bool], None]


@contextmanager
def showing(home: Home) -> Iterator[Show]:
    if not sys.stdout.isatty():
        yield _tell
        return
    from rich.console import Console, Group
    from rich.live import Live

    from surrogate.report.live import night_view

    console, view = Console(), Group()

    def draw(night: Night, events: Sequence[Event], running: bool) -> None:
        nonlocal view
        view = night_view(night, running, console.height, partial(_at_work, home, night.id))

    # Its own thread draws, so a terminal that is slow or paused never holds up the night.
    live = Live(console=console, get_renderable=lambda: view, redirect_stdout=False, redirect_stderr=False)
    live.start()
    try:
        yield draw
    finally:
        with suppress(OSError):
            live.stop()


def watch(home: Home, night_id: str) -> None:
    """Until the night is at rest, its coordinator is gone, or Ctrl-C."""
    follower, last_seen = Follower(home.log(night_id)), time.monotonic()
    night, running = follower.catch_up(), is_running(home, night_id)
    told, told_at = running_now(home, night), last_seen
    if not sys.stdout.isatty():
        say(status_now(home, night, running))
    with suppress(KeyboardInterrupt), showing(home) as show:
        show(night, (), running)
        while running:
            time.sleep(POLL_SECONDS)
            if is_running(home, night_id):
                last_seen = time.monotonic()
            events = list(follower.news())
            running = night.awake and time.monotonic() < last_seen + GONE_AFTER_SECONDS
            show(night, events, running)
            if not sys.stdout.isatty() and time.monotonic() > told_at + ACTIVITY_EVERY_SECONDS:
                told, told_at = _tell_activity(home, night, told), time.monotonic()
    if night.awake and not running:
        say(DIED)


def status_now(home: Home, night: Night, running: bool) -> str:
    doing_now = running_now(home, night) if running else {}
    return status_text(night, running, {name: doing_line(found, now()) for name, found in doing_now.items()})


def _at_work(home: Home, night_id: str, task_id: str) -> str:
    found = doing(home, night_id, task_id)
    return doing_line(found, now()) if found else ""


def _tell_activity(home: Home, night: Night, told: dict[str, Record]) -> dict[str, Record]:
    latest = running_now(home, night)
    for name, found in latest.items():
        if found != told.get(name):
            say(f"{now():%H:%M:%S} {name} {doing_line(found, now())}")
    return latest


def _tell(night: Night, events: Sequence[Event], running: bool) -> None:
    for line in filter(None, map(event_line, events)):
        say(line)


def name_other_running_nights(home: Home, night_id: str) -> None:
    """An answer sends an earlier night on, and it spends unseen behind the latest."""
    for other in home.nights():
        if other != night_id and is_running(home, other):
            say(f"Night {other} is still running. To end it: surrogate stop --night {other}")
