"""The graph that `depends_on` draws between tasks."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter


def find_cycle(depends_on: Mapping[str, Sequence[str]]) -> list[str]:
    """Tasks that each wait for the next, ending with the first again. Empty when there is no cycle."""
    try:
        TopologicalSorter(depends_on).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def reachable(start: str, edges: Mapping[str, Sequence[str]]) -> list[str]:
    """Every task that the edges lead to from `start`, directly or not. The nearest come first."""
    found, seen = [start], {start}
    for name in found:
        found += (new := [other for other in dict.fromkeys(edges.get(name, ())) if other not in seen])
        seen.update(new)
    return found[1:]
