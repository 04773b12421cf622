"""Examples of how the user decides, and which of them may teach anything."""

from dataclasses import dataclass, replace
from typing import Literal

from surrogate.core.language.acts import acts_in
from surrogate.core.language.options import option_named, says_no
from surrogate.core.language.screen import strikes
from surrogate.core.language.sentences import asking
from surrogate.core.mandate import Mandate
from surrogate.core.night.state import Decision, Night
from surrogate.core.night.user_acts import CHOICE_KINDS
from surrogate.core.question import Answer, Question, spoken
from surrogate.core.rules.authority import DEFAULTS, why_entry_cannot_apply
from surrogate.core.rules.catalog import CATALOGS
from surrogate.core.text import head, one_line
from surrogate.store.overlay import Evidence, Key, key_of

LONGEST_EVIDENCE = 600


@dataclass(frozen=True, kw_only=True)
class Signal:
    id: str
    # The first three come from nights, the last two from past conversations.
    kind: Literal["answered", "confirmed", "overturned", "chose", "typed"]
    # The night or conversation.
    occasion: str
    project: str | None = None
    # The user's word. Nothing else here is.
    answer: Answer
    # An agent's words, which are context and no more.
    question: Question | None = None
    # The entry that had answered.
    entry: Key | None = None

    @property
    def evidence(self) -> Evidence:
        """With only the sentences that ask, since the rest is where a worker would plant a rule."""
        asked = " ".join(asking(self.question.text)) if self.question else ""
        said, asked = (head(one_line(text), LONGEST_EVIDENCE) for text in (spoken(self.answer), asked))
        return Evidence(id=self.id, occasion=self.occasion, said=said, asked=asked)


def signal_of(night: Night, decision: Decision) -> Signal | None:
    """None unless the user has answered, confirmed or overturned it: silence is no signal."""
    if decision.answer is None or (decision.user_answer is None and not decision.confirmed):
        return None
    project = night.tasks[decision.task].spec.project
    entries = night.opened.library.for_project(project).entries
    return Signal(
        # Holds that one answer settled together are one signal.
        id=decision.id if decision.overturned else decision.ruling.same_as or decision.id,
        kind="overturned" if decision.overturned else "confirmed" if decision.confirmed else "answered",
        occasion=night.id,
        project=project,
        answer=decision.answer,
        question=replace(decision.question, point=decision.ruling.point or decision.question.point),
        entry=next((key_of(e) for e in entries if decision.ruling.basis == f"preference:{e.id}"), None),
    )


def night_signals(night: Night) -> list[Signal]:
    found = ((decision, signal_of(night, decision)) for decision in night.decisions.values())
    return list({s.id: s for d, s in found if s and not why_decision_teaches_nothing(night, d, s)}.values())


def why_decision_teaches_nothing(night: Night, decision: Decision, signal: Signal) -> str | None:
    if decision.kind not in CHOICE_KINDS:
        return f"a `{decision.kind}` hold is about one piece of work, and no preference settles it"
    rule, _, name = (decision.ruling.basis or "").partition(":")
    if rule == "red-line":
        return f"the question is held by the red line `{name}`, which nothing learned can lift"
    # The judge may have struck what the text screen does not see.
    struck = {strike.option: strike.line for strike in decision.ruling.struck}
    return why_it_teaches_nothing(signal, night.mandate, struck)


def why_it_teaches_nothing(
    signal: Signal, mandate: Mandate = DEFAULTS, struck: dict[str, str] | None = None
) -> str | None:
    """Why no entry made from this could ever answer, whatever a later mandate lets it infer."""
    question = signal.question or Question(text="")
    if question.form == "plan":
        return "a plan is approved one at a time"
    struck = {strike.option: strike.line for strike in strikes(question, None)} | (struck or {})
    for words in choices(signal.answer):
        if option := option_named(words, question.options):
            lines = [struck[option]] if option in struck else []
        else:
            # Words of the user's own may agree to a struck option in any way at all.
            lines = acts_in(words) or ([] if says_no(words) else list(struck.values()))
        if lines:
            return f"the answer may cross the red line `{lines[0]}`, which nothing learned can lift"
    widest = replace(mandate, infer=tuple(CATALOGS[mandate.catalog].points))
    return why_entry_cannot_apply(widest, question, signal.answer)


def choices(answer: Answer) -> tuple[str, ...]:
    return (answer,) if isinstance(answer, str) else answer
