"""The guesses at what English and Chinese words mean, kept together so that they can be watched.

A guess may send something to a model or to the user. It should never have the last word: when one fails,
ask for structure or ask the model, and do not add a phrase. `screen` strikes options that seem to cross a
red line, using `acts` and its table of `phrases`. `options` and `sentences` read a question, `prose` the
end of a worker's turn, `goals` a task's goal, `restated` the user's own red lines, and `rule_wording` a
sentence that may state a preference. `durations` and `until` parse times. The words of team-flow's gates
are in `teamflow/rules`.
"""

__all__ = [
    "acts",
    "durations",
    "goals",
    "options",
    "prose",
    "restated",
    "rule_wording",
    "screen",
    "sentences",
    "until",
]
