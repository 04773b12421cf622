"""Writing replayed commits into the project as the user's own."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from surrogate.core.errors import SurrogateError
from surrogate.morning.take.replay import ReplayedCommit
from surrogate.workspace.project import Project


async def write_commits(project: Project, pack: IO[bytes], tip: str, steps: Sequence[ReplayedCommit]) -> str:
    """One commit for each step, authored and signed as the user's git is set. Gives the last."""
    if not steps:
        return tip
    signs = _git(project.path, "config", "--type=bool", "--default=false", "commit.gpgsign") == "true"
    pack.seek(0)
    await project.receive(pack, steps[-1].commit)
    with tempfile.NamedTemporaryFile() as message:
        for step in steps:
            Path(message.name).write_text(f"{step.message}\n", encoding="utf-8", errors="replace")
            options = ["-p", tip, "-F", message.name, "-S" if signs else "--no-gpg-sign"]
            tip = _git(project.path, "commit-tree", *options, f"{step.commit}^{{tree}}")
    return tip


def require_identity(project: Project) -> None:
    """Fail before the checks are run, and not after."""
    _git(project.path, "var", "GIT_AUTHOR_IDENT")


def _git(folder: Path, *args: str) -> str:
    # Not through the launcher: signing needs the user's own environment, and their terminal for a passphrase.
    done = subprocess.run(["git", *args], cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode != 0:
        raise SurrogateError(
            f"git cannot commit as you in {folder}, so no branch was made:\n{done.stderr.strip()}"
        )
    return done.stdout.strip()
