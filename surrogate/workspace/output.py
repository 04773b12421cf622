"""What a finished process said, kept within a limit."""

import asyncio
import errno
import os
from collections.abc import Callable
from dataclasses import dataclass

_WRITE_ERRORS = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EIO)]


def tells_of_failed_write(text: str) -> bool:
    """As the system words it. After a write that was too large for the room left, a small one may succeed."""
    return any(words in text for words in _WRITE_ERRORS)


@dataclass(frozen=True, slots=True)
class CompletedRun:
    """`code` is None after a timeout."""

    code: int | None
    stdout: str
    stderr: str
    timed_out: bool = False
    truncated: bool = False
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        return self.code == 0


class Capture:
    """Reads a stream to its end, and keeps its first or last `limit` bytes."""

    def __init__(self, limit: int, *, tail: bool) -> None:
        self._limit, self._tail = limit, tail
        self._kept = bytearray()
        self.truncated = False

    async def drain(
        self, stream: asyncio.StreamReader | None, when_full: Callable[[], None] | None = None
    ) -> None:
        while stream and (chunk := await stream.read(1 << 16)):
            self._kept += chunk
            if (excess := len(self._kept) - self._limit) > 0:
                self.truncated = True
                del self._kept[slice(excess) if self._tail else slice(self._limit, None)]
                if when_full:
                    when_full()

    def text(self) -> str:
        return self._kept.decode("utf-8", "replace")
