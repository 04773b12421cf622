"""Where a turn picks its conversation up, and what it says first."""

import uuid
from dataclasses import dataclass

from surrogate.agents.claude import profile, transcript
from surrogate.agents.worker import Turn

GO_ON = "You were interrupted. Check the files, ask again any question that got no answer, and go on."


@dataclass(frozen=True, kw_only=True)
class Start:
    session: str
    resumes: bool = True
    # None: a deferred call is put to the gate again, and a prompt would only be read after that whole turn.
    prompt: str | None = None
    # What goes along with that call's answer instead.
    unheard: str = ""
    planning: bool = False
    warning: str | None = None


def start_of(turn: Turn) -> Start:
    known, folder = turn.session or {}, profile.transcripts(turn)
    if turn.fork_at:
        session, unheard = transcript.fork(folder, turn.fork_at), ""
    else:
        session, unheard = known.get("id"), known.get("unheard", "")
    if session is None or (standing := transcript.standing(folder, session)) is None:
        return afresh(turn, lost=bool(known or turn.fork_at))
    if standing.deferred_in is None or turn.fork_at:
        return Start(session=session, prompt=_joined(unheard, turn.message) or GO_ON)
    return Start(
        session=session,
        unheard=_joined(unheard, "" if turn.only_answers else turn.message),
        planning=standing.deferred_in == "plan",
    )


def afresh(turn: Turn, *, lost: bool) -> Start:
    warning = (
        "Claude Code's conversation could not be resumed, so it began again from its brief and its files"
    )
    return Start(
        session=str(uuid.uuid4()), resumes=False, prompt=turn.brief, warning=warning if lost else None
    )


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
