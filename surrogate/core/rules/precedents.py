"""Keeping a night's rulings in agreement: which earlier ones the judge sees, and which holds are one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from surrogate.core.language.options import correspond, option_named
from surrogate.core.question import Precedent, Question, Ruling, spoken
from surrogate.core.rules.reading import Case
from surrogate.core.text import folded

MOST_SHOWN = 12
MOST_SEARCHED = 300


def related(question: Question, earlier: Sequence[Precedent]) -> list[Precedent]:
    """The precedents that share most words with the question, in the order in which they were given."""
    ours = _words(question)
    recent = earlier[-MOST_SEARCHED:]

    def closeness(at: int) -> tuple[float, int]:
        precedent, theirs = recent[at], _words(recent[at].question)
        # The user's answers and open holds matter even when they share no word, as across languages.
        weight = 0.2 if precedent.by_user or precedent.answer is None else 0
        return weight + len(ours & theirs) / (len(ours | theirs) or 1), at

    return [recent[at] for at in sorted(sorted(range(len(recent)), key=closeness)[-MOST_SHOWN:])]


def _words(question: Question) -> set[str]:
    text = folded(" ".join((question.text[-500:], *question.options))[:1000])
    return set(re.findall(r"[a-z0-9]{3,}|[\u4e00-\u9fff]", text))


def reconciled(case: Case, ruling: Ruling, earlier: Sequence[Precedent], same_as: str | None) -> Ruling:
    """The ruling in the light of the rest of the night. `same_as` is the hold that the judge proposed."""
    question = case.question
    if ruling.tier == "answer" or (ruling.tier == "hold" and ruling.basis):
        # One consent never covers two acts that are the user's alone.
        return ruling
    if ruling.tier == "infer" and any(_suspends(case, p) for p in earlier if p.basis == ruling.basis):
        reason = f"You overturned an answer from {ruling.basis} tonight, so it is suspended."
        ruling = Ruling(tier="hold", reason=reason, point=ruling.point, struck=ruling.struck)
    wording = _wording(question)
    twins = [p for p in earlier if question.form == "asked" and _wording(p.question) == wording]
    told = next((twin.answer for twin in reversed(twins) if twin.by_user), None)
    if told is not None:
        ruling = _beside_the_users_answer(case, ruling, [told] if isinstance(told, str) else [*told])
    if ruling.tier != "hold":
        return ruling
    # When a hold is tried again, those that came after it have joined it already.
    older = takewhile(lambda twin: not (case.task and twin.task == case.task.id), twins)
    for hold in (*older, *(p for p in earlier if p.id == same_as and p not in twins)):
        if _answer_would_serve(case, hold):
            return replace(ruling, same_as=hold.id)
    return ruling


def _suspends(case: Case, earlier: Precedent) -> bool:
    """Whether the user overturned that ruling, and meant it for this question too."""
    if not earlier.by_user or earlier.scope == "case":
        return False
    projects = {task.id: task.project for task in case.authority.mandate.tasks}
    here = case.task.project if case.task else None
    return earlier.scope == "always" or projects.get(earlier.task, here) == here


def _wording(question: Question) -> tuple[object, ...]:
    return *question.key[:2], sorted(map(folded, question.details))


def _beside_the_users_answer(case: Case, ruling: Ruling, told: list[str]) -> Ruling:
    """The user's answer in another task settles nothing here, but no inference may contradict it."""
    options = case.question.options
    standing = [option for option in options if all(option != strike.option for strike in ruling.struck)]
    answer = case.answer_of([option_named(words, standing) or "" for words in told]) or None
    if ruling.tier == "infer":
        if answer == ruling.answer or spoken(ruling.answer or "") == ", ".join(told):
            return ruling
        reason = f"Your earlier answer to this question differs from what {ruling.basis} points to."
        ruling = Ruling(tier="hold", reason=reason, point=ruling.point, struck=ruling.struck)
    if answer is None:
        return ruling
    return replace(ruling, leaning=answer, leaning_reason="You answered the same question so tonight.")


def _answer_would_serve(case: Case, hold: Precedent) -> bool:
    ours, theirs = case.question, hold.question
    projects = {task.id: task.project for task in case.authority.mandate.tasks}
    point = case.authority.catalog.find(theirs.point)
    return (
        case.task is not None
        # A team-flow gate is about its own change, however it is worded.
        and case.task.change is None
        and hold.answer is None
        and hold.basis is None
        and not (point and point.users_own)
        and hold.task != case.task.id
        and projects.get(hold.task, case.task.project) == case.task.project
        and "plan" not in (ours.form, theirs.form)
        and ours.multiple == theirs.multiple
        and correspond(ours.options, theirs.options)
    )
