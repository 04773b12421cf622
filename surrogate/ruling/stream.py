"""Working on lines as they arrive, several at once, with the results in the order of the lines."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import suppress
from typing import Any, TypeVar

AHEAD = 64

T = TypeVar("T")
R = TypeVar("R")


async def in_order(items: Iterable[T], work: Callable[[T], Coroutine[Any, Any, R]]) -> AsyncIterator[R]:
    """`items` may block, as standard input does. A result is given without waiting for the next item."""
    loop = asyncio.get_running_loop()
    started: asyncio.Queue[asyncio.Task[R] | OSError | None] = asyncio.Queue()
    room = threading.Semaphore(AHEAD)

    def start(item: T) -> None:
        started.put_nowait(loop.create_task(work(item)))

    def feed() -> None:
        # The loop is closed when whoever read the results has gone.
        with suppress(RuntimeError):
            try:
                for item in items:
                    room.acquire()
                    loop.call_soon_threadsafe(start, item)
            except OSError as error:
                loop.call_soon_threadsafe(started.put_nowait, error)
            loop.call_soon_threadsafe(started.put_nowait, None)

    # A daemon, since a read that never returns must not keep Ctrl-C from ending the program.
    threading.Thread(target=feed, daemon=True).start()
    while task := await started.get():
        if isinstance(task, OSError):
            raise task
        yield await task
        room.release()
