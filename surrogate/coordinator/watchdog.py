"""Tells a worker that is stuck from one that is slow. Silence alone only makes it look at the processes."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from surrogate.core.text import head, one_line
from surrogate.tasks.place import TaskPlace
from surrogate.workspace.launcher import Activity
from surrogate.workspace.project import GitError

LOOKS_PER_SILENCE = 4
# An idle agent's own timers use a little processor and I/O.
IDLE_SHARE_OF_A_CORE = 0.03
IDLE_BYTES_A_SECOND = 2_000
REPEATS = 10
# Tools whose job is to be called again and again.
_POLLING = frozenset({"BashOutput", "TaskOutput", "write_stdin", "wait", "wait_agent"})


class Watchdog:
    def __init__(self, place: TaskPlace) -> None:
        self._place = place
        self._silence = place.mandate.limits.silence
        self._time = asyncio.get_running_loop().time
        self._heard_at = self._time()
        self._excuses = 0
        self._calls: Counter[int] = Counter()
        self._tree_at_repeat: dict[int, str] = {}
        self._alarm: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    def alive(self) -> None:
        self._heard_at = self._time()

    @contextmanager
    def excused(self) -> Iterator[None]:
        """While the worker waits for us."""
        self._excuses += 1
        try:
            yield
        finally:
            self._excuses -= 1
            self.alive()

    def raise_alarm(self, reason: str) -> None:
        if not self._alarm.done():
            self._alarm.set_result(reason)

    async def saw_call(self, tool: str, tool_input: dict[str, object]) -> None:
        what = str(tool_input.get("command") or tool_input)
        call = hash((tool, what))
        self._calls[call] += 1
        if tool in _POLLING or self._calls[call] % REPEATS != REPEATS // 2 or self._place.spec.in_place:
            return
        with suppress(GitError):
            tree = await self._place.tree.fingerprint()
            if self._tree_at_repeat.get(call) == tree:
                shown = head(one_line(what), 200)
                self.raise_alarm(f"it repeated `{shown}` {REPEATS} times with no change to the tree")
            self._tree_at_repeat[call] = tree

    async def watch(self) -> str:
        """Returns only when the worker is stuck, and says how."""
        interval = self._silence / LOOKS_PER_SILENCE
        before: Activity | None = None
        while not self._alarm.done():
            await asyncio.wait([self._alarm], timeout=interval)
            if self._excuses or self._time() - self._heard_at < interval / 2:
                before = None
                continue
            seen = await asyncio.to_thread(self._place.launcher.activity, self._place.run_config.owner)
            if before and seen.prompt and seen.prompt == before.prompt:
                self.raise_alarm(f"it was waiting in {seen.prompt}, and nobody is there to type")
            elif before and _worked(before, seen, interval):
                self._heard_at = self._time() - interval / 2
            elif before and self._time() - self._heard_at >= self._silence:
                self.raise_alarm(f"it was silent for {self._silence:g} s, and its processes were idle")
            before = seen
        return self._alarm.result()


def _worked(before: Activity, after: Activity, seconds: float) -> bool:
    return (
        abs(after.cpu_seconds - before.cpu_seconds) > IDLE_SHARE_OF_A_CORE * seconds
        or abs(after.io_bytes - before.io_bytes) > IDLE_BYTES_A_SECOND * seconds
        or after.commands != before.commands
    )
