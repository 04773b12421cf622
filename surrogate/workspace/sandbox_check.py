"""Proving that this system's sandbox works."""

import select
import socket
import sys
import tempfile
from pathlib import Path

from surrogate.core.errors import Problem
from surrogate.core.text import head, one_line, tail
from surrogate.workspace.access import Network, Sandbox
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig
from surrogate.workspace.sandbox import BACKEND

_PROBE = 'echo in > inside; echo out > "$1/outside"; cat "$1/hidden/secret"; exit 0'
# Each port directly and by the proxy. What got through is read from the servers' side.
_NETWORK_PROBE = """\
import contextlib, os, socket, sys
proxy = int(os.environ["https_proxy"].rpartition(":")[2])
for port in sys.argv[1:]:
    with contextlib.suppress(OSError):
        socket.create_connection(("127.0.0.1", int(port)), 5).close()
    with socket.create_connection(("127.0.0.1", proxy), 20) as line:
        line.sendall(f"CONNECT localhost:{port} HTTP/1.1\\r\\nHost: localhost\\r\\n\\r\\n".encode())
        print(line.recv(99).split()[1].decode())
"""


async def sandbox_problem(launcher: Launcher) -> Problem | None:
    """Try an allowed write, a forbidden write and a forbidden read."""
    with tempfile.TemporaryDirectory(prefix="surrogate-probe-") as name:
        folder = Path(name).resolve()
        tree, hidden = folder / "tree", folder / "hidden"
        tree.mkdir()
        hidden.mkdir()
        (hidden / "secret").write_text("secret")
        run_config = RunConfig(
            "sandbox-probe", tree, sandbox=Sandbox(readable=(folder,), hidden=(hidden,), temp=tree)
        )
        argv = ["/bin/sh", "-c", _PROBE, "sh", str(folder)]
        done = await launcher.run(argv, run_config, timeout=60)
        if not done.ok or not (tree / "inside").exists():
            what = f"the sandbox does not start: {head(one_line(done.stderr), 300) or 'it gave no reason'}"
        elif (folder / "outside").exists() or done.stdout:
            what = "the sandbox starts, but does not keep a process away from files outside it"
        else:
            return None
    return Problem(what, f"{BACKEND.remedy(done.stderr)}; or write `sandbox: off` in the mandate")


async def network_problem(launcher: Launcher) -> Problem | None:
    """From a closed network, try a port of this machine that is listed and one that is not."""
    with (
        tempfile.TemporaryDirectory(prefix="surrogate-probe-") as name,
        socket.create_server(("127.0.0.1", 0)) as listed,
        socket.create_server(("127.0.0.1", 0)) as unlisted,
    ):
        ports, folder = [str(server.getsockname()[1]) for server in (listed, unlisted)], Path(name).resolve()
        network = Network(task="network-probe", allowed=(f"localhost:{ports[0]}",))
        python = (Path(sys.executable), Path(sys.prefix), Path(sys.base_prefix))
        config = RunConfig(
            "network-probe", folder, sandbox=Sandbox(readable=python, temp=folder, network=network)
        )
        done = await launcher.run([sys.executable, "-IS", "-c", _NETWORK_PROBE, *ports], config, timeout=60)
        reached = select.select([listed, unlisted], [], [], 0)[0]
    if unlisted in reached:
        what = "a closed network let a process reach a port that was not listed"
    elif done.stdout.split() != ["200", "403"] or not reached:
        what = f"a closed network does not work: {tail(one_line(done.stderr or done.stdout), 300)}"
    else:
        return None
    return Problem(what, "mend that, or write `network: open` in the mandate")
