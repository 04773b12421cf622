"""The subcommands of `surrogate prefs`.

`command` has those that edit the user's own library, `learn` those that make and settle proposals, and
`overlay` those that look after what was learned. `remembering` serves the morning's `--remember`.
"""

__all__ = ["command", "remembering"]
