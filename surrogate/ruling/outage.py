"""The hold that stands when the judge or the reviewer gives nothing of use."""

from dataclasses import replace

from surrogate.agents.asking import NoReply
from surrogate.core.question import Ruling


def for_want_of(reply: NoReply, hold: Ruling) -> Ruling:
    reason = f"{hold.reason} {reply.reason[0].upper()}{reply.reason[1:].removesuffix('.')}."
    if reply.cause == "no model":
        return replace(hold, reason=reason)
    outage = reply.cause if reply.cause == "limit" or reply.cause == "transient" else "down"
    return replace(hold, reason=reason, outage=outage, retry_at=reply.resets_at)
