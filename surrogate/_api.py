"""What `import surrogate` offers: four functions, the types that they give, and the errors they raise."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from surrogate.agents.registry import judge_for
from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.night.state import Decision, Night, Task
from surrogate.core.preferences import Library, Preference
from surrogate.core.question import Question, Ruling
from surrogate.ruling.ruler import Ruler
from surrogate.store import library as libraries
from surrogate.store import log, mandate_file
from surrogate.store.home import Home
from surrogate.workspace.launcher import Launcher

__all__ = [
    "BadInput",
    "Decision",
    "Library",
    "Mandate",
    "Night",
    "Preference",
    "Question",
    "Ruling",
    "SurrogateError",
    "Task",
    "TaskSpec",
    "load_library",
    "load_mandate",
    "read_night",
    "rule",
]


def load_mandate(path: Path | str) -> Mandate:
    """Read a mandate. `BadInput` names every mistake in it, with its line."""
    return mandate_file.load_mandate(_path("path", path))


def load_library(path: Path | str | None = None) -> Library:
    """One library file, or else the user's whole library."""
    if path in (None, ""):
        return libraries.load_library(Home.locate())
    return libraries.read_library(_path("path", path))


def read_night(night: str | None = None, *, home: Path | str | None = None) -> Night:
    """The named night, or the latest, as its log leaves it."""
    _require(isinstance(night, str | None), "night", "a night's id, such as '2026-03-14'", night)
    return log.read_night(Home.locate(None if home in (None, "") else _path("home", home)), night)


def rule(
    mandate: Mandate,
    library: Library,
    question: str,
    options: Sequence[str] = (),
    *,
    point: str | None = None,
    task: str | None = None,
) -> Ruling:
    """Rule as a night would, with the mandate's judge. `task` is the id of one of its tasks.

    It blocks until the judge replies. To keep an event loop going meanwhile, use `asyncio.to_thread`.
    """
    _require(isinstance(mandate, Mandate), "mandate", "what `load_mandate` returns", mandate)
    _require(isinstance(library, Library), "library", "what `load_library` returns", library)
    _require(isinstance(question, str) and bool(question.strip()), "question", "some text", question)
    _require(isinstance(point, str | None), "point", "the name of a point", point)
    specs = {spec.id: spec for spec in mandate.tasks}
    known = not task or (isinstance(task, str) and task in specs)
    _require(known, "task", f"one of the mandate's tasks ({', '.join(specs)})", task)
    asked = Question(text=question, options=_texts("options", options), point=point)

    async def ruled() -> Ruling:
        async with Launcher() as launcher:
            ruler = Ruler(mandate, library, judge_for(mandate, launcher))
            ruling, _ = await ruler.rule(asked, specs.get(task or ""))
        return ruling

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        # A thread has one loop at a time, and a notebook or a server is already running its own.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, ruled()).result()
    return asyncio.run(ruled())


def _require(holds: bool, name: str, wanted: str, given: object) -> None:
    if not holds:
        raise BadInput(Problem(f"`{name}` cannot be {given!r:.80}", f"give {wanted}"))


def _path(name: str, given: object) -> Path:
    text = os.fspath(given) if isinstance(given, os.PathLike) else given
    _require(isinstance(text, str) and "\0" not in text, name, "a path", given)
    return Path(str(text))


def _texts(name: str, given: object) -> tuple[str, ...]:
    # A string is iterable too, and would become one option for each letter.
    items = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (None,)
    _require(all(isinstance(item, str) for item in items), name, "a list of texts", given)
    return tuple(map(str, items))
