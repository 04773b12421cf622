"""What is known of a task's latest dispatch. It is logged as the task's session."""

from dataclasses import asdict, dataclass
from typing import Literal

from pydantic import TypeAdapter

from surrogate.core.night.events import Session

# starting: Orca may or may not have begun. held: retained, and waiting to be woken.
# doubted: it could not be stopped, and the user has been asked to look. over: it is gone.
Phase = Literal["starting", "working", "held", "doubted", "over"]


@dataclass(frozen=True, kw_only=True)
class DispatchRecord:
    # Names this dispatch's files, and marks its processes.
    key: str = ""
    phase: Phase = "over"
    terminal: str = ""
    task: str = ""
    dispatch: str = ""
    # A digest of the last message that the worker was told.
    told: str = ""
    # Ids of the messages dealt with, while they can still be delivered again.
    handled: str = ""
    # The last reply was a HOLD, which the worker confirms with an escalation.
    echo_is_due: bool = False
    # A held worker ends its turn, which the current Orca reports as an escalation.
    stop_is_due: bool = False
    # How many of the hook's refusals are logged.
    refusals: int = 0
    # Grows with each change, so that a session which a rewind brought back is seen to be old.
    step: int = 0

    @classmethod
    def of(cls, session: Session | None) -> "DispatchRecord":
        return TypeAdapter(cls).validate_python(session or {})

    def session(self) -> Session:
        return {name: str(value) for name, value in asdict(self).items() if value}
