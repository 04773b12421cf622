"""What the user does before sleep.

`evening` is `surrogate start`, from top to bottom: it plans the night from `goals` or a mandate, probes the
machine, tries set-up and checks in a fresh tree (`rehearsal`), has a model foresee questions (`foresight`),
reads the plan back, and after a yes hands it to `launch`. All prompts go through `prompter`. What lasts from
one evening to the next is in `record`. `doctor/` and `init/` are the commands of those names.
"""

__all__ = ["autostart", "doctor", "evening", "goals", "init", "prompter", "record", "start_flags"]
