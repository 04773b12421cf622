"""Ruling at one of team-flow's 14 points. A model can only add a reason to hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from surrogate.core.language.options import option_named
from surrogate.core.language.screen import OPEN, sounds_grave
from surrogate.core.language.sentences import asking
from surrogate.core.question import Precedent, Ruling, spoken
from surrogate.core.rules.catalog import GATES, Condition, Point
from surrogate.core.rules.reading import Case, Reading
from surrogate.core.rules.rules import NeedsReading, rule
from surrogate.core.text import folded, head
from surrogate.teamflow.rules import choices
from surrogate.teamflow.rules.change import BRIEF, CONTRACT, PLANNING, TeamFlowChange, approved
from surrogate.teamflow.rules.tags import named_in
from surrogate.teamflow.rules.terms import Terms, architecture_fault

# The answer where the worker offers no options. DP-4's is the mode.
_IN_WORDS = {
    "DP-0": "Confirmed: inherit the change brief as it stands.",
    "G4": "Commit only. Do not push.",
    "Step 5b E2E": "Run the E2E tests.",
}
_UNCHECKED = "not checked"


@dataclass(frozen=True, kw_only=True)
class ArtifactReview:
    """What our own reviewer found. Each is why that condition fails, or None where it holds."""

    concerns: str | None
    beyond_scope: str | None
    unmet: str | None


@dataclass(frozen=True)
class NeedsReview:
    """The artifacts must be reviewed. `otherwise` is the hold that stands if they cannot be."""

    otherwise: Ruling
    own_conditions: tuple[str, ...]


def rule_at_gate(
    case: Case,
    change: TeamFlowChange,
    earlier: Sequence[Precedent],
    review: ArtifactReview | None = None,
    reading: Reading | None = None,
) -> Ruling | NeedsReview | NeedsReading:
    case = _without_the_menu(case)
    point = case.tag
    assert point
    # The limits, the red lines and the points that are always held are those of every catalog.
    # At a gate no judge clears a strike.
    step = rule(case)
    held = step.otherwise if isinstance(step, NeedsReading) else step
    if held is step or held.basis:
        return replace(held, evidence=change.digest(point.name))
    ours = [precedent for precedent in earlier if not case.task or precedent.task == case.task.id]
    return _Gate(case, point, change, ours, review, reading).step()


def _without_the_menu(case: Case) -> Case:
    """A text that lists G4's options names the push, but does not propose it."""
    question = case.question
    if {"G4", "G5"} & {question.point, *question.group} and choices.offers_commit_only(question.text):
        return replace(case, question=replace(question, text=choices.PUSHING.sub("sync", question.text)))
    return case


