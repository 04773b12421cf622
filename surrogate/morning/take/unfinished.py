"""A take logs its tasks one by one, and may be killed between two. A second run must finish that branch."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from surrogate.core.night.state import Night, Task
from surrogate.store.home import Home, write_whole
from surrogate.verify.edits import digest


def _marker(home: Home, night: Night, task: Task, branch: str) -> Path:
    return home.run_dir(night.id) / f"taking-{digest(task.spec.project, branch)}"


@contextmanager
def taking(home: Home, night: Night, task: Task, branch: str) -> Iterator[None]:
    """The mark stays unless the block ends well. `task` is any of those on the branch."""
    write_whole(marker := _marker(home, night, task, branch), "")
    yield
    marker.unlink(missing_ok=True)


def before_unfinished_takes(home: Home, night: Night) -> Night:
    """The night as if those had logged nothing."""
    undone = {
        task.id: replace(task, taken=None)
        for task in night.tasks.values()
        if task.taken and _marker(home, night, task, task.taken.branch).exists()
    }
    return replace(night, tasks=night.tasks | undone)
