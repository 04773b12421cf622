"""Reads finished work against its goal, by night and in `surrogate audit`.

`criteria` draws from a goal what must be true of the work. `reviewer.Reviewer.review` then makes one model
call, in a fresh conversation, that gives evidence for each criterion and lists the decisions that the work
made without asking (`prompt`, `reply`). The model only proposes: `core.diff` finds each quote in the change,
and splits a large change into parts. `standing` puts each decision that something of the user's may settle
through the same rules as an asked question.
"""

__all__ = ["criteria", "reviewer", "submission"]
