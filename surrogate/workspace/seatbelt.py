"""The sandbox on macOS. In a Seatbelt profile the last rule that matches wins."""

import os
from collections.abc import Iterator
from pathlib import Path

from surrogate.workspace.access import Rules, Sandbox

INSTALL = "run outside any other sandbox: /usr/bin/sandbox-exec comes with macOS, but cannot be nested"

_PRIVATE = ("/Users", "/Volumes", "/private/tmp", "/private/var/tmp")
_BASE = """\
(version 1)
(allow default)
(deny file-write*)
(allow file-write* (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-write* (regex #"^/dev/ttys[0-9]+$"))
(deny network-outbound (remote unix-socket))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(deny signal)
(allow signal (target same-sandbox))
(deny appleevent-send)
(deny lsopen)
(deny job-creation)
(deny mach-lookup (global-name "com.apple.SecurityServer" "com.apple.securityd.xpc"))"""


def prefix(sandbox: Sandbox, cwd: Path) -> list[str]:
    rules = Rules(sandbox, _PRIVATE)
    # Paths go in as parameters, so that no character in one is read as part of the profile.
    parameters = [word for number, path in enumerate(rules.paths) for word in ("-D", f"P{number}={path}")]
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(_profile(rules)), *parameters, "--"]


def _profile(rules: Rules) -> Iterator[str]:
    yield _BASE
    for number, (path, access) in enumerate(rules.paths.items()):
        where = f'({"subpath" if os.path.isdir(path) else "literal"} (param "P{number}"))'
        see = "deny" if access == "hidden" else "allow"
        # Metadata stays readable, or no path through a hidden folder could be resolved.
        yield f"({see} file-read-data file-read-xattr {where})"
        yield f"({see} network-outbound (remote unix-socket {where}))"
        yield f"({'allow' if access == 'writable' else 'deny'} file-write* {where})"
