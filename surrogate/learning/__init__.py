"""Turning the user's answers into preferences.

`signals` and `transcripts` collect examples of how the user decides. The `pipeline` turns them into
proposals, by counting (`patterns`) or with a model (`proposer`), has each one criticised, and rules past
questions again with the change in place (`gate`). `remember` keeps a single answer. Every change is made by
`library_editor`, in an overlay that can be rolled back. `rebase` carries a change over the user's edit.
"""

__all__ = [
    "asking",
    "gate",
    "library_editor",
    "notebook",
    "patterns",
    "pipeline",
    "proposals",
    "rebase",
    "remember",
    "signals",
    "transcripts",
]
