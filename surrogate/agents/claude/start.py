"""Where a turn picks its conversation up, and what it says first."""

import uuid
from dataclasses import dataclass
from pathlib import Path

from surrogate.agents.claude import profile, transcript
from surrogate.agents.worker import Turn
from surrogate.core.night.events import Session

GO_ON = "You were interrupted. Check the files, ask again any question that got no answer, and go on."


@dataclass(frozen=True, kw_only=True)
class ResumePoint:
    session: str
    resumes: bool = True
    # None: a deferred call is put to the gate again, and a prompt would only be read after that whole turn.
    prompt: str | None = None
    # What goes along with that call's answer instead.
    unheard: str = ""
    planning: bool = False
    warning: str | None = None


def start_of(turn: Turn) -> ResumePoint:
    known, folder = turn.session or {}, profile.transcripts(turn)
    session, unheard = known.get("id"), "" if turn.fork_at else known.get("unheard", "")
    # A side task takes up the conversation of the task that it explores for, and the other way round.
    source = Path(known.get("folder", folder))
    if session and (turn.fork_at or source != folder):
        session = transcript.fork(source, turn.fork_at or session, folder)
    if session is None or (standing := transcript.standing(folder, session)) is None:
        return afresh(turn, lost=bool(known or turn.fork_at))
    if standing.deferred_in is None or turn.fork_at:
        return ResumePoint(session=session, prompt=_joined(unheard, turn.message) or GO_ON)
    return ResumePoint(
        session=session,
        unheard=_joined(unheard, "" if turn.only_answers else turn.message),
        planning=standing.deferred_in == "plan",
    )


def handle(turn: Turn, session: str, unheard: str) -> Session:
    """What a later turn needs in order to go on."""
    return {"id": session, "folder": str(profile.transcripts(turn))} | (
        {"unheard": unheard} if unheard else {}
    )


def afresh(turn: Turn, *, lost: bool) -> ResumePoint:
    warning = (
        "Claude Code's conversation could not be resumed, so it began again from its brief and its files"
    )
    return ResumePoint(
        session=str(uuid.uuid4()), resumes=False, prompt=turn.brief, warning=warning if lost else None
    )


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
