"""The decision log of team-flow's skill: one row a line, with `|` between the columns.

`rows` is the format, `writer` turns our events into rows, and `reader` makes a report from such a log.
"""

__all__ = ["reader", "writer"]
