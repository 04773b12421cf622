"""Whether a question is answered, inferred or held.

Start at `rules.rule`. It takes a `Case` (a question, its task, and the user's `Authority`) and the judge's
readings so far, and returns a ruling or asks for one more reading; `surrogate/ruling` fetches those.
`catalog` lists the kinds of question ("points") and who may settle each, `authority` indexes the user's
grants and entries, `reading` checks what a judge proposes, and `precedents` keeps one night's rulings
consistent. `standing` applies a ruling to a decision that was made without asking.
"""

__all__ = ["authority", "catalog", "precedents", "reading", "rules", "standing"]
