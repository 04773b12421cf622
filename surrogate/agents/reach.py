"""Showing a sandboxed process the program and files that the user's command line names."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from surrogate.workspace.run_config import RunConfig
from surrogate.workspace.toolchains import program_files


def reaching(run_config: RunConfig, argv: Sequence[str]) -> RunConfig:
    """The cell, with the program and the absolute paths among its arguments readable.

    What was writable stays so, and naming a hidden folder itself, such as the home, does not open it.
    """
    if (sandbox := run_config.sandbox) is None:
        return run_config

    def is_writable(path: Path) -> bool:
        return any(path.is_relative_to(folder) for folder in (*sandbox.writable, sandbox.temp))

    named = [word.partition("=")[2] if word.startswith("-") else word for word in argv]
    paths = [Path(word) for word in named if os.path.isabs(word) and os.path.exists(word)]
    # A worker could point a program in its own tree at anything.
    if not is_writable(program := run_config.cwd / argv[0]):
        paths += _installation(program)
    return run_config.widened(
        readable=[path for path in paths if not is_writable(path) and path.resolve() not in sandbox.hidden]
    )


def _installation(program: Path) -> Iterator[Path]:
    """What a program runs from: its interpreter too, and the virtualenv around either."""
    if not os.path.isfile(program):
        return
    programs = [program]
    with suppress(OSError), program.open("rb") as script:
        if script.read(3) == b"#!/":
            programs += [Path("/" + os.fsdecode(word)) for word in script.readline(1000).split()[:1]]
    for path in programs:
        yield from program_files(path)
        if os.path.exists(path.parent.parent / "pyvenv.cfg"):
            yield path.parent.parent
