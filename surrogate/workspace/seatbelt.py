"""The sandbox on macOS: a Seatbelt profile that denies whatever it does not name.

Of the rules for one operation, the last that matches wins. What programs need of the system was learned from
the profiles of Codex and of Anthropic's sandbox-runtime. Unlike theirs, this one keeps the keychain closed.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from surrogate.workspace.access import NetworkEntry, Rules, Sandbox

_PRIVATE = ("/Users", "/Volumes", "/private/tmp", "/private/var/tmp", "/private/var/folders")
_SERVICES = {
    "users and groups": "system.opendirectoryd.libinfo system.opendirectoryd.membership",
    "logging, time zones and power": "logd system.logger system.notification_center PowerManagement.control",
    "checking a certificate, for Go and pip": "trustd.agent",
}
_NAME_SERVICES = "SystemConfiguration.DNSConfiguration SystemConfiguration.configd networkd ocspd"
_BASE = """\
(version 1)
(deny default)
; A process may start others, and see and signal only those.
(allow process-fork)
(allow process-exec)
(allow process-info* (target same-sandbox))
(allow signal (target same-sandbox))
(allow mach-priv-task-port (target same-sandbox))
; Facts about the machine, but not the arguments and variables of other processes.
(allow sysctl-read (sysctl-name-regex #"^(hw|kern|machdep|vm|sysctl|net[.]routetable|security[.]mac)[.]"))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow iokit-get-properties)
(allow user-preference-read)
; Locks and shared memory, as in Python's multiprocessing and in PostgreSQL.
(allow ipc-posix-sem)
(allow ipc-posix-shm)
(allow ipc-sysv-sem)
(allow ipc-sysv-shm)
; Files can be read, unless a rule below hides them.
(allow file-read*)
(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|u?random|tty|ptmx|dtracehelper|fd/[0-9]+)$"))
; Terminals that were opened in here, and none of the user's.
(allow pseudo-tty)
(deny file-read-data (regex #"^/dev/ttys"))
(allow file-read-data file-write* (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))
(allow file-ioctl (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))
; A task may run servers.
(allow system-socket (socket-domain AF_UNIX))
(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow network-bind network-inbound (local ip "*:*"))"""


def remedy(error: str) -> str:
    if "sandbox_apply" in error:
        return "run outside any other sandbox, since macOS cannot nest them"
    return "report this, with the output of `surrogate doctor --network`"


def prefix(sandbox: Sandbox, cwd: Path, network: NetworkEntry | None = None) -> list[str]:
    # Paths go in as parameters, so that no character in one is read as part of the profile.
    names: dict[str, str] = {}

    def parameter(path: str) -> str:
        return f'(param "{names.setdefault(path, f"P{len(names)}")}")'

    rules = Rules(sandbox, _PRIVATE)
    profile = [_BASE, *(f"; For {why}.\n{_lookup(services)}" for why, services in _SERVICES.items())]
    profile += _network_rules(network)
    for path, access in rules.paths.items():
        where = f"({'subpath' if os.path.isdir(path) else 'literal'} {parameter(path)})"
        see, write = "deny" if access == "hidden" else "allow", "allow" if access == "writable" else "deny"
        # Metadata stays readable, or no path through a hidden folder could be resolved.
        profile += [
            f"({see} file-read-data file-read-xattr {where})",
            f"({see} network-outbound (remote unix-socket {where}))",
            f"({write} file-write* {where})",
            f"({write} network-bind network-inbound (local unix-socket {where}))",
        ]
    # Bun lists each folder above its own. That shows the names in them, and no more.
    listed = [*Path(os.path.realpath(cwd)).parents]
    profile += [f"(allow file-read-data (literal {parameter(str(folder))}))" for folder in listed]
    profile += [f"(deny file-write-unlink (literal {parameter(path)}))" for path in _pinned(rules)]
    parameters = [word for path, name in names.items() for word in ("-D", f"{name}={path}")]
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(profile), *parameters, "--"]


def _pinned(rules: Rules) -> list[str]:
    """A rule follows its path, so neither that nor a folder above it may be renamed or replaced."""
    above = {str(folder) for path in rules.paths for folder in (Path(path), *Path(path).parents)}
    return sorted(path for path in above if rules.at(path) == "writable")


def _network_rules(network: NetworkEntry | None) -> Iterator[str]:
    if network is None:
        yield '(allow network-outbound (remote ip "*:*"))'
        yield '(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))'
        yield _lookup(_NAME_SERVICES)
        return
    # A test may listen on any free port, so the loopback is open but for the ports that others have.
    if network.closed_ports is not None:
        yield '(allow network-outbound (remote ip "localhost:*"))'
    for verdict, ports in (("deny", network.closed_ports or ()), ("allow", network.open_ports)):
        yield from (f'({verdict} network-outbound (remote ip "localhost:{port}"))' for port in sorted(ports))


def _lookup(services: str) -> str:
    names = " ".join(f'(global-name "com.apple.{name}")' for name in services.split())
    return f"(allow mach-lookup {names})"
