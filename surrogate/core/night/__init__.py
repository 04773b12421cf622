"""A night: its events, its state, and what is due next."""

from surrogate.core.night.state import Decision, Night, Rewind, Task

__all__ = ["Decision", "Night", "Rewind", "Task"]
