"""The rules at team-flow's gates. Like `core`, they do no I/O and have no clock.

`tags` finds the gates that a question names, `change` holds what the change's files say, and `terms` what
the mandate allows. `conditions` rules from those three. `choices` reads the wording of options, `outlook`
predicts where a change will stop, and `disagreements` compares team-flow's state file with our log.
"""

__all__ = ["change", "outlook"]
