"""The running night.

`night_runner` takes a night's lock and starts the `loop`, which asks `core.night.schedule` what is due,
does it, and sleeps until something changes. To run a task, the loop calls `attempt.run_attempt`: read
that first. It makes the tree (`trees`), lets the worker take its `turns`, and has the result checked
(`checking`, which asks `verify` whether it is done). During a turn, questions, notes and tool calls arrive
at `callbacks`, which is where a question is sent to be ruled. Whatever happens is written to the log
before anyone acts on it. The user's commands come in through `control`, and `supervisor` restarts a
detached coordinator that has died.
"""

__all__ = ["control", "night_runner", "supervisor", "trees"]
