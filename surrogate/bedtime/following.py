"""A night that keeps up with its log, reading each line once."""

from collections.abc import Iterator

from surrogate.core.events import Event
from surrogate.core.fold import apply, fold
from surrogate.store import log
from surrogate.store.home import Home

POLL_SECONDS = 0.2


class Follower:
    def __init__(self, home: Home, night_id: str) -> None:
        self._path, self._offset, self._lines = home.log(night_id), 0, 0
        try:
            self.night = fold(self._unread())
        except (ValueError, LookupError) as error:
            raise self._misfit(error) from None

    def news(self) -> list[Event]:
        """The events since the last look, which `night` now includes."""
        events = []
        try:
            for event in self._unread():
                apply(self.night, event)
                events.append(event)
        except (ValueError, LookupError) as error:
            raise self._misfit(error) from None
        return events

    def _unread(self) -> Iterator[Event]:
        with self._path.open("rb") as file:
            file.seek(self._offset)
            while (line := file.readline()).endswith(b"\n"):
                self._offset, self._lines = self._offset + len(line), self._lines + 1
                if log.counts(line):
                    yield log.parse(self._path, self._lines, line)

    def _misfit(self, error: Exception) -> log.DamagedLog:
        return log.DamagedLog(self._path, self._lines, f"this event does not fit the ones before it: {error}")
