"""Running the command as a user does."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support import warm

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
SURROGATE = [sys.executable, "-m", "surrogate"]
IN_CI = os.environ.get("CI") == "true"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared samples are absent")
as_ordinary_user = pytest.mark.skipif(os.getuid() == 0, reason="root may write in any folder")


def needs(available, what):
    """Skip without an optional program, except in CI, which installs it."""
    return pytest.mark.skipif(not available and not IN_CI, reason=f"needs {what}")


def surrogate(*args, code=0, input="", env=None, cwd=None):
    words = list(map(str, args))
    # A benchmark must pay for loading.
    if env is None and "PYTEST_CURRENT_TEST" in os.environ:
        done = warm.run(words, input, cwd)
    else:
        env = {**os.environ, **(env or {})}
        done = subprocess.run(
            [*SURROGATE, *words], input=input, capture_output=True, text=True, cwd=cwd, env=env
        )
    assert "Traceback" not in done.stderr, done.stderr
    assert code is None or done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def surrogate_json(*args, **options):
    return json.loads(surrogate(*args, **options).stdout)


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result
