"""What an adapter offers as a model: one prompt in, one reply out. Callers use `asking.py`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol, TypeVar

from pydantic import TypeAdapter, ValidationError

from surrogate.agents.worker import FailureKind
from surrogate.core.work import Cost
from surrogate.workspace.run_config import RunConfig

LONGEST_REPLY = 200_000

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Prompt:
    # The same from call to call, so that a provider can cache it. It comes first.
    fixed: str
    variable: str
    # JSON schema of the reply, which `ask_model` fills in. A command sees only the text.
    schema: Mapping[str, object] = field(default_factory=dict)
    # An agent may read, and only read, the files in its working folder.
    browse: RunConfig | None = None


@dataclass(frozen=True, kw_only=True)
class Completion:
    """A reply, or why there is none. Running out of time is an `error`."""

    text: str = ""
    failure: FailureKind | None = None
    reason: str = ""
    resets_at: datetime | None = None
    cost: Cost = field(default_factory=Cost)
    seconds: float = 0
    # It was paid for, beyond the subscription's limit.
    overage: bool = False

    def parsed(self, shape: TypeAdapter[T]) -> T | None:
        """The JSON object in the reply, which may sit in a code fence or after the model's thinking."""
        text = self.text.rpartition("</think>")[2]
        try:
            return shape.validate_json(text[text.find("{") : text.rfind("}") + 1])
        except ValidationError:
            return None


class Model(Protocol):
    @property
    def name(self) -> str: ...

    async def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        """Never raises, and leaves no process behind."""
