"""What a server's threads have used, and how close the subscription is to its limit."""

from datetime import UTC, datetime

from surrogate.agents.codex.rpc import Json
from surrogate.core.work import Cost


class CodexTokenMeter:
    def __init__(self) -> None:
        self._turns: set[str] = set()
        self._totals: dict[str, int] = {}
        self._windows: dict[tuple[str | None, str], Json] = {}

    def read(self, event: Json) -> Cost | None:
        """What the event adds, if it has news of tokens or quota. Codex gives no price."""
        params = event.get("params", {})
        match event["method"]:
            case "turn/started":
                self._turns.add(params["turn"]["id"])
            case "thread/tokenUsage/updated":
                return self._tokens(params)
            case "account/rateLimits/updated":
                before, limits = self.quota, params["rateLimits"]
                for name in ("primary", "secondary"):
                    if limits.get(name):
                        self._windows[limits.get("limitId"), name] = limits[name]
                return Cost() if self.quota != before else None
        return None

    @property
    def quota(self) -> float | None:
        return max((window["usedPercent"] for window in self._windows.values()), default=None)

    @property
    def resets_at(self) -> datetime | None:
        """When the fullest window reopens; the later one, if several are full."""
        fullest = [window for window in self._windows.values() if window["usedPercent"] == self.quota]
        times = [window["resetsAt"] for window in fullest if window.get("resetsAt")]
        return datetime.fromtimestamp(max(times), UTC) if times else None

    def _tokens(self, params: Json) -> Cost | None:
        # A total runs on across resumes and forks, and is told again when a thread is opened.
        thread, usage = params["threadId"], params["tokenUsage"]
        total, last = usage["total"]["totalTokens"], usage["last"]["totalTokens"]
        added = total - self._totals.get(thread, total - last)
        self._totals[thread] = total
        return Cost(tokens=added) if added > 0 and params["turnId"] in self._turns else None
