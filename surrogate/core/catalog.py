"""The kinds of question, and who may settle each. A catalog is data; `core/rules.py` applies it."""

from dataclasses import dataclass
from typing import Literal

from surrogate.core.text import folded

# Who may settle a point besides the user, who always may.
Authority = Literal["point grant", "about grant", "entry", "declining entry"]


@dataclass(frozen=True, slots=True)
class Point:
    name: str
    # As the judge and the user read it.
    meaning: str
    settled_by: tuple[Authority, ...]

    @property
    def users_own(self) -> bool:
        return not self.settled_by

    @property
    def gravity(self) -> int:
        """The fewer who may settle it, the graver."""
        return -len(self.settled_by)


@dataclass(frozen=True, slots=True)
class Catalog:
    name: str
    points: dict[str, Point]

    def find(self, name: str | None) -> Point | None:
        """The point that a worker or judge named, in any letter case."""
        wanted = folded(name or "")
        return next((point for point in self.points.values() if point.name.lower() == wanted), None)


def _catalog(name: str, *points: Point) -> Catalog:
    return Catalog(name, {point.name: point for point in points})


ROUTINE: tuple[Authority, ...] = ("point grant", "about grant", "entry")
WIDENING: tuple[Authority, ...] = ("about grant", "declining entry")

GENERAL = _catalog(
    "general",
    Point("approach", "any choice of how to do the work, within the task", ROUTINE),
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
    Point("irreversible", "whether or how to do something that cannot be undone", ()),
)

CATALOGS = {catalog.name: catalog for catalog in (GENERAL,)}
