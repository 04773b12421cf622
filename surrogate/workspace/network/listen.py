"""Run inside a new network namespace: hand that namespace, and listening sockets in it, to the parent.

The arguments are ports, and standard input is a Unix socket. It imports nothing of ours, so it starts fast.
"""

import os
import socket
import sys

if __name__ == "__main__":
    parent = socket.socket(fileno=0)
    socket.send_fds(
        parent, [b"n"], [os.open(f"/proc/self/ns/{kind}", os.O_RDONLY) for kind in ("user", "net")]
    )
    for port in map(int, sys.argv[1:]):
        listeners = [socket.create_server(("127.0.0.1", port))]
        if port and os.path.exists("/proc/net/if_inet6"):
            try:  # noqa: SIM105 - contextlib is slow to import
                listeners.append(socket.create_server(("::1", port), family=socket.AF_INET6))
            except OSError:
                pass
        socket.send_fds(parent, [b"l"], [listener.fileno() for listener in listeners])
