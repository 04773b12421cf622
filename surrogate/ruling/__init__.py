"""Ruling on a question: the rules of `core/rules`, with the judge that they call for.

`ruler.Ruler.rule` is the one way to a ruling. It builds the judge's `prompt`, turns the `reply` into a
reading, and hands that back to the rules until they decide. The rest serves `decide` and `rehearse`: `rows`
and `stream` read questions as JSON lines, `cases` are questions whose right ruling is known, and
`rehearsal` scores them.
"""

__all__ = ["cases", "rehearsal", "rows", "ruler", "stream"]
