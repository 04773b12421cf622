"""Sending each hold to the user's phone when it opens."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

from surrogate.core.errors import SurrogateError
from surrogate.core.night.events import Event, Ruled, Warned
from surrogate.phone import outbox
from surrogate.store.home import Home, write_whole
from surrogate.store.journal import Journal

# How soon what waits is tried again, for a channel that was down or quiet hours that have ended.
RETRY_SECONDS = 60


@asynccontextmanager
async def holds_announced(home: Home, journal: Journal) -> AsyncIterator[None]:
    """Those that open at the very end are left in the outbox, and go with the night's summary."""
    opened = asyncio.Event()

    def heard(event: Event) -> None:
        if isinstance(event, Ruled) and event.ruling.tier == "hold":
            opened.set()

    async def announce() -> None:
        while True:
            opened.clear()
            await journal.sync()
            _put_new_holds(home, journal)
            if outbox.is_waiting(home):
                warn_once(journal, await asyncio.to_thread(outbox.send_waiting, home))
            with suppress(TimeoutError):
                await asyncio.wait_for(opened.wait(), RETRY_SECONDS)

    journal.listeners.append(heard)
    announcing = asyncio.create_task(announce())
    try:
        yield
        _put_new_holds(home, journal)
    finally:
        announcing.cancel()
        await asyncio.gather(announcing, return_exceptions=True)


def _put_new_holds(home: Home, journal: Journal) -> None:
    """Which were put is on disk, so that after a crash none is missed, and none is sent again."""
    night, path = journal.night, home.run_dir(journal.night.id) / "announced"
    # A mistake in the settings is reported with the night's summary.
    with suppress(SurrogateError, OSError):
        known = path.read_text().split() if path.exists() else []
        for group in night.hold_groups():
            if not any(hold.id in known for hold in group):
                outbox.put(home, {"night": night.id, "hold": group[0].id})
                known += [hold.id for hold in group]
                write_whole(path, "\n".join(known))


def warn_once(journal: Journal, failures: Iterable[str]) -> None:
    for failure in failures:
        if failure not in journal.night.warnings:
            journal.write(Warned(text=failure))
