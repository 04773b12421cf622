"""Running a command again after it was killed between logging the user's act and sending the work on."""

from contextlib import suppress

from surrogate.coordinator.control import is_running
from surrogate.core.errors import BadInput
from surrogate.core.night.state import Decision, Night
from surrogate.core.night.user_acts import same_answer
from surrogate.morning.acts import Choice
from surrogate.morning.replies import UserReply
from surrogate.store.home import Home


def repeated(night: Night, decision: Decision, reply: UserReply) -> Choice | None:
    """The choice, if this very answer is in the log."""
    with suppress(BadInput):
        if decision.user_answer is not None and same_answer(reply.answer_to(decision), decision.user_answer):
            return Choice(night, decision, decision.user_answer)
    return None


def is_undone(home: Home, choice: Choice, *, resume: bool) -> bool:
    """Whether what the command does after logging this answer is still to do."""
    task = choice.night.tasks[choice.decision.task]
    undone = task.state == "waiting" and (resume or task.rewind is not None)
    return undone and not is_running(home, choice.night.id)
