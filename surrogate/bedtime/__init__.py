"""What the user does before sleep.

`evening` is `surrogate start`, from top to bottom: it plans the night from `goals` or a mandate, probes the
machine, guesses set-up and checks (`detect`), tries them in a fresh tree (`rehearsal`), settles with the user
what goes otherwise than by day (`mending`), has a model foresee questions (`foresight`), reads the plan back,
and after a yes hands it to `launch`. All prompts go through `prompter`. What lasts from
one evening to the next is in `record`. `doctor/` and `init/` are the commands of those names.
"""

__all__ = ["autostart", "doctor", "evening", "goals", "init", "prompter", "record", "start_flags"]
