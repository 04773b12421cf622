"""Proving that this system's sandbox works."""

import tempfile
from pathlib import Path

from surrogate.core.errors import Problem
from surrogate.core.text import head, one_line
from surrogate.workspace.access import Sandbox
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig
from surrogate.workspace.sandbox import BACKEND

_PROBE = 'echo in > inside; echo out > "$1/outside"; cat "$1/hidden/secret"; exit 0'


async def sandbox_problem(launcher: Launcher) -> Problem | None:
    """Try an allowed write, a forbidden write and a forbidden read."""
    with tempfile.TemporaryDirectory(prefix="surrogate-probe-") as name:
        folder = Path(name).resolve()
        tree, hidden = folder / "tree", folder / "hidden"
        tree.mkdir()
        hidden.mkdir()
        (hidden / "secret").write_text("secret")
        run_config = RunConfig(
            "sandbox-probe", tree, sandbox=Sandbox(readable=(folder,), hidden=(hidden,), temp=tree)
        )
        done = await launcher.run(["/bin/sh", "-c", _PROBE, "sh", str(folder)], run_config, timeout=60)
        if not done.ok or not (tree / "inside").exists():
            what = f"the sandbox does not start: {head(one_line(done.stderr), 300) or 'it gave no reason'}"
        elif (folder / "outside").exists() or done.stdout:
            what = "the sandbox starts, but does not keep a process away from files outside it"
        else:
            return None
    return Problem(what, f"{BACKEND.remedy(done.stderr)}; or write `sandbox: off` in the mandate")
