"""The sandbox on Linux."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from surrogate.workspace.access import Rules, Sandbox

INSTALL = (
    "install bubblewrap (`sudo apt install bubblewrap` or `sudo dnf install bubblewrap`) "
    "and allow it to create user namespaces"
)

_SCRATCH = ("/tmp", "/var/tmp")
# Where sockets, other people's homes and, under WSL, the Windows drives are.
_PRIVATE = ("/run", "/var/run", "/home", "/root", "/mnt", "/media")
# Without --cap-drop, root could unmount whatever hides a folder.
_ISOLATION = "--die-with-parent --new-session --unshare-pid --unshare-ipc --cap-drop ALL"
_SYSTEM = "--ro-bind / / --dev /dev --proc /proc"


def prefix(sandbox: Sandbox, cwd: Path) -> list[str]:
    # resolv.conf is often a link into /run or /mnt.
    rules = Rules(
        replace(sandbox, readable=(*sandbox.readable, Path("/etc/resolv.conf"))), _SCRATCH + _PRIVATE
    )
    program = shutil.which("bwrap") or "bwrap"
    return [
        program,
        *_ISOLATION.split(),
        *_SYSTEM.split(),
        *_mounts(rules),
        "--chdir",
        str(cwd.resolve()),
        "--",
    ]


def _mounts(rules: Rules) -> Iterator[str]:
    # Tools expect to write in these. What they write is gone when the process ends.
    scratch = {os.path.realpath(path) for path in (*_SCRATCH, Path.home())}
    sealed = []
    for path, access in rules.paths.items():
        around = rules.at(os.path.dirname(path))
        if access == "hidden" and os.path.isdir(path):
            yield from ("--tmpfs", path)
            if path not in scratch:
                sealed.append(path)
        elif access == "hidden":
            yield from ("--ro-bind", os.devnull, path) if around != "hidden" else ()
        elif access == "writable":
            # Even inside a writable folder: a mount point cannot be renamed or replaced.
            yield from ("--bind", path, path)
        elif around in ("hidden", "writable"):
            yield from ("--ro-bind", path, path)
    for link, target in rules.links.items():
        if rules.at(link) == "hidden":
            yield from ("--symlink", target, link)
    for path in _sockets(rules):
        yield from ("--ro-bind", os.devnull, path)
    for path in sealed:
        yield from ("--remount-ro", path)


def _sockets(rules: Rules) -> set[str]:
    """Live sockets in unusual places. A read-only mount does not stop a connection."""
    rows = os.fsdecode(Path("/proc/net/unix").read_bytes()).split("\n")
    named = {row[row.index(" /") + 1 :] for row in rows if " /" in row}
    real = {os.path.realpath(path) for path in named if rules.at(path) is None and os.path.exists(path)}
    return {path for path in real if rules.at(path) is None and not path.startswith("/dev/")}
