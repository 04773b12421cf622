"""How much one worker may send in one turn. Past the rate it waits; past the totals it is stopped."""

import asyncio
import time

A_SECOND = 200
MOST_MESSAGES = 20_000
MOST_CHARACTERS = 20_000_000


class Allowance:
    def __init__(self) -> None:
        self._messages = self._characters = 0
        self._free_at = 0.0

    async def take(self, characters: int) -> None:
        self._messages += 1
        self._characters += characters
        now = time.monotonic()
        # A second's worth may come at once.
        self._free_at = max(self._free_at, now - 1) + 1 / A_SECOND
        if self._free_at > now:
            await asyncio.sleep(self._free_at - now)

    @property
    def used_up(self) -> str | None:
        if self._messages > MOST_MESSAGES:
            return f"it sent more than {MOST_MESSAGES:,} questions and notes in one turn"
        if self._characters > MOST_CHARACTERS:
            return f"it sent more than {MOST_CHARACTERS:,} characters of questions and notes in one turn"
        return None
