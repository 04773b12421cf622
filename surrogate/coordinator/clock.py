"""An event loop whose time stands still while the machine sleeps or the process is suspended.

Every time limit of a night is a timer of this loop, so such a gap counts against none of them.
"""

import asyncio
import time
from collections.abc import Coroutine
from typing import TypeVar

T = TypeVar("T")

# The loop reads its clock at every beat. A much longer silence means that it did not run.
_BEAT, _SILENCE = 0.5, 2.5


class AwakeLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._read_at, self._skipped = time.monotonic(), 0.0
        super().__init__()
        self._beat()

    def time(self) -> float:
        before, self._read_at = self._read_at, time.monotonic()
        if self._read_at - before > _SILENCE:
            self._skipped += self._read_at - before - _BEAT
        return self._read_at - self._skipped

    def _beat(self) -> None:
        self.call_later(_BEAT, self._beat)


def run_awake(work: Coroutine[object, object, T]) -> T:
    with asyncio.Runner(loop_factory=AwakeLoop) as runner:
        return runner.run(work)
