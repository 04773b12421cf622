"""A Codex server that is logged in, and whose every tool call passes our veto."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from surrogate.agents.codex import hook, veto
from surrogate.agents.codex.account import CodexAccount
from surrogate.agents.codex.failures import CodexError
from surrogate.agents.codex.process import app_server
from surrogate.agents.codex.rpc import AppServerConnection, Json
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig

_FLAGS = {
    "features.hooks": True,
    "hooks.PreToolUse": [veto.HOOK],
    # What is typed into a live terminal never reaches the hook.
    "features.unified_exec_tty": False,
    "features.non_prefixed_mcp_tool_names": False,
    "approval_policy": "never",
    "cli_auth_credentials_store": "ephemeral",
    # A login shell would undo the cell's PATH, and a snapshot would put its variables on disk.
    "allow_login_shell": False,
    "features.shell_snapshot": False,
}

# Codex tells a hook's hash only once it runs, so the first launch of a process is made twice.
_hook_state: Json = {}


@asynccontextmanager
async def guarded_server(
    launcher: Launcher,
    run_config: RunConfig,
    home: Path,
    account: CodexAccount,
    decide: veto.Decide,
    flags: Mapping[str, object],
    socket_parent: Path | None = None,
) -> AsyncIterator[AppServerConnection]:
    """The guard's socket lies under `socket_parent`, or else in the temporary folder."""
    login = await account.login()
    shell = {"inherit": "all", "ignore_default_excludes": True, "exclude": [*login.variables, hook.SOCKET]}
    flags = {**flags, **_FLAGS, "shell_environment_policy": shell}
    async with veto.veto_socket(decide, socket_parent) as socket:
        run_config = run_config.widened(readable=[socket.parent], env={hook.SOCKET: str(socket)})
        if not _hook_state:
            async with app_server(launcher, run_config, home, flags) as server:
                ours = await _our_hook(server, run_config.cwd)
            _hook_state[ours["key"]] = {"trusted_hash": ours["currentHash"], "enabled": True}
        async with app_server(launcher, run_config, home, {**flags, "hooks.state": _hook_state}) as server:
            await account.sign_in(server, login)
            yield server


async def open_thread(server: AppServerConnection, method: str, cwd: Path, **params: object) -> str:
    """Start, resume or fork a thread. Each turn brings its own sandbox policy."""
    # Opened as writable, the folder would become trusted, and its `.codex` could start programs.
    opened = await server.call(method, cwd=str(cwd), sandbox="read-only", approvalPolicy="never", **params)
    # Only now are the folder's settings known. Codex skips a hook that it does not trust, in silence.
    ours = await _our_hook(server, cwd)
    if ours["trustStatus"] != "trusted" or not ours["enabled"]:
        _hook_state.clear()
        raise _unguarded("does not trust the guard's hook")
    return str(opened["thread"]["id"])


async def _our_hook(server: AppServerConnection, cwd: Path) -> Json:
    listing = (await server.call("hooks/list", cwds=[str(cwd)]))["data"][0]
    for entry in listing["hooks"]:
        if entry.get("command") == veto.COMMAND and entry["source"] == "sessionFlags":
            return dict(entry)
    errors = "".join(f": {error['message']}" for error in listing["errors"][:1])
    raise _unguarded(f"did not load the guard's hook{errors}")


def _unguarded(what: str) -> CodexError:
    return CodexError(
        "fatal", f"Codex {what}", "check that `codex` starts, and that no managed setting bars hooks"
    )
