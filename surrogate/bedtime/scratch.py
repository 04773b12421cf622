"""Trying a task at bedtime: sandboxed as the night's would be, and gone afterwards."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.store.home import Home
from surrogate.tasks.place import Places
from surrogate.verify.check_runner import CheckRunner
from surrogate.workspace.launcher import Launcher


@contextmanager
def scratch_runner(home: Home, mandate: Mandate, spec: TaskSpec, launcher: Launcher) -> Iterator[CheckRunner]:
    """In the real home, so that the packages which it fetches are in the night's caches."""
    home.create()
    (tasks := home.root / "tasks").mkdir(mode=0o700, exist_ok=True)
    for left in tasks.glob("bedtime-[0-9]*-*"):
        if not psutil.pid_exists(int(left.name.split("-")[1])):
            shutil.rmtree(left, ignore_errors=True)
    with tempfile.TemporaryDirectory(
        "", f"bedtime-{os.getpid()}-", tasks, ignore_cleanup_errors=True
    ) as name:
        yield Places.for_trial(home, Path(name).name, mandate, launcher)[spec.id].check_runner()
