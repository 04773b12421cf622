"""The product's logic, with no I/O and no clock: whatever it needs is passed in.

The modules here are value types (`mandate`, `preferences`, `question`, `work`, `errors`) and small helpers.
Three rooms stand on them. `night` is a night's state, as a fold over the events in its log. `rules` decides
whether a question is answered or held. `language` has the guesses at what English and Chinese words mean.
`rules` uses `language`, and `night` uses neither.
"""

__all__ = [
    "diff",
    "errors",
    "expressions",
    "graph",
    "ids",
    "language",
    "mandate",
    "naming",
    "night",
    "placeholders",
    "preferences",
    "question",
    "rules",
    "secrets",
    "settings_text",
    "text",
    "typed_commands",
    "work",
]
