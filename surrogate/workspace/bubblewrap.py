"""The sandbox on Linux."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from surrogate.workspace.access import NetworkEntry, Rules, Sandbox

_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR = (
    "AppArmor stops bubblewrap here. Run `sudo apt install apparmor-profiles && sudo cp "
    "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`"
)
_SCRATCH = ("/tmp", "/var/tmp")
# Where sockets, other people's homes and, under WSL, the Windows drives are.
_PRIVATE = ("/run", "/var/run", "/home", "/root", "/mnt", "/media")
# Without --cap-drop, root could unmount whatever hides a folder.
_ISOLATION = "--die-with-parent --new-session --unshare-pid --unshare-ipc --cap-drop ALL"
_SYSTEM = "--ro-bind / / --dev /dev"


def remedy(error: str) -> str:
    if not shutil.which("bwrap"):
        return "install bubblewrap: `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`"
    if _APPARMOR_SWITCH.exists() and _APPARMOR_SWITCH.read_text().strip() == "1":
        return _APPARMOR
    return "allow bubblewrap to create user namespaces; in Docker, add `--security-opt seccomp=unconfined`"


def prefix(sandbox: Sandbox, cwd: Path, network: NetworkEntry | None = None) -> list[str]:
    # resolv.conf is often a link into /run or /mnt.
    rules = Rules(
        replace(sandbox, readable=(*sandbox.readable, Path("/etc/resolv.conf"))), _SCRATCH + _PRIVATE
    )
    program = shutil.which("bwrap") or "bwrap"
    return [
        *(network.enter if network else ()),
        program,
        *_ISOLATION.split(),
        *_SYSTEM.split(),
        *_proc(program),
        *_mounts(rules),
        "--chdir",
        str(cwd.resolve()),
        "--",
    ]


@cache
def _proc(program: str) -> tuple[str, ...]:
    """A container that masks parts of /proc forbids a fresh one.

    The container's own then lists other processes. A user namespace keeps their variables and files closed.
    """
    fresh = ("--proc", "/proc")
    argv = [program, *_ISOLATION.split(), *_SYSTEM.split(), *fresh, "--", "/bin/sh", "-c", ":"]
    try:
        tried = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, env={})
    except (OSError, subprocess.TimeoutExpired):
        return fresh
    return ("--unshare-user",) if tried.returncode and b"mount proc" in tried.stderr else fresh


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
