"""The typed form in which an agent that ended its turn with no outcome is asked for one."""

from pydantic import BaseModel, ValidationError

from surrogate.agents.worker import Finished
from surrogate.core.work import Outcome


class OutcomeReply(BaseModel):
    """Where the task stands. `reason` is one sentence."""

    outcome: Outcome
    reason: str = ""


OUTCOME_SCHEMA = OutcomeReply.model_json_schema()


def typed_ending(text: str, cursor: str | None) -> Finished:
    """An agent may answer in prose all the same, and that is then read as any other turn's end."""
    try:
        reply = OutcomeReply.model_validate_json(text)
    except ValidationError:
        return Finished(text=text, cursor=cursor)
    return Finished(text=reply.reason, outcome=reply.outcome, cursor=cursor)
