"""`take --all` of ten tasks that the night has combined, five of which add to one changelog.

Run: python -m benchmarks.take
The target is under 5 seconds, with no check run again.
"""

import time
from pathlib import Path

from benchmarks.throwaway import throwaway_project
from tests.morning.test_combining import entry
from tests.support.cli import surrogate
from tests.support.nights import run, task
from tests.support.repos import commit_files, git


def main() -> None:
    with throwaway_project() as project:
        commit_files(project, {"CHANGES.md": "- first\n"})
        runs = Path("runs").resolve()
        check = f"echo . >> {runs}"
        tasks = [entry(project, name, done_when=check) for name in "abcde"]
        tasks += [task(project, name, f"touch {name}", done_when=check) for name in "fghij"]
        night = run(*tasks, combine="on")
        before, began = len(runs.read_text().split()), time.perf_counter()
        surrogate("take", "--all")
        seconds = time.perf_counter() - began
        commits = git(project, "rev-list", "--count", f"HEAD..take-{night['night']}")
        print(
            f"{commits} commits in {seconds:.1f} s, {len(runs.read_text().split()) - before} checks run again"
        )


if __name__ == "__main__":
    main()
