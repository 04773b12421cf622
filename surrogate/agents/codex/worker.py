"""Codex at work on a task."""

import asyncio
from pathlib import Path

from surrogate.agents.codex.account import CodexAccount, billing
from surrogate.agents.codex.asking import HOW_TO_ASK
from surrogate.agents.codex.confinement import no_strays
from surrogate.agents.codex.conversation import CodexConversation
from surrogate.agents.codex.failures import CodexError
from surrogate.agents.codex.gate import ToolCallVetter
from surrogate.agents.codex.guarded import guarded_server
from surrogate.agents.codex.handover import copy_threads, home_of, taken_over
from surrogate.agents.codex.login import in_keyring
from surrogate.agents.codex.selftest import CodexSelfTest
from surrogate.agents.codex.settings import CodexSettings
from surrogate.agents.reach import reaching
from surrogate.agents.worker import Capabilities, Ending, Failed, Turn, WorkerCallbacks
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig


class CodexWorker:
    capabilities = Capabilities(how_to_ask=HOW_TO_ASK, vetoes=True, sandboxed=True, rewinds=True)

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher

    async def run(self, turn: Turn, callbacks: WorkerCallbacks) -> Ending:
        return await self._run(turn, callbacks, None)

    async def self_test(self, turn: Turn) -> str | None:
        lends = billing(turn.run_config.pass_env) == "subscription" or _uses_keyring()
        with CodexSelfTest(turn, lends=lends) as trial:
            return trial.finding(await self._run(trial.turn, trial, trial.settings))

    async def _run(self, turn: Turn, callbacks: WorkerCallbacks, settings: CodexSettings | None) -> Ending:
        home, gate = home_of(turn), ToolCallVetter(callbacks)
        try:
            settings = settings or CodexSettings.of_user()
            run_config = await _prepared(turn, callbacks, settings, home)
            if source := taken_over(turn):
                await asyncio.to_thread(copy_threads, source, home)
            account = CodexAccount(settings, self._launcher, run_config.pass_env)
            model = turn.spec.model or settings.config.get("model")
            with no_strays(run_config.cwd):
                async with guarded_server(
                    self._launcher,
                    run_config,
                    home,
                    account,
                    gate.decide,
                    _flags(turn),
                    turn.state_dir.parent,
                ) as server:
                    return await CodexConversation(server, turn, callbacks, gate, model).run()
        except CodexError as error:
            return error.failed
        except OSError as error:
            return Failed(kind="error", reason=f"cannot run Codex: {error}")


def _uses_keyring() -> bool:
    try:
        return in_keyring(CodexSettings.of_user())
    except CodexError:
        return False


def _flags(turn: Turn) -> dict[str, object]:
    """On a closed network its telemetry would be refused, and reported as something that the task needed."""
    sandbox = turn.run_config.sandbox
    return {"analytics.enabled": False} if sandbox and sandbox.network else {}


async def _prepared(turn: Turn, callbacks: WorkerCallbacks, settings: CodexSettings, home: Path) -> RunConfig:
    """The task's cell, with the user's guidance and the mandate's MCP servers in reach."""
    shown = await asyncio.to_thread(settings.write_codex_home, home, mcp=turn.policy.mcp, guidance=True)
    run_config, servers = turn.run_config.widened(readable=shown), settings.config.get("mcp_servers", {})
    for name in turn.policy.mcp:
        if name not in servers:
            await callbacks.warn(f"the mandate names the MCP server {name}, which Codex does not have")
        elif command := servers[name].get("command"):
            run_config = reaching(run_config, [command, *servers[name].get("args", [])])
    return run_config
