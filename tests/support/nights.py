"""Whole nights with shell scripts as workers."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from surrogate.cli.main import cli
from tests.support.cli import SURROGATE, eventually, needs, surrogate

needs_sandbox = needs(shutil.which("bwrap") or shutil.which("sandbox-exec"), "a sandbox")

# A test of one detail runs with no judge and no sandbox, which is quicker. A main path is marked
# `with_real_defaults`, and its mandates leave both to the product.
NIGHT_KEYS = {"judge": "none", "sandbox": "off"}


def with_real_defaults(test):
    return needs_sandbox(pytest.mark.usefixtures("real_defaults")(test))


ASK = 'surrogate ask --question "Which colour is the badge?" --option red --option blue'


def task(project, name, script, **keys):
    """A task whose worker is a shell script that stops at its first failure."""
    agent = {"command": ["sh", "-ec", script]}
    return {
        "id": name,
        "project": str(project),
        "goal": f"Add {name}",
        "agent": agent,
        "done_when": "true",
    } | keys


def mandate(*tasks, **keys):
    """Written to the test's folder."""
    path = Path("mandate.yaml").resolve()
    path.write_text(json.dumps(NIGHT_KEYS | {"tasks": tasks} | keys, indent=1))
    return path


def run(*tasks, **keys):
    surrogate("run", mandate(*tasks, **keys))
    return report()


def run_here(*tasks, **keys):
    invoke("run", mandate(*tasks, **keys))
    return report()


def begin(*args):
    """Start a command that the test will wait for, stop or kill."""
    return subprocess.Popen([*SURROGATE, *map(str, args)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


def invoke(*args, code=0):
    """Run a command in this process, which saves starting Python."""
    done = CliRunner().invoke(cli, list(map(str, args)), catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.stdout


def report():
    return json.loads(invoke("report", "--format", "json"))


def states(night):
    return {task["id"]: task["state"] for task in night["tasks"]}


def log_path():
    return max(
        Path(os.environ["SURROGATE_HOME"]).glob("state/decisions-*.jsonl"), key=os.path.getmtime, default=None
    )


def events(kind=None):
    lines = log_path().read_bytes().split(b"\n")[:-1] if log_path() else []
    found = [json.loads(line) for line in lines if not line.endswith(b"\0")]
    return [event for event in found if kind in (None, event["type"])]


def answer_and_resume(hold, *answer):
    invoke("answer", hold["id"], *answer, "--no-resume")
    surrogate("resume")
    return report()


def wait_for_rest():
    eventually(
        lambda: events()[-1]["type"] == "rested" and not json.loads(invoke("status", "--json"))["running"]
    )
    return report()
