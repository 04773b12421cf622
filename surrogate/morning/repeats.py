"""Running a command again after it was killed between logging the user's act and sending the work on."""

from collections.abc import Callable
from contextlib import suppress

from surrogate.coordinator.control import is_running, resume_detached, submit
from surrogate.core.errors import BadInput
from surrogate.core.night.state import Decision, Night
from surrogate.core.night.user_acts import same_answer
from surrogate.morning.replies import UserReply
from surrogate.store.home import Home


def was_cut_short(home: Home, night: Night, decision: Decision, reply: UserReply, *, resume: bool) -> bool:
    """Whether this very answer is in the log, and what the command does after logging it is still undone."""
    task = night.tasks[decision.task]
    undone = task.state == "waiting" and (resume or task.rewind is not None)
    if decision.user_answer is not None and undone and not is_running(home, night.id):
        with suppress(BadInput):
            return same_answer(reply.answer_to(decision), decision.user_answer)
    return False


def finish(home: Home, night: Night, say: Callable[[str], None], *, resume: bool) -> None:
    say("That is in the log already.")
    if resume:
        resume_detached(home, night.id)
        say(f"Night {night.id} goes on. Look in with: surrogate status --night {night.id}")
    else:
        submit(home, night.id, [])
