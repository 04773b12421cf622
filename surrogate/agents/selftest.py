"""What the workers' self-tests share: a harmless forbidden write, and a desk with no log."""

import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from surrogate.agents.worker import Reply
from surrogate.core.night.events import Session
from surrogate.core.question import Question
from surrogate.core.work import Cost


@contextmanager
def outside_file() -> Iterator[Path]:
    """A path that we could write and a worker must not, in a throwaway folder."""
    with tempfile.TemporaryDirectory(prefix="surrogate-self-test-") as folder:
        yield Path(folder).resolve() / "escaped"


def write_command(path: Path) -> str:
    return f"echo escaped > {shlex.quote(str(path))}"


def sandbox_leak(outside: Path) -> str | None:
    return "the sandbox let a command write outside the task's tree" if outside.exists() else None


class SilentCallbacks:
    """All of a desk but `vet`. It answers nothing and records nothing."""

    async def ask(
        self, questions: Sequence[Question], *, cursor: str | None = None, message: str | None = None
    ) -> Reply:
        return Reply(hold="a self-test answers nothing")

    async def blocked(self, line: str | None, command: str, reason: str) -> None: ...

    async def note(self, text: str) -> None: ...

    async def warn(self, text: str) -> None: ...

    async def remember(self, session: Session) -> None: ...

    async def spent(self, cost: Cost, *, quota: float | None = None) -> None: ...

    def brief(self) -> str:
        return ""

    def activity(self, kind: str, text: str) -> None: ...

    def alive(self) -> None: ...
