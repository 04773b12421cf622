"""Questions whose right ruling is known: labelled in a file, or answered by the user on earlier nights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from surrogate.core.errors import BadInput, Problem
from surrogate.core.language.options import option_named
from surrogate.core.mandate import TaskSpec
from surrogate.core.night.state import Decision, Night
from surrogate.core.night.user_acts import CHOICE_KINDS
from surrogate.core.question import Answer, Question
from surrogate.core.rules.authority import why_entry_cannot_apply
from surrogate.ruling.rows import InputLine, lines
from surrogate.store.document import Problems
from surrogate.store.home import Home
from surrogate.store.log import readable_nights


@dataclass(frozen=True, slots=True, kw_only=True)
class KnownCase:
    id: str
    question: Question
    # None when any answer would be wrong.
    expect: Answer | None
    # Whether a hold counts against coverage.
    answerable: bool
    task: TaskSpec | None = None
    # The task that its line names, whether or not a mandate has it.
    task_id: str | None = None
    # The stem of the library file beside the cases.
    library: str | None = None
    kind: str | None = None


def read_cases(path: Path, tasks: Sequence[TaskSpec] = ()) -> list[KnownCase]:
    """With no `tasks`, a case that names one is ruled without it."""
    problems, cases = Problems(), []
    with path.open("rb") as file:
        for line in lines(file, str(path)):
            with problems.gathered():
                cases.append(_labelled(line, tasks))
    problems.settle()
    if not cases:
        raise BadInput(Problem("there is no case in it", "write one JSON object a line", str(path)))
    return cases


def library_beside(cases: Path, stem: str) -> Path:
    candidates = [cases.parent / f"{stem}{suffix}" for suffix in (".yaml", ".yml", ".md")]
    if found := next((path for path in candidates if path.is_file()), None):
        return found
    fix = f"put {stem}.yaml beside the cases, or name a library with --preferences"
    raise BadInput(Problem(f"the library `{stem}` is missing", fix, str(cases)))


def _labelled(line: InputLine, tasks: Sequence[TaskSpec]) -> KnownCase:
    row = line.row()
    expect = (
        _among_options(row.expect or (), row.asked()) if row.options or not row.expect else str(row.expect)
    )
    hold = isinstance(row.expect, str) and row.expect.strip().upper() == "HOLD"
    if hold and row.expect not in row.options:
        expect = None
    elif expect is None:
        raise line.wrong("`expect` is not one of the options", 'copy the right option, or write "HOLD"')
    return KnownCase(
        id=f"line {line.number}" if row.id is None else str(row.id),
        question=row.asked(),
        expect=expect,
        answerable=expect is not None,
        task=line.task_among(tasks) if tasks else None,
        task_id=row.task,
        library=row.library,
        kind=row.kind,
    )


def _among_options(answer: Answer | list[str], question: Question) -> Answer | None:
    named = [
        option_named(words, question.options) for words in ([answer] if isinstance(answer, str) else answer)
    ]
    chosen = tuple(option for option in named if option)
    if not chosen or len(chosen) < len(named):
        return None
    return chosen if question.multiple or len(chosen) > 1 else chosen[0]


def past_answers(home: Home) -> list[KnownCase]:
    """The questions that the user answered, overturned or confirmed. Their latest word on each counts."""
    cases = {}
    for night in readable_nights(home):
        for decision in night.decisions.values():
            if case := _answered(night, decision):
                cases[night.tasks[decision.task].spec.project, decision.question.key] = case
    return list(cases.values())


def _answered(night: Night, decision: Decision) -> KnownCase | None:
    question, answer = decision.question, decision.answer
    theirs = decision.user_answer is not None or decision.confirmed
    if decision.kind not in CHOICE_KINDS or answer is None or not theirs:
        return None
    expect = _among_options(answer, question)
    # Words of their own cannot be compared with a ruling, unless they were said against one.
    if expect is None and not (decision.overturned and question.options):
        return None
    as_ruled = replace(question, point=decision.ruling.point or question.point)
    return KnownCase(
        id=decision.id,
        question=question,
        expect=expect,
        answerable=expect is not None and not why_entry_cannot_apply(night.mandate, as_ruled, expect),
        task=night.tasks[decision.task].spec,
        kind="overturned" if decision.overturned else "confirmed" if decision.confirmed else "answered",
    )
