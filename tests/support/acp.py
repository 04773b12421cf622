"""ACP agents for tests: the real ones against the scripted model, and a stand-in for any other."""

import json
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from surrogate.agents.registry import adapter_for
from tests.support.cli import IN_CI
from tests.support.repos import write_files

# CI installs only the first. The others run wherever they are on PATH.
REAL_AGENTS = ("opencode", "gemini", "qwen")


@contextmanager
def real_agent(name, conversations=None, *, judge=None):
    """Serve the script, and name it in the user's own settings, as they would name any model service."""
    if not shutil.which(name) and not (IN_CI and name == "opencode"):
        pytest.skip(f"needs {name}")
    model, setup = adapter_for(name).profile.scripted()
    model.script.conversations, model.script.judge = dict(conversations or {}), judge
    variables = "".join(f"{key}={value}\n" for key, value in setup.env.items())
    files = {f".{name}/settings.json": json.dumps(setup.settings), f".{name}/.env": variables}
    if name == "opencode":
        files = {".config/opencode/opencode.jsonc": f"// Mine\n{json.dumps(setup.settings)}"}
    write_files(Path.home(), files)
    with model, pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "OPENCODE_DISABLE_MODELS_FETCH", "1")
        yield model


def stand_in(*steps, loads=True):
    """A mandate's `agent`. The steps are listed in acp_agent.py."""
    program = Path(__file__).with_name("acp_agent.py")
    return {"acp": [sys.executable, "-S", str(program), json.dumps({"steps": steps, "loads": loads})]}


def form(message, **properties):
    return {"form": {"mode": "form", "message": message, "requestedSchema": {"properties": properties}}}


def heard(tree):
    """Every prompt and reply that the stand-in got in its latest conversation."""
    return json.loads((tree / ".git/conversation").read_text())["heard"]
