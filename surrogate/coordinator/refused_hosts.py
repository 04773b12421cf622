"""Logging the hosts that a task's network refuses."""

from contextlib import suppress

from surrogate.core.night.events import HostRefused
from surrogate.store.journal import Journal, LogFailure

# A program can make up names without end.
MOST_FOR_A_TASK = 30


def log_refusal(journal: Journal, task_id: str, host: str, allowed: bool) -> None:
    """Each host once. It is the launcher's `on_host`."""
    known = journal.night.refused_hosts.get(task_id, ())
    # The self-test is refused a host too, and is no task of the night.
    if task_id in journal.night.tasks and not allowed and host not in known and len(known) < MOST_FOR_A_TASK:
        with suppress(LogFailure):
            journal.write(HostRefused(task=task_id, host=host))
