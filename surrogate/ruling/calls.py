"""The model calls behind one ruling: timed, tried again when that may help, and kept for the log."""

import asyncio
from dataclasses import dataclass, field, replace
from typing import Literal

from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt, wait_exponential

from surrogate.agents.model import Completion, Model, Prompt, logged
from surrogate.core.mandate import Limits
from surrogate.core.question import Ruling
from surrogate.core.text import head, one_line
from surrogate.core.work import ModelCall

TRIES = 3
# A model keeps its own time limit. This much later it is given up on, in case it does not.
GRACE = 5

Role = Literal["judge", "reviewer"]


@dataclass(frozen=True)
class Calls:
    model: Model | None
    limits: Limits
    made: list[ModelCall] = field(default_factory=list)

    async def ask(self, role: Role, prompt: Prompt) -> Completion | None:
        """None when there is no model."""
        model, limits = self.model, self.limits
        if model is None:
            return None
        seconds = limits.judge if role == "judge" else min(10 * limits.judge, limits.command)

        async def once() -> Completion:
            try:
                async with asyncio.timeout(seconds + min(GRACE, seconds)):
                    completion = await model.complete(prompt, timeout=seconds)
            except TimeoutError:
                completion = Completion(failure="error", reason=f"no reply within {seconds:g} s")
            self.made.append(logged(role, model, prompt, completion))
            return completion

        retrying = AsyncRetrying(
            retry=retry_if_result(lambda completion: completion.failure == "transient"),
            stop=stop_after_attempt(TRIES),
            wait=wait_exponential(multiplier=min(1, limits.backoff / 10)),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        return await retrying(once)


def for_want_of(role: Role, hold: Ruling, completion: Completion | None) -> Ruling:
    """The hold that stands when a call gave nothing of use."""
    if completion is None:
        return replace(hold, reason=f"{hold.reason} There is no {role} to ask.")
    if completion.failure:
        what = f"The {role} failed: {head(one_line(completion.reason), 300)}"
    else:
        what = f"The {role}'s reply could not be read."
    return replace(
        hold,
        reason=f"{hold.reason} {what}",
        outage=completion.failure if completion.failure in ("limit", "transient") else "down",
        retry_at=completion.resets_at,
    )
