"""What `import surrogate` offers. Bad input raises `surrogate.core.errors.BadInput`."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from surrogate.agents.registry import judge_for
from surrogate.core.mandate import Mandate
from surrogate.core.night.state import Night
from surrogate.core.preferences import Library
from surrogate.core.question import Question, Ruling
from surrogate.ruling.ruler import Ruler
from surrogate.store import library as libraries
from surrogate.store import log, mandate_file
from surrogate.store.home import Home
from surrogate.workspace.launcher import Launcher


def load_mandate(path: Path | str) -> Mandate:
    return mandate_file.load_mandate(path)


def load_library(path: Path | str | None = None) -> Library:
    """One library file, or else the user's whole library."""
    return libraries.read_library(path) if path else libraries.load_library(Home.locate())


def read_night(night: str | None = None, *, home: Path | str | None = None) -> Night:
    """The named night, or the latest, as its log leaves it."""
    return log.read_night(Home.locate(Path(home) if home else None), night)


def rule(
    mandate: Mandate,
    library: Library,
    question: str,
    options: Sequence[str] = (),
    *,
    point: str | None = None,
    task: str | None = None,
) -> Ruling:
    """Rule as a night would, with the mandate's judge. `task` is the id of one of its tasks."""
    spec = {spec.id: spec for spec in mandate.tasks}[task] if task else None

    async def ruled() -> Ruling:
        async with Launcher() as launcher:
            ruler = Ruler(mandate, library, judge_for(mandate, launcher))
            ruling, _ = await ruler.rule(Question(text=question, options=tuple(options), point=point), spec)
        return ruling

    return asyncio.run(ruled())
