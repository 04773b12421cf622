"""What the user has authorised: which grants and entries may settle which points."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from surrogate.core.language.acts import acts_in
from surrogate.core.language.options import plain, says_no
from surrogate.core.language.restated import beyond_the_seven
from surrogate.core.language.screen import lifted, strikes
from surrogate.core.mandate import Grant, Mandate, TaskSpec
from surrogate.core.preferences import Library, Preference
from surrogate.core.question import Answer, Question, spoken
from surrogate.core.rules.catalog import CATALOGS, Catalog, Point
from surrogate.core.text import folded

DEFAULTS = Mandate(tasks=())


@dataclass(frozen=True)
class Authority:
    """The mandate and one project's library, indexed so that a ruling need not search them."""

    mandate: Mandate
    library: Library

    @property
    def catalog(self) -> Catalog:
        return CATALOGS[self.mandate.catalog]

    @property
    def prose_red_lines(self) -> tuple[str, ...]:
        """The user's own red lines, which only a judge can apply."""
        return (*self.mandate.red_lines, *self.library.red_lines)

    @cached_property
    def needs_judge_for_red_lines(self) -> bool:
        """Code enforces the seven, so words that restate them need none, unless a task lifts one."""
        lifts = any(task.lift for task in self.mandate.tasks)
        return any(lifts or beyond_the_seven(line) for line in self.prose_red_lines)

    @cached_property
    def entries(self) -> dict[str, Preference]:
        return {entry.id: entry for entry in self.library.entries}

    def grants(self, task: TaskSpec | None) -> dict[str, Grant]:
        """The grants that reach the task, by the basis that cites each."""
        numbered = enumerate(self.mandate.grants, 1)
        return {f"grant:{n}": grant for n, grant in numbered if grant.covers_task(task.id if task else None)}

    def only_leans(self, entry: Preference, question: Question) -> str | None:
        """Why the entry may give this question a leaning but no answer."""
        if entry.suspended:
            return f"preference {entry.id} is suspended since you overturned it"
        for suspension in self.library.suspensions:
            if suspension.key == (entry.project, entry.id) and suspension.question == folded(question.text):
                return f"you overturned what preference {entry.id} answered to this very question"
        return f"preference {entry.id} has low confidence" if entry.confidence == "low" else None

    def remembered(self, question: Question) -> list[Preference]:
        """The entries made from this very question. The project's own outrank the general ones."""
        found = self._remembered.get(_wording(question.text, question.options), [])
        return [entry for entry in found if entry.project] or found

    @cached_property
    def _remembered(self) -> dict[tuple[str, frozenset[str]], list[Preference]]:
        index: dict[tuple[str, frozenset[str]], list[Preference]] = {}
        for entry in self.library.entries:
            if origin := entry.remembered:
                index.setdefault(_wording(origin.question, origin.options), []).append(entry)
        return index


def _wording(text: str, options: Iterable[str]) -> tuple[str, frozenset[str]]:
    return folded(text), frozenset(map(plain, options))


def bars_grant(grant: Grant, points: Iterable[Point]) -> str | None:
    """Why the catalog does not let this grant settle a question of these points."""
    for point in points:
        if point.users_own:
            return f"`{point.name}` questions are always held for you"
        if point.conditions:
            return f"`{point.name}` is answered only when it is asked with that tag, and its conditions hold"
        if ("about grant" if grant.about else "point grant") not in point.settled_by:
            return f"a `{point.name}` question needs a grant that says what it is `about`"
    return None


def bars_entry(mandate: Mandate, points: Iterable[Point], *, declines: bool) -> str | None:
    """Why the catalog or `infer` does not let a library entry settle a question of these points."""
    if not mandate.infer:
        return "the mandate turns inference off"
    for point in points:
        if "declining entry" in point.settled_by:
            if not declines:
                return f"a preference may only decline a change of `{point.name}`"
            # To decline is to keep to the task, which is a choice of approach.
            if not {point.name, "approach"} & {*mandate.infer}:
                return f"the mandate's `infer` lists neither `{point.name}` nor `approach`"
        elif "entry" not in point.settled_by:
            return f"a preference cannot settle a `{point.name}` question"
        elif not any(map(point.falls_under, mandate.infer)):
            return f"the mandate's `infer` does not list `{point.name}`"
    return None


def why_grant_cannot_apply(mandate: Mandate, grant: Grant) -> str | None:
    """Why no question of the night could be answered by this grant."""
    catalog = CATALOGS[mandate.catalog]
    point = catalog.find(grant.point)
    if grant.point and not point:
        return f"the {catalog.name} catalog has no point `{grant.point}`"
    if point and point.conditions:
        # Its answer is a condition in prose, and may well mention what it forbids.
        return None
    tasks = [task for task in mandate.tasks if grant.covers_task(task.id)]
    if lines := acts_in(grant.answer, lifted(*tasks)):
        return f"its answer crosses the red line `{lines[0]}`"
    return bars_grant(grant, [point] if point else [])


def why_entry_cannot_apply(mandate: Mandate | None, question: Question, answer: Answer) -> str | None:
    """Why an entry remembered from this answer would not settle the question when it comes again."""
    mandate = mandate or DEFAULTS
    chosen = (answer,) if isinstance(answer, str) else answer
    struck = {plain(strike.option): strike.line for strike in strikes(question, None)}
    lines = [struck[key] for key in map(plain, chosen if question.options else [""]) if key in struck]
    if lines := lines or ([] if question.options else acts_in(spoken(answer))):
        return f"the answer crosses the red line `{lines[0]}`"
    point = CATALOGS[mandate.catalog].find(question.point)
    return bars_entry(mandate, [point] if point else [], declines=all(map(says_no, chosen)))
