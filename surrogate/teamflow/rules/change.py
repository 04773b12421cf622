"""A team-flow change, as its files show it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256

STATE_FILE, BRIEF, CONTRACT, MATRIX = (
    ".team-flow.yaml",
    "change-brief.md",
    "execution-contract.md",
    "test-matrix.md",
)
# A name that ends in a slash is a folder of Markdown files.
PLANNING = ("proposal.md", "specs/", "design.md", "tasks.md")
# What a ruling at each point rests on.
PAPERS = {
    "DP-0": (BRIEF,),
    "DP-1": (BRIEF, "proposal.md"),
    "DP-A": ("architecture/",),
    "DP-2": (BRIEF, *PLANNING),
    "DP-3": (BRIEF, *PLANNING, CONTRACT, MATRIX),
    "DP-4": (CONTRACT,),
    "G4": (CONTRACT,),
    "Step 5b E2E": (MATRIX,),
}
STATES = ("exploring", "specifying", "bridging", "approved-for-build", "executing", "closing")
# Where the state file records each approval.
RESULTS = {f"DP-{n}": f"dp_{n.lower()}_result" for n in "01A234567"}

State = Mapping[str, str]

_E2E_CELL = re.compile(r"\|[ `*]*e2e[ `*]*(?=\|)", re.IGNORECASE)
_BY_EYE = re.compile(
    r"\b(?:manual(?:ly)?|by hand|by eye|visual(?:ly)?)\b|人工|手工|手动|目测|肉眼", re.I | re.A
)


def parse_state(text: str) -> dict[str, str]:
    """Not YAML, since team-flow writes values unquoted. The last duplicate wins, and null is absent."""
    rows = (line.strip().partition(":") for line in text.split("\n"))
    values = {key.strip(): value.strip() for key, colon, value in rows if colon and not key.startswith("#")}
    return {key: value for key, value in values.items() if value not in ("", "null")}


def recorded(state: State, point: str) -> str | None:
    """What the state file says of a point. team-flow takes any text there for approval."""
    confirmed = point == "DP-0" and state.get("dp_0_confirmed") == "true"
    return state.get(RESULTS.get(point, "")) or ("confirmed" if confirmed else None)


def approved(state: State, point: str) -> bool:
    """As `recorded`, less the texts that plainly are no approval."""
    text = (recorded(state, point) or "no").lower().strip("\"' ") or "no"
    return not re.match(
        r"(?:no|not|hold|held|pending|reject\w*|revise)\b|挂起|待|未|不|退回|驳回", text, re.A
    )


def stage(state: State) -> int:
    """How far along `STATES` it is."""
    name = state.get("state", "exploring")
    return STATES.index(name) if name in STATES else STATES.index("executing") if name == "debugging" else 0


@dataclass(frozen=True, kw_only=True)
class TeamFlowChange:
    state: State = field(default_factory=dict)
    # The state before the night's worker could write to it.
    at_bedtime: State = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    # Files that are there but were not read, and why.
    unread: Mapping[str, str] = field(default_factory=dict)

    def papers(self, point: str) -> dict[str, str]:
        return _among(self.files, PAPERS[point])

    def digest(self, point: str) -> str | None:
        """Changes when something that a ruling at the point rests on does."""
        if point not in PAPERS:
            return None
        facts = {"DP-3": self.matrix_fault(), "DP-4": self.is_tweak}.get(point)
        return sha256(ascii((self.papers(point), self.unreadable(point), facts)).encode()).hexdigest()

    def unreadable(self, point: str) -> str | None:
        return "; ".join(f"{name} {why}" for name, why in _among(self.unread, PAPERS[point]).items()) or None

    def lacks(self, *names: str) -> str | None:
        absent = [name for name in names if not any(map(str.strip, _among(self.files, (name,)).values()))]
        return f"{', '.join(absent)} {'are' if absent[1:] else 'is'} missing or blank" if absent else None

    @property
    def is_tweak(self) -> bool:
        return self.state.get("workflow") == "tweak"

    def brief_fault(self) -> str | None:
        if lack := self.unreadable("DP-0") or self.lacks(BRIEF):
            return f"{lack}, so there is nothing to inherit"
        parts = re.split(r"(?m)^---[ \t\r]*$", self.files[BRIEF].lstrip(), maxsplit=2)
        front = parse_state(parts[1]) if len(parts) == 3 and not parts[0] else {}
        if front.get("upstream_source", "").strip("\"'") != "orchestrator":
            return f"{BRIEF} has no `upstream_source: orchestrator` in its front matter"
        return None if parts[2].strip() else f"{BRIEF} says nothing"

    def matrix_fault(self) -> str | None:
        """team-flow's own check, less the excuses that a worker could have written for itself tonight."""
        if not self.state:
            return f"{STATE_FILE} {self.unread.get(STATE_FILE, 'is missing or blank')}"
        if _excuses_matrix(self.state) and _excuses_matrix(self.at_bedtime):
            return None
        if "## Test Matrix" not in self.files.get(CONTRACT, ""):
            fault: str | None = f"{CONTRACT} has no `## Test Matrix`"
        else:
            fault = self.lacks(MATRIX)
        excused_tonight = fault and _excuses_matrix(self.state)
        return f"{fault}, and the state file did not excuse that at bedtime" if excused_tonight else fault

    def e2e_fault(self) -> str | None:
        if lack := self.unreadable("Step 5b E2E") or self.lacks(MATRIX):
            return lack
        cases = [row for row in self.files[MATRIX].split("\n") if _E2E_CELL.search(row)]
        if any(map(_BY_EYE.search, cases)):
            return f"an e2e case in {MATRIX} is judged by a person"
        return None if cases else f"{MATRIX} has no case of the `e2e` tier"


def _among(files: Mapping[str, str], names: tuple[str, ...]) -> dict[str, str]:
    folders = tuple(name for name in names if name.endswith("/"))
    return {name: text for name, text in files.items() if name in names or name.startswith(folders)}


def _excuses_matrix(state: State) -> bool:
    skipped = state.get("test_matrix_skipped") == "true" and "test_matrix_skip_reason" in state
    return skipped or (bool(state) and "schema_version" not in state)
