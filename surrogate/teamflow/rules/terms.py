"""What the mandate allows at one of team-flow's points, before any file is read."""

from dataclasses import dataclass
from functools import cached_property

from surrogate.core.language.options import plain
from surrogate.core.mandate import Grant, TaskSpec
from surrogate.core.rules.authority import Authority
from surrogate.teamflow.rules.change import State, approved
from surrogate.teamflow.rules.choices import is_stock, mode_named, withholds

# Points that need no grant, and what settles each. A grant whose answer is `hold` keeps one for the user.
SELF_GRANTED = {
    "DP-0": "catalog:DP-0",
    "DP-1": "mandate:requirements",
    "DP-4": "mandate:execution_mode",
    "G4": "catalog:G4",
}


@dataclass(frozen=True)
class Terms:
    authority: Authority
    task: TaskSpec | None
    point: str

    @cached_property
    def grants(self) -> dict[str, Grant]:
        """A grant for this task outranks one for every task."""
        grants = self.authority.grants(self.task).items()
        ours = {basis: grant for basis, grant in grants if grant.point == self.point}
        return {basis: grant for basis, grant in ours.items() if grant.tasks} or ours

    @property
    def words(self) -> list[str]:
        return [grant.answer for grant in self.grants.values()]

    @property
    def basis(self) -> str | None:
        return next(iter(self.grants), SELF_GRANTED.get(self.point))

    def grant_fault(self) -> str | None:
        if any(map(withholds, self.words)):
            return f"the mandate keeps {self.point} for you"
        return None if self.basis else f"the mandate does not grant {self.point} for this change"

    def scope_fault(self) -> str | None:
        return (
            None if self.task and self.task.requirements else "the mandate states no scope (`requirements`)"
        )

    @property
    def own_conditions(self) -> list[str]:
        """What the user asks beyond the catalog's conditions. Only a model can check that."""
        modes = ("inline", "batch-inline", "sdd") if self.point == "DP-4" else ()
        return [
            words for words in self.words if not is_stock(words, self.point) and plain(words) not in modes
        ]

    @cached_property
    def modes(self) -> set[str]:
        named = [(self.task and self.task.execution_mode) or "", *self.words]
        return {mode for mode in map(mode_named, named) if mode}

    def mode_fault(self, *, tweak: bool) -> str | None:
        if self.task and self.task.execution_mode == "TDD":
            return "the mandate names TDD, but team-flow's modes are inline, batch-inline and sdd"
        if len(self.modes) != 1:
            return f"the mandate names {' and '.join(sorted(self.modes)) or 'no execution mode'}"
        return "a tweak allows only inline" if tweak and self.modes != {"inline"} else None


def architecture_fault(task: TaskSpec | None, at_bedtime: State) -> str | None:
    """Why the architecture gate had not passed at bedtime. The user's word outranks the state file."""
    if task and task.architecture_gate:
        return None if task.architecture_gate == "passed" else "the mandate says that it has not passed"
    if approved(at_bedtime, "DP-A") or at_bedtime.get("workflow") in ("hotfix", "tweak"):
        return None
    return "the state file had no approval in `dp_a_result` at bedtime"
