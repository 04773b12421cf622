"""The stand-in `orca` executable. Like the real one, it only passes its arguments to a runtime."""

import json
import os
import socket
import sys


def unreachable(argv, message):
    if argv[0] == "status":
        runtime = {"state": "not_running", "reachable": False, "runtimeId": None}
        return 0, {"ok": True, "result": {"app": {"running": False, "pid": None}, "runtime": runtime}}
    return 1, {"ok": False, "error": {"code": "runtime_unavailable", "message": message}}


def call(address, argv):
    with socket.socket(socket.AF_UNIX) as line:
        try:
            line.connect(address)
            line.sendall(json.dumps([argv, os.environ.get("ORCA_TERMINAL_HANDLE")]).encode() + b"\n")
            reply = line.makefile("rb").read()
        except OSError:
            reply = b""
    return json.loads(reply) if reply else unreachable(argv, "The runtime does not answer.")


if __name__ == "__main__":
    code, printed = call(sys.argv[1], sys.argv[2:])
    if "--wait" in sys.argv:
        print('{"_keepalive": true}', file=sys.stderr)
    print(json.dumps(printed))
    sys.exit(code)
