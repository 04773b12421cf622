"""A night that keeps up with its log, reading each line once."""

from collections.abc import Iterator
from itertools import islice

from surrogate.core.night.events import Event
from surrogate.core.night.fold import apply, fold
from surrogate.store import log
from surrogate.store.home import Home

POLL_SECONDS = 0.2


class Follower:
    def __init__(self, home: Home, night_id: str) -> None:
        self._path, self._offset, self._lines = home.log(night_id), 0, 0
        try:
            self.night = fold(islice(self._unread(), 1))
        except ValueError as error:
            raise self._misfit(error) from None

    def news(self) -> Iterator[Event]:
        """The events since the last look, at first all but the opening one. `night` takes each in."""
        for event in self._unread():
            try:
                apply(self.night, event)
            except (ValueError, LookupError) as error:
                raise self._misfit(error) from None
            yield event

    def _unread(self) -> Iterator[Event]:
        with self._path.open("rb") as file:
            file.seek(self._offset)
            while (line := file.readline()).endswith(b"\n"):
                self._offset, self._lines = self._offset + len(line), self._lines + 1
                if log.counts(line):
                    yield log.parse(self._path, self._lines, line)

    def _misfit(self, error: Exception) -> log.DamagedLog:
        return log.DamagedLog(self._path, self._lines, f"this event does not fit the ones before it: {error}")
