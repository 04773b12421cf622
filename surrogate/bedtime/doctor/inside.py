"""Probes that run inside a task's real sandbox: everyday commands, a closed network, and TLS."""

import asyncio
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from surrogate.agents.registry import adapter_for, hosts_of
from surrogate.bedtime.doctor.finding import ProbeResult
from surrogate.core.agent_table import AGENTS
from surrogate.core.text import one_line, tail
from surrogate.store.home import Home
from surrogate.workspace.access import Network
from surrogate.workspace.launcher import CompletedRun, Launcher
from surrogate.workspace.removal import remove_folder
from surrogate.workspace.run_config import RunConfig, task_run_config
from surrogate.workspace.sandbox_check import network_problem, sandbox_problem

REPORT_IT = "report it, with the output of `surrogate doctor --network`"
_EVERYDAY = {
    "a here-document": "cat > note <<END\nsaid\nEND\ngrep -q said note",
    "mktemp": 'echo x > "$(mktemp)" && echo x > "$(mktemp -d)/x"',
    "a write in HOME": "mkdir -p ~/.probe && echo x > ~/.probe/x",
    "a commit": "git init -q repository && cd repository && echo x > x && git add x && git commit -qm Probe",
}
_INTERPRETERS = {
    "python3": ("-c", "import tempfile; tempfile.TemporaryFile()"),
    "node": ("-e", "require('fs').mkdtempSync(require('os').tmpdir() + '/p')"),
    "bun": ("-e", "0"),
    "ruby": ("-e", "0"),
    "java": ("-version",),
}
# Any status shows that the handshake worked. No login is sent.
_TLS = """\
import sys, urllib.error, urllib.request
try:
    urllib.request.urlopen(urllib.request.Request(sys.argv[1], method="HEAD"), timeout=20)
except urllib.error.HTTPError:
    pass
except OSError as error:
    sys.exit(str(error))
"""


async def commands(home: Home, launcher: Launcher) -> ProbeResult | None:
    if await sandbox_problem(launcher):
        return None
    # Agents run commands in the user's own shell, if it is one of these.
    shell = os.environ.get("SHELL", "")
    shell = shell if Path(shell).name in ("bash", "zsh") and shutil.which(shell) else "/bin/sh"
    names = [name for name in _INTERPRETERS if shutil.which(name)]
    with _throwaway_task() as config:
        for what, script in _EVERYDAY.items():
            if not (done := await launcher.run([shell, "-c", script], config, timeout=60)).ok:
                return ProbeResult(
                    "fail", f"{what} fails in the sandbox, with {shell}: {_why(done)}", REPORT_IT
                )
        runs = await asyncio.gather(
            *(launcher.run([n, *_INTERPRETERS[n]], config, timeout=60) for n in names)
        )
        outside = RunConfig("doctor", config.cwd, inherit_env=True)
        for name, done in zip(names, runs, strict=True):
            if not done.ok and (await launcher.run([name, *_INTERPRETERS[name]], outside, timeout=60)).ok:
                fix = f"name the folder that it needs in a task's `read`, or {REPORT_IT}"
                return ProbeResult("warn", f"{name} runs for you, but not in the sandbox: {_why(done)}", fix)
    working = [*_EVERYDAY, *(name for name, done in zip(names, runs, strict=True) if done.ok)]
    return ProbeResult("ok", f"these work in the sandbox, with {Path(shell).name}: {', '.join(working)}")


async def network(home: Home, launcher: Launcher) -> ProbeResult | None:
    if await sandbox_problem(launcher):
        return None
    if problem := await network_problem(launcher):
        return ProbeResult("warn", f"{problem.what}; only `network` needs it", problem.fix)
    return ProbeResult("ok", "a task can be kept to a list of hosts")


async def tls(agent: str, home: Home, launcher: Launcher) -> ProbeResult | None:
    """The one probe that leaves this machine. It goes as a task on a closed network would."""
    usual = [f"https://{host}" for host in AGENTS[agent].hosts]
    url = next(iter([*adapter_for(agent).addresses(()), *usual]), None)
    if url is None or await sandbox_problem(launcher):
        return None
    closed = (
        None if await network_problem(launcher) else Network(task="doctor", agent_hosts=hosts_of(agent, ()))
    )
    with _throwaway_task(closed) as config:
        done = await launcher.run([sys.executable, "-I", "-c", _TLS, url], config, timeout=60)
    where = url.partition("://")[2].partition("/")[0].rpartition("@")[2]
    if done.ok:
        how = "with TLS" if url.startswith("https") else "without TLS"
        return ProbeResult("ok", f"{where} answers from inside the sandbox, {how}")
    fix = "check your connection and proxy, and name your own certificates in SSL_CERT_FILE"
    return ProbeResult("fail", f"{where} cannot be reached from inside the sandbox: {_why(done)}", fix)


@contextmanager
def _throwaway_task(network: Network | None = None) -> Iterator[RunConfig]:
    with tempfile.TemporaryDirectory(prefix="surrogate-probe-", ignore_cleanup_errors=True) as name:
        project, tree, home = (Path(name).resolve() / part for part in ("project", "tree", "home"))
        project.mkdir()
        tree.mkdir()
        config = task_run_config(
            owner=Path(name).name,
            tree=tree,
            project=project,
            task_dir=home / "task",
            home=home,
            caches=home / "caches",
            sandboxed=True,
            network=network,
        )
        try:
            yield config
        finally:
            remove_folder(Path(config.env["TMPDIR"]))


def _why(done: CompletedRun) -> str:
    return tail(one_line(done.stderr or done.stdout), 300) or f"exit {done.code}"
