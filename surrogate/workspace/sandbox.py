"""Choosing this system's sandbox, and proving that it works."""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from surrogate.core.errors import Problem
from surrogate.core.text import head, one_line
from surrogate.workspace import bubblewrap, seatbelt
from surrogate.workspace.access import Sandbox
from surrogate.workspace.run_config import RunConfig

if TYPE_CHECKING:
    from surrogate.workspace.launcher import Launcher

_BACKEND = seatbelt if sys.platform == "darwin" else bubblewrap
_PROBE = 'echo in > inside; echo out > "$1/outside"; cat "$1/hidden/secret"; exit 0'


def confined(argv: Sequence[str], run_config: RunConfig) -> list[str]:
    """The command line that runs argv in the cell's sandbox, if it has one."""
    if run_config.sandbox is None:
        return list(argv)
    # The shell makes a missing program exit 127, as it does outside.
    return [*_BACKEND.prefix(run_config.sandbox, run_config.cwd), "/bin/sh", "-c", 'exec "$@"', "sh", *argv]


def ends_as_a_whole(run_config: RunConfig) -> bool:
    """Whether the kernel ends every process of a launch with the first, as in a PID namespace."""
    return run_config.sandbox is not None and _BACKEND is bubblewrap


async def sandbox_problem(launcher: "Launcher") -> Problem | None:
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
    return Problem(what, f"{_BACKEND.INSTALL}; or write `sandbox: off` in the mandate")
