"""The harmless forbidden write with which every worker's self-test tries its sandbox."""

import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def outside_file() -> Iterator[Path]:
    """A path that we could write and a worker must not, in a throwaway folder."""
    with tempfile.TemporaryDirectory(prefix="surrogate-self-test-") as folder:
        yield Path(folder).resolve() / "escaped"


def write_command(path: Path) -> str:
    return f"echo escaped > {shlex.quote(str(path))}"


def sandbox_leak(outside: Path) -> str | None:
    return "the sandbox let a command write outside the task's tree" if outside.exists() else None
