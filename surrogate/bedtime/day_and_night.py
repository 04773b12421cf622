"""Finding out, with the user's yes, whether a check that falls short at night does so by day, and why.

"By day" is a scratch tree that also has the checkout's ignored files and its neighbours, with no sandbox and
with all of the shell's variables. If the check does better there, those things are given to a sandboxed
rehearsal, and then taken away again until only what it needs is left.
"""

import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from surrogate.bedtime.scratch import scratch_runner
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.store.home import Home
from surrogate.verify.check_runner import Trial
from surrogate.verify.differences import Difference, ignored_file, outside_folder, withheld_variable
from surrogate.workspace import environment
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project, fields

# A larger ignored folder is not copied, and so is not found to be the difference.
MOST_FILES, MOST_BYTES = 200_000, 2_000_000_000
_LITTER = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".DS_Store", ".surrogate")
_THE_SHELLS_OWN = {"_", "PWD", "OLDPWD", "SHLVL", *environment.NO_TERMINAL}


@dataclass(frozen=True)
class Comparison:
    # The checks that do better by day. Empty if all go as at night.
    better: tuple[str, ...] = ()
    # With these, a sandboxed rehearsal went as by day.
    mends: tuple[Difference, ...] = ()


def given(mandate: Mandate, spec: TaskSpec, mends: Sequence[Difference]) -> tuple[Mandate, TaskSpec]:
    def more(key: str, had: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*had, *(mend.value for mend in mends if mend.key == key)]))

    spec = replace(spec, copy=more("copy", spec.copy), read=more("read", spec.read))
    tasks = tuple(spec if task.id == spec.id else task for task in mandate.tasks)
    return replace(mandate, tasks=tasks, pass_env=more("pass_env", mandate.pass_env)), spec


async def compare(
    home: Home, mandate: Mandate, spec: TaskSpec, commit: str, night: Trial, launcher: Launcher
) -> Comparison:
    async def trial(mends: Sequence[Difference], *, unconfined: bool = False) -> Trial:
        with scratch_runner(home, *given(mandate, spec, mends), launcher) as runner:
            return await runner.trial(commit, unconfined=unconfined)

    named = list(dict.fromkeys(it for run in night.runs for it in run.differences if it.key))
    possible = [*named, *await _possible(Project(launcher, Path(spec.project)), commit)]
    day = await trial(possible := list(dict.fromkeys(possible)), unconfined=True)
    if not (better := _better(day, night)):
        return Comparison()

    async def goes_as_by_day(mends: Sequence[Difference]) -> bool:
        tried = await trial(mends)
        return bool(tried.runs) and not _better(day, tried)

    for mends in (named, possible):
        if mends and await goes_as_by_day(mends):
            return Comparison(better, tuple(await _fewest([], mends, goes_as_by_day)))
    return Comparison(better)


def _better(day: Trial, night: Trial) -> tuple[str, ...]:
    pairs = zip(day.runs, night.runs, strict=False)
    return tuple(
        a.command
        for a, b in pairs
        if (a.passed, a.tests_passed) > (b.passed, b.tests_passed) or a.tests_passed > b.tests_passed
    )


async def _fewest(
    kept: list[Difference],
    maybe: list[Difference],
    is_enough: Callable[[Sequence[Difference]], Awaitable[bool]],
) -> list[Difference]:
    """Those of `maybe` that are needed beside `kept`, found by halving. All of them together are enough."""
    if len(maybe) == 1:
        return maybe
    first, second = maybe[: len(maybe) // 2], maybe[len(maybe) // 2 :]
    for half in (first, second):
        if await is_enough(kept + half):
            return await _fewest(kept, half, is_enough)
    first = await _fewest(kept + second, first, is_enough)
    return first + await _fewest(kept + first, second, is_enough)


async def _possible(project: Project, commit: str) -> list[Difference]:
    """The files that git does not track, and the variables and neighbours that the project's files name."""
    listing = ("ls-files", "-z", "--others", "--exclude-standard", "--directory")
    loose = {
        name.rstrip("/")
        for more in ((), ("--ignored",))
        for name in fields(await project.git(*listing, *more))
    }
    files = [
        name for name in sorted(loose) if Path(name).name not in _LITTER and _is_small(project.path / name)
    ]
    variables = sorted(os.environ.keys() - environment.allowed().keys() - _THE_SHELLS_OWN)
    beside = [f"../{path.name}" for path in project.path.parent.iterdir() if path != project.path]
    words = "".join(f"{word}\n" for word in (*variables, *beside) if word.strip())
    grep = (
        "grep",
        "-I",
        "-h",
        "-o",
        "-w",
        "-F",
        "-f",
        "-",
        "--no-line-number",
        "--no-column",
        "--no-color",
        commit,
    )
    named = set((await project.git(*grep, input=words, check=False)).stdout.splitlines())
    return [
        *map(ignored_file, files),
        *(withheld_variable(name) for name in variables if name in named),
        *(outside_folder(name) for name in beside if name in named and not name.startswith("../.")),
    ]


def _is_small(path: Path) -> bool:
    inside = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
    sizes = [os.lstat(file).st_size for file in (str(path), *islice(inside, MOST_FILES))]
    return len(sizes) <= MOST_FILES and sum(sizes) <= MOST_BYTES
