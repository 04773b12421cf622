"""The table of grants in the team-flow skill's mandate."""

import re

from surrogate.core.naming import suggestion
from surrogate.core.rules.catalog import GATES
from surrogate.core.text import folded, head
from surrogate.store.document import Node, Problems
from surrogate.store.markdown import MarkdownLine
from surrogate.teamflow.rules.terms import SELF_GRANTED

COLUMNS = ("决策点", "授权", "条件")
ROW_FIX = "write `| DP-1 | 条件代答 | the condition |`"

_GRANTS = {"代答": True, "条件代答": True, "挂起": False, "hold": False}
_SPELLINGS = {name.lower().replace(" ", "").replace("-", ""): name for name in GATES} | {
    "s3.5": "S3.5 publish",
    "step5b": "Step 5b E2E",
    "e2e": "Step 5b E2E",
}
_REMARK = re.compile(r"[(（]([^()（）]*)[)）]$")


def with_remark(text: str) -> tuple[str, str]:
    """A value, and the remark in brackets after it."""
    found = _REMARK.search(text)
    return (text[: found.start()].strip("*` "), found[1].strip()) if found else (text, "")


def grants_in(rows: list[MarkdownLine], problems: Problems) -> list[Node]:
    columns, grants = list(COLUMNS), []
    seen: dict[str, int] = {}
    for row in rows:
        if set(COLUMNS[:2]) <= set(row.cells):
            columns = row.cells
            continue
        with problems.gathered():
            points, answer = _row(row, columns)
            for point in points:
                if seen.setdefault(point, row.number) != row.number:
                    raise row.node().wrong(f"{point} has a row on line {seen[point]} too", "keep one")
                # A point that needs no grant is held only if the mandate says so.
                if words := answer or ("挂起" if point in SELF_GRANTED else None):
                    grants.append(
                        row.node({"point": row.node(point, "point"), "answer": row.node(words, "answer")})
                    )
    return grants


def _row(row: MarkdownLine, columns: list[str]) -> tuple[list[str], str | None]:
    """The row's points, and its condition unless they are held."""
    cells, at_point, at_grant = row.cells, columns.index(COLUMNS[0]), columns.index(COLUMNS[1])
    if len(cells) <= max(at_point, at_grant):
        raise row.node().wrong(f"the row {row.shown} cannot be read", ROW_FIX)
    kind, remark = with_remark(cells[at_grant])
    if folded(kind) not in _GRANTS:
        what = f"the row {row.shown} cannot be read: 授权 is {head(kind, 30)!r}"
        raise row.node().wrong(what, "write 代答, 条件代答 or 挂起")
    rest = [cell for at, cell in enumerate(cells) if at not in (at_point, at_grant)]
    condition = " | ".join(part for part in (remark, *rest) if part.strip("-—–/ ")) or kind
    return _points(row, with_remark(cells[at_point])[0]), condition if _GRANTS[folded(kind)] else None


def _points(row: MarkdownLine, cell: str) -> list[str]:
    points = []
    for part in re.split(r"[/,、+&和与]", re.sub("[‐‑–—−]", "-", folded(cell)).replace(" ", "")):
        span = re.fullmatch(r"dp-?([0-7])(?:[~〜至到-]|\.\.\.?)(?:dp-?)?([0-7])", part)
        name = part.replace("-", "")
        if span and span[1] < span[2]:
            points += [f"DP-{n}" for n in range(int(span[1]), int(span[2]) + 1)]
        elif name in _SPELLINGS or (points and f"dp{name}" in _SPELLINGS and points[-1].startswith("DP")):
            points.append(_SPELLINGS.get(name) or _SPELLINGS[f"dp{name}"])
        else:
            what = f"the row {row.shown} cannot be read: {head(part, 30)!r} is no team-flow point"
            raise row.node().wrong(what, suggestion(part, GATES))
    return list(dict.fromkeys(points))
