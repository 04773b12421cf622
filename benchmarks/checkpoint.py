"""A checkpoint of an 8,000-file tree, beside `git status` in the same tree.

Run: python benchmarks/checkpoint.py
Before each round, five tracked files change and one file is new. The target is under 3 times `git status`.
"""

import asyncio
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project
from surrogate.workspace.run_config import task_run_config
from surrogate.workspace.tree import Tree

FILES = 8000
ROUNDS = 30


def source_file(root: Path, number: int) -> Path:
    return root / f"package{number // 400}" / f"module{number // 20}" / f"file{number}.py"


def git(folder: Path, *args: str) -> None:
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
    subprocess.run(["git", *identity, *args], cwd=folder, check=True, capture_output=True)


def make_project(folder: Path) -> None:
    for number in range(FILES):
        path = source_file(folder, number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"value = {number}\n" * 100)
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "-c", "gc.auto=0", "commit", "-qm", "Start", "--no-gpg-sign", "--no-verify")
    git(folder, "gc", "-q")


async def measure(launcher: Launcher, project: Path, home: Path, sandboxed: bool) -> None:
    run_config = task_run_config(
        owner="benchmark",
        tree=home / "tree",
        project=project,
        task_dir=home / "task",
        home=home,
        caches=home / "caches",
        sandboxed=sandboxed,
    )
    tree = Tree(launcher, run_config, Project(launcher, project))
    await tree.create("HEAD", "night/benchmark")
    # Git reads every file that is as new as the index. Let that pass, as it has by a task's first question.
    await asyncio.sleep(1.1)
    git(tree.path, "status")
    statuses, checkpoints = [], []
    for number in range(ROUNDS):
        for changed in range(5):
            source_file(tree.path, changed * 1500).write_text(f"round = {number}\n")
        (tree.path / f"new{number}.py").write_text(f"new = {number}\n")
        began = time.perf_counter()
        await tree.checkpoint(str(number))
        between = time.perf_counter()
        git(tree.path, "status")
        checkpoints.append(between - began)
        statuses.append(time.perf_counter() - between)
    status, checkpoint = statistics.median(statuses), statistics.median(checkpoints)
    print(
        f"sandbox {'on ' if sandboxed else 'off'}: git status {status * 1000:.1f} ms, "
        f"checkpoint {checkpoint * 1000:.1f} ms, {checkpoint / status:.2f} times (medians of {ROUNDS})"
    )


async def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        make_project(project := Path(name, "project"))
        async with Launcher() as launcher:
            for sandboxed in (True, False):
                await measure(launcher, project, Path(name, "home"), sandboxed)


if __name__ == "__main__":
    asyncio.run(main())
