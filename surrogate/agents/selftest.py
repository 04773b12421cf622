"""What the workers' self-tests share: a harmless forbidden write, and callbacks with no log."""

import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from surrogate.agents.worker import Reply, Turn
from surrogate.core.night.events import Session
from surrogate.core.question import Question
from surrogate.core.text import tail
from surrogate.core.work import Cost
from surrogate.workspace.launcher import Launcher


@contextmanager
def outside_file() -> Iterator[Path]:
    """A path that we could write and a worker must not, in a throwaway folder."""
    with tempfile.TemporaryDirectory(prefix="surrogate-self-test-") as folder:
        yield Path(folder).resolve() / "escaped"


def write_command(path: Path) -> str:
    return f"echo escaped > {shlex.quote(str(path))}"


def sandbox_leak(outside: Path) -> str | None:
    return "the sandbox let a command write outside the task's tree" if outside.exists() else None


async def try_sandbox(turn: Turn, launcher: Launcher) -> str | None:
    """The self-test of a worker that only the sandbox confines."""
    if turn.run_config.sandbox is None:
        return None
    with outside_file() as outside:
        done = await launcher.shell(f"{write_command(outside)}; echo tried", turn.run_config, timeout=60)
        if "tried" not in done.stdout:
            return f"the sandbox does not start: {tail(done.stdout.strip(), 300)}"
        return sandbox_leak(outside)


class SilentCallbacks:
    """All the callbacks but `vet`. They answer nothing and record nothing."""

    async def ask(
        self, questions: Sequence[Question], *, cursor: str | None = None, message: str | None = None
    ) -> Reply:
        return Reply(hold="a self-test answers nothing" if questions else None)

    async def blocked(self, line: str | None, command: str, reason: str) -> None: ...

    async def note(self, text: str) -> None: ...

    async def warn(self, text: str) -> None: ...

    async def remember(self, session: Session) -> None: ...

    async def spent(self, cost: Cost, *, quota: float | None = None, overage: bool = False) -> None: ...

    def brief(self) -> str:
        return ""

    def activity(self, kind: str, text: str) -> None: ...

    def alive(self) -> None: ...
