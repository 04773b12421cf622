"""A night as a state machine, with no I/O and no clock.

The log is a list of `events`. `fold` applies them in order and gives the `state`: the night, its tasks
and their decisions. `schedule` reads that state at a given time and says what is due, within the
`budgets` and each task's `triggers`. The coordinator does what is due and logs what happened, and the
circle closes. `moves` holds the table of every way in which a task changes state. `user_acts` says
which of the user's acts a night accepts, and what each one changes. `recall` picks the earlier rulings
that a worker or the judge is shown. `workflow` hands one task's outputs to the next, and evaluates `when`.
`combining` says when finished tasks are tried together, and `commands` spells what the user is offered.
"""

from surrogate.core.night.state import Decision, Night, Rewind, Task

__all__ = [
    "Decision",
    "Night",
    "Rewind",
    "Task",
    "budgets",
    "combining",
    "commands",
    "events",
    "fold",
    "moves",
    "recall",
    "schedule",
    "state",
    "triggers",
    "user_acts",
    "workflow",
]
