import asyncio
import inspect

import pytest

from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project
from surrogate.workspace.run_config import task_run_config
from surrogate.workspace.tree import Tree


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Run an async test, inside its launcher."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None

    async def run():
        names = inspect.signature(pyfuncitem.obj).parameters
        async with pyfuncitem.funcargs["launcher"]:
            await pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names})

    asyncio.run(run())
    return True


@pytest.fixture
def launcher(tmp_path):
    return Launcher(tmp_path / "run" / "ledger")


@pytest.fixture
def sandboxed():
    return True


@pytest.fixture
def make_run_config(home, project, sandboxed):
    def make(task="one", project=project, tree=None, **more):
        return task_run_config(
            owner=task,
            tree=tree or home / "worktrees" / "夜 1" / task,
            project=project,
            task_dir=home / "tasks" / task,
            home=home,
            caches=home / "caches",
            sandboxed=sandboxed,
            **more,
        )

    return make


@pytest.fixture
def make_tree(launcher, make_run_config, project):
    async def make(task="one", project=project, copy=(), commit="HEAD"):
        tree = Tree(launcher, make_run_config(task, project), Project(launcher, project), copy)
        await tree.create(commit, f"night/n/{task}")
        return tree

    return make


@pytest.fixture
def work(launcher):
    """Run a shell command as the tree's worker."""

    async def run(tree, command):
        done = await launcher.shell(f"set -e; {command}", tree.run_config, timeout=60)
        assert done.ok, done.stdout
        return done.stdout.strip()

    return run
