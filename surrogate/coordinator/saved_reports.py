"""The report's two saved files, kept up to date while the night runs and whenever the user acts on it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from surrogate.core.errors import SurrogateError
from surrogate.core.night.state import Night
from surrogate.report.document import describe
from surrogate.store.home import Home, write_whole
from surrogate.store.journal import Journal
from surrogate.store.log import chain_fault, read_night
from surrogate.store.settings import language

SHORTEST_PAUSE = 1
# Rendering holds the coordinator up, so it gets at most this share of the time.
SHARE_OF_TIME = 0.02


def write_reports(home: Home, night: Night) -> None:
    # Slow to import, and the first worker need not wait for it.
    from surrogate.report.render import other_nights_notice, render_document, rulings_shown, with_notice

    report, lang = describe(night, rulings_shown("html")), language(home)
    changed = _note_open_holds(home, night.id, len(report["holds"]))
    counts = {name: count for name in home.nights() if (count := _open_holds(home, name))}
    write_whole(home.report(night.id, "md"), render_document(report, "md", lang).decode())
    page = render_document(report, "html", lang, broken=chain_fault(home.log(night.id))).decode()
    write_whole(home.report(night.id, "html"), with_notice(page, other_nights_notice(night.id, counts, lang)))
    # The other nights' pages mention this one's holds. Only that part of them is written anew.
    for other in home.nights() if changed else ():
        with suppress(OSError):
            old = home.report(other, "html").read_text(encoding="utf-8")
            if (new := with_notice(old, other_nights_notice(other, counts, lang))) != old:
                write_whole(home.report(other, "html"), new)


def _note_open_holds(home: Home, night_id: str, count: int) -> bool:
    """Keeps the count, so that no page has to read every night's log. Says whether it has changed."""
    path = home.run_dir(night_id) / "open-holds"
    if changed := not path.exists() or path.read_text() != str(count):
        write_whole(path, str(count))
    return changed


def _open_holds(home: Home, night_id: str) -> int:
    with suppress(OSError, ValueError):
        return int((home.run_dir(night_id) / "open-holds").read_text())
    with suppress(OSError, SurrogateError):
        count = len(read_night(home, night_id).hold_groups())
        _note_open_holds(home, night_id, count)
        return count
    return 0


@asynccontextmanager
async def reports_kept_fresh(home: Home, journal: Journal) -> AsyncIterator[None]:
    changed = asyncio.Event()
    changed.set()
    journal.listeners.append(lambda _: changed.set())

    async def rewrite() -> None:
        pause: float = SHORTEST_PAUSE
        while True:
            await asyncio.sleep(pause)
            await changed.wait()
            changed.clear()
            began = time.thread_time()
            with suppress(OSError, SurrogateError):
                write_reports(home, journal.night)
            pause = max(SHORTEST_PAUSE, (time.thread_time() - began) / SHARE_OF_TIME)

    rewriting = asyncio.create_task(rewrite())
    try:
        yield
    finally:
        rewriting.cancel()
