"""Starting and ending `codex app-server`."""

import asyncio
import re
import shutil
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from surrogate.agents.codex.failures import CodexError
from surrogate.agents.codex.rpc import LONGEST_LINE, AppServerConnection
from surrogate.agents.codex.settings import toml
from surrogate.agents.reach import reaching
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig

# In an older Codex, a hook that fails may let the call run.
OLDEST = "0.177.3"
INSTALL = f"run `npm install -g @openai/codex@{OLDEST}`"

# Each of these reaches beyond the task, fetches code, or works on by itself.
_FEATURES_OFF = """
    apps plugins remote_plugin tool_suggest skill_mcp_dependency_install browser_use computer_use
    image_generation memories goals daemon_auto_start unbounded_connection_retries
"""


@asynccontextmanager
async def app_server(
    launcher: Launcher, run_config: RunConfig, home: Path, flags: Mapping[str, object]
) -> AsyncIterator[AppServerConnection]:
    """`flags` win over every configuration file."""
    if (program := shutil.which("codex")) is None:
        raise CodexError("fatal", "`codex` is not on PATH", INSTALL)
    flags = {**{f"features.{name}": False for name in _FEATURES_OFF.split()}, **flags}
    options = [word for key, value in flags.items() for word in ("-c", f"{key}={toml(value)}")]
    run_config = reaching(run_config, [program]).widened(env={"CODEX_HOME": str(home)})
    process = await launcher.spawn(
        [program, "app-server", *options], run_config, stdin=PIPE, limit=LONGEST_LINE
    )
    server = AppServerConnection(process)
    try:
        client = {"name": "decision_surrogate", "version": "1"}
        hello = await server.call("initialize", clientInfo=client, capabilities={"experimentalApi": True})
        _check_version(hello.get("userAgent", ""))
        server.send({"method": "initialized"})
        yield server
    finally:
        await asyncio.shield(_end(server, launcher, run_config.owner))


async def _end(server: AppServerConnection, launcher: Launcher, owner: str) -> None:
    await server.close()
    await launcher.end(owner)


def _check_version(user_agent: str) -> None:
    found = re.search(r"/(\d+\.\d+\.\d+)", user_agent)
    if not found or [*map(int, found[1].split("."))] < [*map(int, OLDEST.split("."))]:
        version = found[1] if found else "of an unknown version"
        raise CodexError("fatal", f"Codex {version} may run a tool call when the guard's hook fails", INSTALL)
