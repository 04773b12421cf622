"""Choosing this system's sandbox, and putting a command inside it."""

import sys
from collections.abc import Sequence

from surrogate.workspace import bubblewrap, seatbelt
from surrogate.workspace.access import NetworkEntry
from surrogate.workspace.run_config import RunConfig

BACKEND = seatbelt if sys.platform == "darwin" else bubblewrap


def confined(argv: Sequence[str], run_config: RunConfig, network: NetworkEntry | None) -> list[str]:
    """The command line that runs argv in the configured sandbox, if there is one."""
    if run_config.sandbox is None:
        return list(argv)
    # The shell makes a missing program exit 127, as it does outside.
    return [
        *BACKEND.prefix(run_config.sandbox, run_config.cwd, network),
        "/bin/sh",
        "-c",
        'exec "$@"',
        "sh",
        *argv,
    ]


def ends_as_a_whole(run_config: RunConfig) -> bool:
    """Whether the kernel ends every process of a launch with the first, as in a PID namespace."""
    return run_config.sandbox is not None and BACKEND is bubblewrap
