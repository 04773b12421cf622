"""Keeping one answer as a preference."""

from dataclasses import dataclass, replace

from pydantic import BaseModel

from surrogate.core.language.options import option_named, unmarked
from surrogate.core.naming import made_id
from surrogate.core.night.user_acts import same_answer
from surrogate.core.preferences import Preference, Remembered
from surrogate.core.question import Question
from surrogate.core.rules.authority import DEFAULTS, Authority
from surrogate.core.text import head
from surrogate.learning.asking import Adviser, NoAdvice, shown_signal
from surrogate.learning.library_editor import LibraryEditor, edit_library
from surrogate.learning.signals import Signal, choices
from surrogate.learning.wording import fault_in, tidy
from surrogate.store.home import Home
from surrogate.store.overlay import key_of


class Wording(BaseModel):
    reason: str
    general: bool
    situation: str | None = None
    prefer: str | None = None
    unless: str | None = None


@dataclass(frozen=True)
class Draft:
    # Its id is given when it is kept.
    entry: Preference
    # Why a judge's wording was not used.
    fell_back: str | None = None


def exact_entry(signal: Signal, question: Question) -> Preference:
    """It holds a worker's words, so it answers that very question and is shown to a judge for no other."""
    answer = signal.answer
    named = tuple(option_named(words, question.options) or words for words in choices(answer))
    return Preference(
        id="",
        situation=f"Asked this very question: {head(tidy(signal.evidence.asked or question.text), 200)}",
        prefer=", ".join(map(unmarked, named)),
        confidence="high",
        source=f"your answer to {signal.id}",
        project=signal.project,
        remembered=Remembered(
            question=question.text,
            options=question.options,
            answer=named[0] if isinstance(answer, str) else named,
            point=question.point,
            only=True,
        ),
    )


async def draft(signal: Signal, question: Question, adviser: Adviser | None) -> Draft:
    """A general rule if a judge words one that passes every check, and else the very question."""
    exact = exact_entry(signal, question)
    if adviser is None:
        return Draft(exact)
    try:
        wording = await adviser.ask("learn-word.md.j2", shown_signal(signal), Wording)
        situation, prefer, unless = map(tidy, (wording.situation, wording.prefer, wording.unless))
        if not (wording.general and situation and prefer):
            return Draft(exact, f"the judge saw no general rule in it: {head(tidy(wording.reason), 200)}")
        if fault := fault_in(situation, [prefer, unless], [signal]):
            return Draft(exact, f"the judge's wording was refused: {fault}")
        general = replace(
            exact,
            situation=situation,
            prefer=prefer,
            unless=unless or None,
            confidence="medium",
            remembered=exact.remembered and replace(exact.remembered, only=False),
        )
        criticism = await adviser.criticise("add", None, general, [signal.evidence])
    except NoAdvice as error:
        return Draft(exact, str(error))
    if criticism.verdict != "accept":
        return Draft(exact, f"the critic doubted the wording: {head(tidy(criticism.reason), 200)}")
    return Draft(general)


def keep(home: Home, signal: Signal, question: Question, entry: Preference) -> Preference:
    """Put the entry in the overlay, in place of what was remembered of this question before."""
    with edit_library(home) as editor:
        earlier = _remembered(editor, signal, question)
        same = next((old for old in earlier if old.project == entry.project), None)
        name = same.id if same else new_id(entry, editor.taken_ids())
        entry = replace(entry, id=name)
        reason, evidence = f"You asked to remember {signal.id}.", [signal.evidence]
        # A project's entry would outrank the general one that is meant to replace it.
        steps = [
            editor.change("retire", key_of(old), None, reason, evidence)
            for old in earlier
            if old.project and not entry.project
        ]
        editor.record(
            *steps, editor.change("reword" if same else "add", key_of(entry), entry, reason, evidence)
        )
        if editor.entries[key_of(entry)].suspended:
            # The user has come back to the very words that they once overturned.
            editor.restore(key_of(entry))
    return entry


def already_kept(
    editor: LibraryEditor, signal: Signal, question: Question, project: str | None
) -> Preference | None:
    for entry in _remembered(editor, signal, question):
        answers = entry.remembered and same_answer(signal.answer, entry.remembered.answer)
        if answers and entry.project in (None, project) and not entry.suspended and entry.confidence != "low":
            return entry
    return None


def new_id(entry: Preference, taken: set[str]) -> str:
    return made_id(entry.situation.removeprefix("Asked this very question: "), taken, "learned")


def _remembered(editor: LibraryEditor, signal: Signal, question: Question) -> list[Preference]:
    """The project's own entries for the question, and then the general ones."""
    authorities = (
        Authority(DEFAULTS, editor.library.for_project(project)) for project in (signal.project, None)
    )
    return list(dict.fromkeys(entry for authority in authorities for entry in authority.remembered(question)))
