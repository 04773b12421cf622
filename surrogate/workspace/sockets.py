"""Unix sockets at paths of any length, so that they can lie in the home and outlast a cleaning of /tmp."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LONGEST_ADDRESS = 100


@contextmanager
def short_address(path: Path) -> Iterator[str]:
    """An address by which to bind or connect to the socket, good for as long as this is open."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
    elif os.path.isdir("/proc/self/fd"):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            yield f"/proc/self/fd/{folder}/{path.name}"
        finally:
            os.close(folder)
    else:
        with tempfile.TemporaryDirectory(dir="/tmp") as links:
            Path(links, "to").symlink_to(path.parent)
            yield f"{links}/to/{path.name}"
