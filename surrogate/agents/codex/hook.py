"""Codex's PreToolUse hook: carries one call to the adapter's socket, and the verdict back.

It runs as a bare script before every tool call, so it imports next to nothing.
"""

import os
import socket
import sys

SOCKET = "SURROGATE_VETO"
ALLOW = b"allow"


def main() -> None:
    with socket.socket(socket.AF_UNIX) as line:
        # By its name alone, since the whole path may be too long for an address.
        os.chdir(os.path.dirname(os.environ[SOCKET]))
        line.connect(os.path.basename(os.environ[SOCKET]))
        line.sendall(sys.stdin.buffer.read())
        line.shutdown(socket.SHUT_WR)
        verdict = line.makefile("rb").read()
    if not verdict:
        sys.exit("The guard gave no verdict.")
    # To Codex, only silence allows a call.
    if verdict != ALLOW:
        sys.stdout.buffer.write(verdict)


if __name__ == "__main__":
    main()
