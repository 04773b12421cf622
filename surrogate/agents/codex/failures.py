"""Why Codex could not go on, in the coordinator's classes."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from surrogate.agents.worker import Failed, FailureKind
from surrogate.core.errors import Problem
from surrogate.core.text import head, one_line

LOG_IN = "run `codex login`"
_PAY = "check the plan and billing of the account that Codex uses"

_FIXES: dict[str | int, str] = {
    "unauthorized": LOG_IN,
    401: f"{LOG_IN}, or renew the key that `pass_env` names",
    402: _PAY,
    403: "check that the account may use this model",
    "apiKeySpendLimitExceeded": _PAY,
    "projectSpendLimitExceeded": _PAY,
    "organizationSpendLimitExceeded": _PAY,
}
_LIMITS = {"usageLimitExceeded", "rateLimitExceeded", 429}
_TRANSIENT = {
    "serverOverloaded",
    "internalServerError",
    "flexUnavailable",
    "policyCapacityUnavailable",
    "httpConnectionFailed",
    "responseStreamConnectionFailed",
    "responseStreamDisconnected",
    "responseTooManyFailedAttempts",
    408,
    *range(500, 600),
}
# Codex reports an empty balance as a usage limit, though it never resets.
_NO_CREDIT = "Quota exceeded"
_NETWORK = re.compile(r"stream disconnected|error sending request|timed out|connection", re.IGNORECASE)


class CodexError(Exception):
    def __init__(self, kind: FailureKind, what: str, fix: str = "") -> None:
        super().__init__(what)
        self.problem = Problem(what, fix)
        self.failed = Failed(kind=kind, reason=f"{what}. Fix: {fix}" if fix else what)


def failure(error: Mapping[str, Any], resets_at: datetime | None) -> Failed:
    """`error` is that of a failed turn."""
    message, cause = error.get("message") or "the turn failed", _cause(error.get("codexErrorInfo"))
    what = f"Codex: {head(one_line(message), 500).removesuffix('.')}"
    if fix := _PAY if message.startswith(_NO_CREDIT) else _FIXES.get(cause):
        return CodexError("fatal", what, fix).failed
    if cause in _LIMITS:
        return Failed(kind="limit", reason=what, resets_at=resets_at)
    passing = cause in _TRANSIENT or (cause == "other" and _NETWORK.search(message))
    return Failed(kind="transient" if passing else "error", reason=what)


def _cause(info: Mapping[str, Any] | str | None) -> str | int:
    """An HTTP status if there is one, else Codex's name for the error."""
    if not isinstance(info, Mapping):
        return info or "other"
    name, details = next(iter(info.items()))
    status: int | None = details.get("httpStatusCode")
    return status if status and status >= 400 else name