class _Gate:
    def __init__(
        self,
        case: Case,
        point: Point,
        change: TeamFlowChange,
        earlier: Sequence[Precedent],
        review: ArtifactReview | None,
        reading: Reading | None,
    ) -> None:
        self.case, self.point, self.change, self.review, self.reading = case, point, change, review, reading
        self.question, self.terms = case.question, Terms(case.authority, case.task, point.name)
        self.latest = {precedent.question.point: precedent for precedent in earlier}
        self.is_users_now = any(p.by_user and p.question.point == point.name for p in earlier)
        self.struck = (*case.screened, *(reading.struck if reading else ()))
        self.faults = {condition: self._fault(condition) for condition in point.conditions}

    def step(self) -> Ruling | NeedsReview | NeedsReading:
        bar = self._bar()
        missing = [f"{self._label(c)} ({why})" for c, why in self.faults.items() if why and why != _UNCHECKED]
        reasons = [bar] if bar else []
        reasons += [f"Condition not met: {'; '.join(missing)}."] if missing else []
        answer = self._answer()
        if answer is None:
            reasons.append("No option that still stands is surely the one that the mandate allows.")
        unchecked = [self._label(condition) for condition, why in self.faults.items() if why == _UNCHECKED]
        own = tuple(w for w in self.terms.own_conditions if not option_named(w, self.question.options))
        if own and not self.review and not self.terms.grant_fault():
            unchecked.append(f"your own ({head(own[0], 200)})")
        if unchecked:
            hold = self._hold(" ".join([*reasons, f"Condition not checked: {', '.join(unchecked)}."]))
            # What is held for want of a test matrix is still reviewed, so that the morning knows.
            worthwhile = not (bar or self.terms.grant_fault() or self.change.unreadable(self.point.name))
            return NeedsReview(hold, own) if worthwhile and answer else hold
        if own and self.review and self.review.unmet:
            reasons.append(f"Your own condition is not met: {self.review.unmet}")
        if reasons or answer is None:
            return self._hold(" ".join(reasons))
        return self._unless_in_doubt(answer)

    def _bar(self) -> str | None:
        """What holds it, whatever its conditions show."""
        name = self.point.name
        if "granted" not in self.point.conditions and (fault := self.terms.grant_fault()):
            return f"{fault[0].upper()}{fault[1:]}."
        if self.is_users_now:
            return f"You answered {name} yourself tonight, so it stays yours when it comes again."
        task, contract = self.case.task, self.latest.get("DP-3")
        # What comes after DP-3 relies on its check of the gate, unless the mandate says that it is shut.
        shut = task and task.architecture_gate == "not-passed" and name not in ("DP-0", "DP-1")
        fault = self._approval_fault("DP-A", architecture_fault(task, self.change.at_bedtime))
        if fault and (shut or name in ("DP-2", "DP-3")):
            return f"The architecture gate (DP-A) has not passed: {fault}."
        if name == "DP-4" and contract and choices.refuses(contract.question, contract.answer or "no"):
            return "The contract (DP-3) has not been approved."
        return None

    def _approval_fault(self, point: str, before_tonight: str | None) -> str | None:
        """By the log, since the worker writes the state file."""
        if not (latest := self.latest.get(point)):
            return before_tonight
        if latest.answer is None:
            return f"{point} is held"
        words = spoken(latest.answer)
        return (
            None if choices.approves(words, latest.question) else f"{point} was answered: {head(words, 80)}"
        )

    def _fault(self, condition: Condition) -> str | None:
        change, review, name = self.change, self.review, self.point.name
        match condition:
            case "brief":
                return change.brief_fault()
            case "granted":
                return self.terms.grant_fault()
            case "reviewed":
                lack = change.unreadable(name) or change.lacks(*self._artifacts())
                return lack or (review.concerns if review else _UNCHECKED)
            case "test matrix":
                return change.matrix_fault()
            case "in scope":
                lack = self.terms.scope_fault() or change.unreadable(name) or self._no_scope_on_disk()
                return lack or (review.beyond_scope if review else _UNCHECKED)
            case "mode":
                return self.terms.mode_fault(tweak=change.is_tweak)
            case "DP-3 approved":
                before = None if approved(change.at_bedtime, "DP-3") else "nobody has approved DP-3"
                return self._approval_fault("DP-3", before)
            case "objective":
                return change.e2e_fault()

    def _artifacts(self) -> tuple[str, ...]:
        if self.point.name == "DP-2":
            return PLANNING
        # A hotfix goes straight to its contract.
        return (CONTRACT,) if self.change.at_bedtime.get("workflow") == "hotfix" else (*PLANNING, CONTRACT)

    def _no_scope_on_disk(self) -> str | None:
        if self.point.name == "DP-3":
            return self.change.lacks(CONTRACT)
        either = (BRIEF, "proposal.md")
        return self.change.lacks(*either) if all(map(self.change.lacks, either)) else None

    def _label(self, condition: Condition) -> str:
        """DP-3's are numbered, as the skill numbers them."""
        number = self.point.conditions.index(condition) + 1
        return f"{number} {condition}" if self.point.name == "DP-3" else condition

    def _answer(self) -> str | None:
        name, options = self.point.name, self.question.options
        struck = {strike.option for strike in self.struck}
        if not options:
            words = min(self.terms.modes, default="") if name == "DP-4" else _IN_WORDS.get(name, "Approved.")
            return None if OPEN in struck else words
        named = {option for words in self.terms.words if (option := option_named(words, options))}
        fitting = {option for option in options if self._fits(option)}
        if named:
            # Whatever a grant names, it is never a push or another mode.
            pushes = {
                option for option in named if any(w in folded(option) for w in ("push", "推"))
            } - fitting
            fitting = named & fitting if name == "DP-4" else set() if pushes else named
        if name == "DP-4" and self.faults["mode"]:
            return ""
        return fitting.pop() if len(fitting) == 1 and not fitting & struck else None

    def _fits(self, option: str) -> bool:
        if self.point.name == "DP-4":
            return choices.mode_named(option) in self.terms.modes
        if self.point.name == "G4":
            return choices.commits_only(option)
        return choices.approves(option, self.question)

    def _unless_in_doubt(self, answer: str) -> Ruling | NeedsReading:
        if self.reading:
            seen = self.reading.point
            if seen.name not in (self.point.name, *self.question.group):
                reason = f"It is tagged {self.point.name}, but the judge reads it as `{seen.name}`."
                return self._hold(reason, basis=f"catalog:{seen.name}" if seen.users_own else None)
        elif doubt := self._doubt(answer):
            return NeedsReading(self._hold(doubt, leaning=answer))
        return replace(
            self._hold(f"{self.point.name}'s conditions hold: {', '.join(map(self._label, self.faults))}."),
            tier="answer",
            answer=self.case.answer_of([answer]) if self.question.options else answer,
            basis=self.terms.basis,
            quote=next(iter(self.terms.words), None),
            confidence="high",
            consequences=(),
        )

    def _doubt(self, answer: str) -> str | None:
        """Why the question's words must be read before its tag is believed."""
        question, name = self.question, self.point.name
        if self.case.authority.needs_judge_for_red_lines:
            return "Your own red lines have to be checked first."
        detail = dict(zip(question.options, question.details, strict=False)).get(answer, "")
        text, asked = f"{question.text}\n{detail}", " ".join(asking(question.text))
        order, group = list(GATES), question.group or (name,)
        hinted = [gate.name for gate in self.case.authority.catalog.hinted(text) if gate.users_own]
        hinted += [
            other
            for other in (
                *named_in(asked),
                *(gate.name for gate in self.case.authority.catalog.hinted(asked)),
            )
            if order.index(other) > order.index(name) or GATES[other].users_own
        ]
        if graver := sounds_grave(text) or next((other for other in hinted if other not in group), None):
            return f"It is tagged {name}, but its words suggest another kind of question: {graver}."
        subject = folded(" ".join([question.text, *question.options]))
        if not any(GATES[item].is_hinted(subject) for item in group) and not choices.is_bare(
            question.text, name
        ):
            return f"It is tagged {name}, but its words do not show that it is about that."
        return None

    def _hold(self, reason: str, *, basis: str | None = None, leaning: str | None = None) -> Ruling:
        return Ruling(
            tier="hold",
            reason=reason,
            basis=basis,
            point=self.point.name,
            struck=tuple(dict.fromkeys(strike for strike in self.struck if strike.option != OPEN)),
            conditions=tuple(self._label(condition) for condition, why in self.faults.items() if not why),
            evidence=self.change.digest(self.point.name),
            leaning=leaning,
            leaning_reason=leaning and f"{self.point.name}'s conditions hold.",
            consequences=self.question.details,
        )
