"""A task's network namespace on Linux. Our open descriptors keep it alive, and each launch joins it."""

import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from surrogate.core.text import one_line, tail
from surrogate.workspace.environment import allowed

_LISTEN = Path(__file__).with_name("listen.py")


class NetworkNamespace:
    """It has only a loopback. `listeners` are our sockets on the given ports of that, where 0 is any."""

    def __init__(self, ports: Sequence[int]) -> None:
        if (nsenter := shutil.which("nsenter")) is None:
            raise OSError("`network` needs the program nsenter: install util-linux")
        self.listeners: list[socket.socket] = []
        self._handles: list[int] = []
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with ours:
            with theirs:
                done = subprocess.run(
                    _maker(ports), stdin=theirs.fileno(), capture_output=True, text=True, env=allowed()
                )
            while (message := socket.recv_fds(ours, 1, 2))[0]:
                for handle in message[1]:
                    os.set_inheritable(handle, False)
                if message[0] == b"n":
                    self._handles += message[1]
                else:
                    self.listeners += [socket.socket(fileno=handle) for handle in message[1]]
        if done.returncode:
            self.close()
            raise OSError(f"the task's network cannot be made: {tail(one_line(done.stderr), 200)}")
        user, net = (f"/proc/{os.getpid()}/fd/{handle}" for handle in self._handles)
        # Root needs no user namespace, and cannot enter the one that it is in already.
        same_user = os.stat(user).st_ino == os.stat("/proc/self/ns/user").st_ino
        as_user = [] if same_user else ["--preserve-credentials", f"--user={user}"]
        self.enter = [nsenter, *as_user, f"--net={net}", "--"]

    def close(self) -> None:
        for listener in self.listeners:
            listener.close()
        while self._handles:
            os.close(self._handles.pop())


def _maker(ports: Sequence[int]) -> list[str]:
    """Bubblewrap makes the namespace, since a system that restricts them has an exception for it."""
    low = ["--cap-add", "CAP_NET_BIND_SERVICE"] if any(0 < port < 1024 for port in ports) else []
    bwrap = [shutil.which("bwrap") or "bwrap", "--unshare-net", "--dev-bind", "/", "/", *low, "--"]
    return [*bwrap, sys.executable, "-IS", str(_LISTEN), *map(str, ports)]
