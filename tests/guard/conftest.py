from dataclasses import replace

import pytest

from benchmarks.guard_accuracy import build_folders
from surrogate.guard.vet import vet


@pytest.fixture
def policy(tmp_path):
    """A task's tree in `night/task`, beside `night/repo`, `night/other-task` and `night/home`."""
    return build_folders(tmp_path / "night")


@pytest.fixture
def line(policy):
    """The red line that a shell command crosses, if any, with some of the policy changed."""
    return lambda command, **changes: vet(replace(policy, **changes), "Bash", {"command": command}).line
