"""Lays out the demo's project and home, and opens its night."""

from pathlib import Path

from surrogate.core.errors import Problem
from surrogate.demo import sample
from surrogate.demo.stage import scripted_environment
from surrogate.store.home import Home, write_whole
from surrogate.store.journal import now
from surrogate.tasks.confirmed import open_night
from surrogate.tasks.plan import plan_night
from surrogate.tasks.preflight import preflight
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project
from surrogate.workspace.sandbox_check import sandbox_problem

_GIT_SETTINGS = "[user]\nname = Demo\nemail = demo@example.invalid\n[init]\ndefaultBranch = main\n"
_GIT_STEPS = (
    ("init", "-q"),
    # `take` runs with the user's own settings, which may name nobody yet.
    ("config", "user.name", "Demo"),
    ("config", "user.email", "demo@example.invalid"),
    ("add", "-A"),
    ("commit", "-qm", "Add invoices"),
)


async def open_demo(home: Home, project: Path) -> tuple[str, Problem | None]:
    """Gives the night's id, and why it has no sandbox if it has none."""
    home.create()
    write_whole(home.demo_user / ".gitconfig", _GIT_SETTINGS)
    write_whole(home.preferences / "demo.yaml", sample.LIBRARY)
    for name, text in sample.PROJECT.items():
        write_whole(project / name, text)
    with scripted_environment(home):
        async with Launcher() as launcher:
            for args in _GIT_STEPS:
                await Project(launcher, project).git(*args)
            unsandboxed = await sandbox_problem(launcher)
            mandate = sample.mandate(str(project), sandbox=unsandboxed is None)
            opened = (await plan_night(home, mandate, launcher, now())).opened
            await preflight(home, opened.mandate, opened.mandate.tasks, launcher)
        return open_night(home, opened), unsandboxed
