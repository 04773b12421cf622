"""Reporting a Claude worker's spend while its turn is still going on."""

import asyncio

from surrogate.agents.claude.sdk import ClaudeSDKClient
from surrogate.agents.claude.signals import MessageTracker, total
from surrogate.agents.worker import WorkerCallbacks
from surrogate.core.work import Cost

_SECONDS_APART = 1
_PATIENCE = 10


class ClaudeSpendMeter:
    """Claude Code gives a running total, which on a resume starts at what earlier turns spent."""

    def __init__(self, client: ClaudeSDKClient, callbacks: WorkerCallbacks, signals: MessageTracker) -> None:
        self._client, self._callbacks, self._signals = client, callbacks, signals
        self._usd, self._tokens = 0.0, 0
        self._quota: float | None = None
        self._overage = self._warned = False
        self.moved = asyncio.Event()

    async def zero(self) -> None:
        """Without a reading, earlier turns count again: too much is safer than too little."""
        earlier = await self._read()
        self._usd, self._tokens = earlier.usd or 0, earlier.tokens or 0

    async def follow(self) -> None:
        while await self.moved.wait():
            self.moved.clear()
            await self.settle()
            await asyncio.sleep(_SECONDS_APART)

    async def settle(self) -> None:
        await self.report(await self._read())

    async def report(self, so_far: Cost) -> None:
        usd, tokens = max(self._usd, so_far.usd or 0), max(self._tokens, so_far.tokens or 0)
        quota, overage = self._signals.quota, self._signals.overage
        if (usd, tokens, quota, overage) != (self._usd, self._tokens, self._quota, self._overage):
            spent = Cost(round(usd - self._usd, 8), tokens - self._tokens)
            self._usd, self._tokens, self._quota, self._overage = usd, tokens, quota, overage
            await asyncio.shield(self._callbacks.spent(spent, quota=quota, overage=overage))

    async def _read(self) -> Cost:
        # The SDK has no method for this request, and raises a bare Exception when one fails.
        try:
            request = {"subtype": "get_usage", "skip_behaviors": True}
            reply = await self._client._query._send_control_request(request, _PATIENCE)  # type: ignore[union-attr]
            return total(reply["session"]["total_cost_usd"], reply["session"]["model_usage"])
        except Exception as error:
            if not self._warned:
                self._warned = True
                await self._callbacks.warn(
                    f"Claude Code's spend could not be read ({error!r:.200}), so the budgets may see it "
                    "late, or count an earlier turn twice"
                )
            return Cost()
