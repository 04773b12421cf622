"""What a server's threads have used, and how close the subscription is to its limit."""

from datetime import UTC, datetime

from surrogate.agents.codex.rpc import Json
from surrogate.core.mandate import Price
from surrogate.core.work import Cost


class CodexTokenMeter:
    """Codex names no price, so its tokens have one only if `price` is given."""

    def __init__(self, price: Price | None) -> None:
        self._price, self._has_credits = price, False
        self._turns: set[str] = set()
        self._totals: dict[str, Json] = {}
        self._windows: dict[tuple[str | None, str], Json] = {}

    def read(self, event: Json) -> Cost | None:
        """What the event adds, if it has news of tokens or quota."""
        params = event.get("params", {})
        match event["method"]:
            case "turn/started":
                self._turns.add(params["turn"]["id"])
            case "thread/tokenUsage/updated":
                return self._tokens(params)
            case "account/rateLimits/updated":
                before, limits = (self.quota, self.overage), params["rateLimits"]
                if credits := limits.get("credits"):
                    self._has_credits = bool(credits.get("hasCredits") or credits.get("unlimited"))
                for name in ("primary", "secondary"):
                    if limits.get(name):
                        self._windows[limits.get("limitId"), name] = limits[name]
                return Cost() if (self.quota, self.overage) != before else None
        return None

    @property
    def quota(self) -> float | None:
        return max((window["usedPercent"] for window in self._windows.values()), default=None)

    @property
    def overage(self) -> bool:
        """With a limit used up, Codex goes on by spending the account's credits."""
        return self._has_credits and (self.quota or 0) >= 100

    @property
    def resets_at(self) -> datetime | None:
        """When the fullest window reopens; the later one, if several are full."""
        fullest = [window for window in self._windows.values() if window["usedPercent"] == self.quota]
        times = [window["resetsAt"] for window in fullest if window.get("resetsAt")]
        return datetime.fromtimestamp(max(times), UTC) if times else None

    def _tokens(self, params: Json) -> Cost | None:
        # A total runs on across resumes and forks, and is told again when a thread is opened.
        thread, usage = params["threadId"], params["tokenUsage"]
        total, earlier = usage["total"], self._totals.get(thread)
        self._totals[thread] = total
        added = usage["last"] if earlier is None else {kind: total[kind] - earlier[kind] for kind in total}
        if added["totalTokens"] <= 0 or params["turnId"] not in self._turns:
            return None
        kinds = {"input": "inputTokens", "cached": "cachedInputTokens", "output": "outputTokens"}
        counts = {name: added[kind] for name, kind in kinds.items()}
        usd = round(self._price.of(**counts), 8) if self._price else None
        return Cost(usd, added["totalTokens"])
