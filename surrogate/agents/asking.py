"""The one way to ask a model: a time limit, retries, a typed reply, and a record of each call's cost."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from hashlib import sha256
from typing import Generic, Literal, TypeVar

from pydantic import TypeAdapter
from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt, wait_exponential

from surrogate.agents.model import Completion, Model, Prompt
from surrogate.core.mandate import Limits
from surrogate.core.night.moves import FailureKind
from surrogate.core.text import head, one_line
from surrogate.core.work import Cost, ModelCall

TRIES = 3
# A model keeps its own time limit. This much later it is given up on, in case it does not.
GRACE_SECONDS = 5
# Someone is waiting at the terminal for these.
BEDTIME_SECONDS = 120
CRITERIA_SECONDS = 60
LONGEST_LOGGED = 8_000

T = TypeVar("T")
Role = Literal["judge", "reviewer", "criteria", "foresight", "distil", "remember", "learning"]


def time_limit(role: Role, limits: Limits) -> float:
    """The seconds that one call may take."""
    match role:
        case "reviewer":
            # It may read files, which takes far longer than a ruling.
            return min(10 * limits.judge, limits.command)
        case "learning":
            # It reads a batch of answers at once.
            return 5 * limits.judge
        case "criteria":
            # The work waits for it, and can start without it.
            return min(limits.judge, CRITERIA_SECONDS)
        case "foresight" | "distil":
            return BEDTIME_SECONDS
    return limits.judge


@dataclass(frozen=True)
class ReplyShape(Generic[T]):
    """For a reply that is more than a type: its JSON schema, and a reader that gives None for a bad one."""

    schema: Mapping[str, object]
    read: Callable[[Completion], T | None]


@dataclass(frozen=True, kw_only=True)
class NoReply:
    """Why a call gave nothing of use. `reason` is a clause such as "the judge failed: ..."."""

    cause: FailureKind | Literal["no model", "unreadable"]
    reason: str
    resets_at: datetime | None = None
    was_slow: bool = False


@dataclass(frozen=True)
class ModelClient:
    """A model, or none, and the calls made to it so far."""

    model: Model | None
    limits: Limits = field(default_factory=Limits)
    calls: list[ModelCall] = field(default_factory=list)

    @property
    def cost(self) -> Cost:
        return sum((call.cost for call in self.calls), Cost())

    async def ask_model(self, role: Role, prompt: Prompt, shape: type[T] | ReplyShape[T]) -> T | NoReply:
        """The reply as a `shape`. A passing failure of the service is tried `TRIES` times in all."""
        if (model := self.model) is None:
            return NoReply(cause="no model", reason=f"there is no {role} to ask")
        if not isinstance(shape, ReplyShape):
            adapter = TypeAdapter(shape)
            shape = ReplyShape(adapter.json_schema(), lambda completion: completion.parsed(adapter))
        retrying = AsyncRetrying(
            retry=retry_if_result(lambda reply: isinstance(reply, NoReply) and reply.cause == "transient"),
            stop=stop_after_attempt(TRIES),
            wait=wait_exponential(multiplier=min(1, self.limits.backoff / 10)),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        prompt = replace(prompt, schema=shape.schema)
        reply: T | NoReply = await retrying(self._call, model, role, prompt, shape)
        if isinstance(reply, NoReply) and _worth_one_more_try(role, reply):
            return await self._call(model, role, prompt, shape)
        return reply

    async def _call(self, model: Model, role: Role, prompt: Prompt, shape: ReplyShape[T]) -> T | NoReply:
        seconds, clock = time_limit(role, self.limits), asyncio.get_running_loop().time
        deadline = clock() + seconds
        try:
            async with asyncio.timeout(seconds + min(GRACE_SECONDS, seconds)):
                completion = await model.complete(prompt, timeout=seconds)
        except TimeoutError:
            completion = Completion(failure="error", reason=f"no reply within {seconds:g} s")
        self.calls.append(_record(role, model, prompt, completion))
        who = "reviewer" if role == "reviewer" else "judge"
        if completion.failure:
            why = f"the {who} failed: {head(one_line(completion.reason), 300)}"
            return NoReply(
                cause=completion.failure,
                reason=why,
                resets_at=completion.resets_at,
                was_slow=clock() >= deadline,
            )
        reply = shape.read(completion)
        if reply is None:
            return NoReply(cause="unreadable", reason=f"the {who}'s reply could not be read")
        return reply


def _worth_one_more_try(role: Role, failed: NoReply) -> bool:
    """One slow call must not cost a task its night, nor one garbled review its `done`."""
    if role == "reviewer":
        return failed.was_slow or failed.cause == "unreadable"
    return role == "judge" and failed.was_slow


def _record(role: Role, model: Model, prompt: Prompt, completion: Completion) -> ModelCall:
    return ModelCall(
        role=role,
        model=model.name,
        fixed_part_sha256=sha256(prompt.fixed.encode()).hexdigest(),
        prompt=head(prompt.variable, 4 * LONGEST_LOGGED),
        reply=head(completion.text, LONGEST_LOGGED),
        error=completion.reason if completion.failure else None,
        cost=completion.cost,
        seconds=completion.seconds,
        overage=completion.overage,
    )
