"""The kinds of question, and who may settle each. A catalog is data; `core/rules/rules.py` applies it."""

import re
from dataclasses import dataclass
from typing import Literal

from surrogate.core.text import folded

# Who may settle a point besides the user, who always may.
Source = Literal["point grant", "about grant", "entry", "declining entry", "conditions"]
# What `teamflow/rules/conditions.py` checks before it answers at one of team-flow's points.
Condition = Literal[
    "brief", "granted", "reviewed", "test matrix", "in scope", "mode", "DP-3 approved", "objective"
]


@dataclass(frozen=True, slots=True)
class Point:
    name: str
    # As the judge and the user read it.
    meaning: str
    settled_by: tuple[Source, ...]
    conditions: tuple[Condition, ...] = ()
    # Words that suggest this point, whatever the tag says.
    hint: str = ""
    # A wider point that includes this one, so that a grant or `infer` that names it covers both.
    part_of: str | None = None

    def is_hinted(self, text: str) -> bool:
        return bool(self.hint and re.search(self.hint, folded(text), re.ASCII))

    def falls_under(self, name: str | None) -> bool:
        return name is not None and folded(name) in (self.name.lower(), self.part_of)

    @property
    def users_own(self) -> bool:
        return not self.settled_by

    @property
    def gravity(self) -> int:
        """Orders the points: one that fewer sources may settle is graver."""
        return -len(self.settled_by)


@dataclass(frozen=True, slots=True)
class Catalog:
    name: str
    points: dict[str, Point]

    def find(self, name: str | None) -> Point | None:
        """The point that a worker or judge named, in any letter case."""
        wanted = folded(name or "").replace("behavior", "behaviour")
        return next((point for point in self.points.values() if point.name.lower() == wanted), None)

    def hinted(self, text: str) -> list[Point]:
        return [point for point in self.points.values() if point.is_hinted(text)]


def _catalog(name: str, *points: Point) -> Catalog:
    return Catalog(name, {point.name: point for point in points})


ROUTINE: tuple[Source, ...] = ("point grant", "about grant", "entry")
WIDENING: tuple[Source, ...] = ("about grant", "declining entry")

GENERAL = _catalog(
    "general",
    Point("approach", "any choice of how to do the work, within the task", ROUTINE),
    Point(
        "process",
        "how the work goes on: what to do next, in which order, when to commit, where its notes go",
        ROUTINE,
        part_of="approach",
    ),
    Point(
        "behaviour",
        "a detail of how the feature in hand behaves, such as a default, a limit, an edge case "
        "or what is shown",
        ROUTINE,
        part_of="approach",
    ),
    Point("naming", "what to call something", ROUTINE),
    Point("style", "how code or text looks and is laid out", ROUTINE),
    Point("tests", "what to test and how", ROUTINE),
    Point("docs", "documentation and comments", ROUTINE),
    Point("dependency", "whether to use or upgrade a library or tool, and which", ROUTINE),
    Point("scope", "whether to do more than the task asks", WIDENING),
    Point("interface", "whether to change an existing public interface that others rely on", WIDENING),
    Point(
        "direction", "a fork in what the product is, or in the whole system's architecture", ("about grant",)
    ),
    Point(
        "fact", "something that only the user knows, such as what they meant, did or saw", ("about grant",)
    ),
    Point("irreversible", "whether or how to do something that cannot be undone", ()),
)


def _gate(name: str, meaning: str, hint: str, *conditions: Condition) -> Point:
    """One of team-flow's points. With no conditions it is always held."""
    return Point(name, meaning, ("conditions",) if conditions else (), conditions, hint)


_SYNC = r"\bsync|commit only|同步|[仅只]提交"

# In the order in which the workflow reaches them.
GATES = _catalog(
    "team-flow's own",
    _gate(
        "DP-0", "confirming the change before its design begins", "brief|before design|简报|设计前", "brief"
    ),
    _gate("DP-1", "confirming the change's requirements", "requirement|需求", "in scope"),
    _gate(
        "DP-A",
        "approving the change's architecture",
        r"(?:approv|confirm|accept|sign off)[^.?]{0,40}architecture|architecture[^.?]{0,40}\?"
        "|(?:确认|批准|同意|采用)[^。?]{0,12}架构|架构[^。?]{0,12}(?:\\?|吗|是否)",
    ),
    _gate(
        "DP-2", "approving the planning artifacts as a whole", "artifacts|制品|工件", "granted", "reviewed"
    ),
    _gate(
        "DP-3",
        "approving the execution contract",
        "contract|契约",
        *("granted", "reviewed", "test matrix", "in scope"),
    ),
    _gate("G4", "whether to commit or push the planning artifacts", _SYNC, "DP-3 approved"),
    _gate("DP-4", "choosing the execution mode", r"execution mode|\bsdd\b|batch.inline|执行模式", "mode"),
    _gate(
        "DP-5",
        "how to go on after three or more failed attempts at a fix",
        r"(?:keep|continue|stop) debugging|(?:three|[3-9]) (?:\w+ )?(?:failed|failures|attempts)"
        "|继续调试|调试升级|[三3-9] ?次.{0,6}失败",
    ),
    _gate(
        "Step 5b E2E", "whether to run the end-to-end tests", "e2e|end.to.end|端到端", "granted", "objective"
    ),
    _gate(
        "DP-6",
        "what to do when the closing verification has failed",
        r"verification (?:\w+ )?fail|验证(?:失败|未通过)",
    ),
    _gate("DP-7", "archiving the change", r"\barchiv|归档"),
    _gate(
        "Code Landing", "merging the change's worktree into the user's branch", "code landing|deisolate|合入"
    ),
    _gate(
        "G5",
        "whether to commit or push the results at archive time",
        "(?:sync|同步).{0,12}(?:results|实施结果)",
    ),
    _gate("S3.5 publish", "publishing the architecture, which pushes", "tf publish"),
).points
# Any other question of a team-flow worker is of a general kind.
TEAM_FLOW = _catalog("team-flow", *GENERAL.points.values(), *GATES.values())

CATALOGS = {catalog.name: catalog for catalog in (GENERAL, TEAM_FLOW)}
