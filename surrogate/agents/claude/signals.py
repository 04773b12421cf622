"""What Claude Code's messages say about cost, limits and failure."""

from collections import deque
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from surrogate.agents.claude.login import LOG_IN
from surrogate.agents.claude.sdk import AssistantMessage, Message, RateLimitEvent, ResultMessage
from surrogate.agents.claude.user import as_object
from surrogate.agents.worker import Failed
from surrogate.core.text import head, one_line
from surrogate.core.work import Cost

_TOO_OLD_SIGNS = ("does not support this model", "version_too_old")
_UPDATE = (
    "put a newer Claude Code on PATH, with `claude update` or `npm install -g @anthropic-ai/claude-code`, "
    "then run `surrogate resume`: yours is used once it passes the self-test"
)
_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def total(usd: float | None, by_model: Mapping[str, Any] | None) -> Cost:
    if by_model is None:
        return Cost(usd)
    return Cost(usd, sum(usage.get(count, 0) for usage in by_model.values() for count in _COUNTS))


class MessageTracker:
    """Follows one run's messages."""

    def __init__(self) -> None:
        self.result: ResultMessage | None = None
        self.last_reply: AssistantMessage | None = None
        self.overage = False
        self.stderr: deque[str] = deque(maxlen=5)
        # The share in use of each of a subscription's limits, and when those that are used up reset.
        self._used: dict[str | None, float] = {}
        self._resets: dict[str | None, int | None] = {}

    @property
    def quota(self) -> float | None:
        return max(self._used.values(), default=None)

    def see(self, message: Message) -> None:
        if isinstance(message, ResultMessage):
            self.result = message
        elif isinstance(message, AssistantMessage) and message.parent_tool_use_id is None:
            self.last_reply = message
        elif isinstance(message, RateLimitEvent):
            limit = message.rate_limit_info
            self.overage = bool(limit.raw.get("isUsingOverage"))
            # `utilization` comes only with a warning. These figures are always there.
            for name, window in as_object(limit.raw.get("unifiedWindows")).items():
                if isinstance(used := as_object(window).get("utilization"), int | float):
                    self._used[name] = round(100 * used, 1)
            if limit.utilization is not None:
                self._used[limit.rate_limit_type] = round(100 * limit.utilization, 1)
            if limit.status == "rejected":
                self._resets[limit.rate_limit_type] = limit.resets_at
            else:
                self._resets.pop(limit.rate_limit_type, None)

    def crash(self, error: Exception | None) -> Failed:
        said = head(one_line(" ".join(self.stderr) or str(error or "")), 500)
        return Failed(kind="error", reason=f"Claude Code stopped in mid-turn. {said}".strip())

    def failure(self, result: ResultMessage) -> Failed | None:
        """A failed request still has the subtype `success`."""
        if not result.is_error and result.subtype == "success" and result.terminal_reason != "api_error":
            return None
        said = head(one_line(result.result or "; ".join(result.errors or ()) or result.subtype), 500)
        error, status = self.last_reply and self.last_reply.error, result.api_error_status
        if result.subtype == "error_max_budget_usd":
            return Failed(kind="error", reason="Claude Code spent what the budget had left")
        if status == 400 and any(sign in said for sign in _TOO_OLD_SIGNS):
            # The service goes on to advise an update, which would not change the copy that the SDK brings.
            return Failed(kind="fatal", reason=f"{said.partition(' Run ')[0]}\n  Fix: {_UPDATE}")
        if error == "billing_error" or status == 402:
            return Failed(kind="fatal", reason=f"{said}\n  Fix: add credit to the account, then resume")
        if error == "authentication_failed" or status in (401, 403):
            return Failed(kind="fatal", reason=f"Claude Code's login was refused: {said}\n  Fix: {LOG_IN}")
        if error == "rate_limit" or status == 429:
            reset = max(filter(None, self._resets.values()), default=None)
            at = datetime.fromtimestamp(reset, UTC) if reset else None
            return Failed(kind="limit", reason=said, resets_at=at)
        unanswered = status is None and result.terminal_reason == "api_error" and error != "invalid_request"
        if unanswered or error == "server_error" or status == 408 or (status or 0) >= 500:
            return Failed(kind="transient", reason=said)
        return Failed(kind="error", reason=said)
