"""The stand-in `orca` executable. Like the real one, it only passes its arguments to a runtime.

Tests start it hundreds of times, so it imports only what is built in.
"""

import _socket
import posix
import sys

NOT_RUNNING = b'0{"ok": true, "result": {"runtime": {"state": "not_running", "reachable": false}}}'
UNAVAILABLE = b'1{"ok": false, "error": {"code": "runtime_unavailable", "message": "No runtime answers."}}'


def call(address, argv):
    """The exit status and what is printed."""
    line, reply = _socket.socket(_socket.AF_UNIX), b""
    caller = posix.environ.get(b"ORCA_TERMINAL_HANDLE", b"").decode()
    try:
        line.connect(address)
        line.sendall(ascii([argv, caller]).encode() + b"\n")
        while part := line.recv(65536):
            reply += part
    except OSError:
        reply = b""
    line.close()
    reply = reply or (NOT_RUNNING if argv[0] == "status" else UNAVAILABLE)
    return int(reply[:1]), reply[1:].decode()


if __name__ == "__main__":
    code, printed = call(sys.argv[1], sys.argv[2:])
    if "--wait" in sys.argv:
        print('{"_keepalive": true}', file=sys.stderr)
    print(printed)
    sys.exit(code)
