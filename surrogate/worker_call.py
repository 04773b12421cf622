"""`surrogate ask`, `note` and `output`, as workers run them. It imports next to nothing, to start fast.

The request is the arguments joined by NUL. The reply is one byte of exit code, then the text to print.
"""

import _socket
import os
import sys

SOCKET_VARIABLE = "SURROGATE_SOCKET"
HOLD = 75


def call(args: list[str]) -> int:
    address = os.environ.get(SOCKET_VARIABLE)
    if not address:
        sys.stderr.write(f"Error: `surrogate {args[0]}` is for workers, and no task is running here.\n")
        return 2
    reply = b""
    try:
        line = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        # By its name alone, since the whole path may be too long for an address.
        os.chdir(os.path.dirname(address))
        line.connect(os.path.basename(address))
        line.sendall(b"\0".join(map(os.fsencode, args)))
        line.shutdown(_socket.SHUT_WR)
        while chunk := line.recv(65536):
            reply += chunk
    except OSError:
        reply = b""
    # A whole reply ends in NUL. Anything less is silence, and silence is never consent.
    if len(reply) < 2 or reply[-1]:
        reply = bytes([HOLD]) + b"HOLD: the coordinator did not answer. Stop here.\n\0"
    (sys.stdout if reply[0] in (0, HOLD) else sys.stderr).buffer.write(reply[1:-1])
    return reply[0]


if __name__ == "__main__":
    sys.exit(call(sys.argv[1:]))
