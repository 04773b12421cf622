"""What an ACP session has cost. What neither the agent nor the mandate's `prices` give stays unknown."""

import math
from typing import Any

from surrogate.agents.acp.profile import Json, dig
from surrogate.core.mandate import Price
from surrogate.core.night.events import Session
from surrogate.core.work import Cost


class AcpMeter:
    """An agent gives running totals, which go on after a load. `counted` is how far they were logged."""

    def __init__(self, session: Session, price: Price | None = None) -> None:
        self._price = price
        self._usd, self._tokens = float(session.get("usd", 0)), int(session.get("tokens", 0))
        # One source is enough, and the finer one is taken.
        self._counts_as_it_goes = self._reads_totals = False

    @property
    def counted(self) -> Session:
        totals = {"usd": self._usd, "tokens": self._tokens}
        return {name: str(total) for name, total in totals.items() if total}

    def from_update(self, update: Json, tokens: int) -> Cost:
        """`tokens` are those of one request, where the agent tells them."""
        if self._reads_totals:
            return Cost()
        self._counts_as_it_goes |= tokens > 0
        usd = amount(dig(update, "cost", "amount")) if dig(update, "cost", "currency") == "USD" else 0
        output = amount(dig(update, "_meta", "usage", "outputTokens")) if tokens else 0
        return Cost(self._more_usd(usd) or self._estimate(tokens, output), tokens or None)

    def from_reply(self, reply: Json) -> Cost:
        tokens = 0 if self._counts_as_it_goes else int(amount(dig(reply, "usage", "totalTokens")))
        output = 0 if self._reads_totals else amount(dig(reply, "usage", "outputTokens"))
        return Cost(self._estimate(tokens, output), tokens or None)

    def from_total(self, total: Cost) -> Cost:
        self._counts_as_it_goes = self._reads_totals = True
        more = max(0, (total.tokens or 0) - self._tokens)
        self._tokens += more
        return Cost(self._more_usd(total.usd or 0), more or None)

    def _estimate(self, tokens: int, output: float) -> float | None:
        """At the mandate's price. Tokens count as input until the agent says how many were output."""
        if self._price is None or self._usd:
            return None
        dearer = max(0, self._price.output - self._price.input)
        return round((tokens * self._price.input + output * dearer) / 1e6, 8) or None

    def _more_usd(self, total: float) -> float | None:
        """A total of nothing is a model with no known price. One that falls has begun again."""
        if not (total := round(total, 8)):
            return None
        more, self._usd = total - self._usd if total >= self._usd else total, total
        return round(more, 8) or None


def amount(value: Any) -> float:
    return value if isinstance(value, int | float) and 0 < value < math.inf else 0
