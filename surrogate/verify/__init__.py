"""Decides whether finished work is `done`.

`verifier.Verifier.verify` is the way in. It reads the task's diff (`changes`) and hands it to `examination`,
which asks in turn: does the diff stay in bounds (`bounds`)? Do the checks pass in a fresh tree
(`check_runner`, with `junit` and `runners` to read their results), compared with the same checks on the base
(`runs`, `grading`)? Were tests or their settings weakened to get there (`weakened`, `check_definitions`)?
Work that gets through is read by a model in a new conversation (the `review` package), and `reviewed`
makes a verdict of that. The worker's word never counts.
"""

__all__ = [
    "cases",
    "check_definitions",
    "check_runner",
    "differences",
    "edits",
    "grading",
    "runs",
    "verifier",
]
