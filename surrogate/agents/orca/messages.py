"""What a message in the Run's inbox means."""

import re
from dataclasses import dataclass

from surrogate.agents.orca.cli import Json, as_object
from surrogate.agents.worker import Finished
from surrogate.core.language.prose import outcome_in, question_in
from surrogate.core.question import Question

_TAG = re.compile(r"[\s*`]*[\[【［]([^\]】］\n]{1,80})[\]】］](?!\()[*`:：]*\s*")
_ECHO = re.compile(r"(rejected escalation: )?hold at\b", re.IGNORECASE)


@dataclass(frozen=True)
class InboxMessage:
    raw: Json

    @property
    def id(self) -> str:
        return str(self.raw["id"])

    @property
    def type(self) -> str:
        return str(self.raw.get("type"))

    @property
    def payload(self) -> Json:
        return as_object(self.raw.get("payload"))

    @property
    def body(self) -> str:
        return str(self.raw.get("body") or "")

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.raw.get("subject"), self.body)))

    @property
    def rejection(self) -> str | None:
        """Why Orca refused it. A refused `worker_done` still has that type, and says `succeeded`."""
        if "_orcaLifecycleRejection" not in self.payload:
            return None
        return str(as_object(self.payload["_orcaLifecycleRejection"]).get("reason", "no reason given"))

    @property
    def is_crash(self) -> bool:
        return self.type == "escalation" and "exitCause" in self.payload

    @property
    def is_stop(self) -> bool:
        """Orca's own notice that the worker ended its turn without a report."""
        return self.type == "escalation" and "stopReason" in self.payload

    @property
    def is_escalation(self) -> bool:
        """A refused one arrives as `status`."""
        refused = self.type == "status" and self.rejection is not None
        return self.type in ("escalation", "decision_gate") or (refused and "escalation" in self.text[:40])

    @property
    def echoes_a_hold(self) -> bool:
        return self.is_escalation and bool(_ECHO.match(self.text))

    def is_from(self, dispatch: str, task: str, terminal: str) -> bool:
        """By the most exact id that both sides know: a refused message may name neither dispatch nor task."""
        pairs = (
            (self.payload.get("dispatchId"), dispatch),
            (self.payload.get("taskId"), task),
            (self.raw.get("from_handle"), terminal),
        )
        if self.rejection is not None:
            # It may have been refused for a wrong id.
            return any(theirs == ours for theirs, ours in pairs if ours)
        return next((theirs == ours for theirs, ours in pairs if theirs and ours), False)

    def question(self) -> Question:
        """Orca has no field for the point, so the spec asks for it as a tag in front."""
        listed = self.payload.get("options")
        options = (str(option).strip() for option in (listed if isinstance(listed, list) else ()))
        tag = _TAG.match(self.body)
        return Question(
            text=(self.body[tag.end() :] if tag else "") or self.body,
            options=tuple(dict.fromkeys(filter(None, options))),
            point=(tag and tag[1].strip()) or None,
        )


def report(outcome: object, text: str) -> Finished:
    """A worker's `worker_done`. One that failed never counts as done, whatever its text says."""
    if outcome == "succeeded":
        # That is its claim, unless its own words name another outcome or ask something.
        return Finished(text=text, outcome=None if outcome_in(text) or question_in(text) else "done")
    said = outcome_in(text)
    return Finished(text=text, outcome=said if said == "cannot reproduce" else "blocked")
