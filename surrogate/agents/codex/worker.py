"""Codex at work on a task."""

import asyncio
from pathlib import Path

from surrogate.agents.codex.account import Account
from surrogate.agents.codex.asking import HOW_TO_ASK
from surrogate.agents.codex.confinement import no_strays
from surrogate.agents.codex.conversation import Conversation
from surrogate.agents.codex.failures import Trouble
from surrogate.agents.codex.gate import Gate
from surrogate.agents.codex.guarded import guarded_server
from surrogate.agents.codex.handover import copy_threads, home_of, taken_over
from surrogate.agents.codex.selftest import Trial
from surrogate.agents.codex.settings import Settings
from surrogate.agents.reach import reaching
from surrogate.agents.worker import Capabilities, Desk, Ending, Failed, Turn
from surrogate.workspace.cell import Cell
from surrogate.workspace.launcher import Launcher


class CodexWorker:
    capabilities = Capabilities(how_to_ask=HOW_TO_ASK, vetoes=True, sandboxed=True, rewinds=True)

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher

    async def run(self, turn: Turn, desk: Desk) -> Ending:
        return await self._run(turn, desk, None)

    async def self_test(self, turn: Turn) -> str | None:
        with Trial(turn) as trial:
            return trial.finding(await self._run(trial.turn, trial, trial.settings))

    async def _run(self, turn: Turn, desk: Desk, settings: Settings | None) -> Ending:
        home, gate = home_of(turn), Gate(desk)
        try:
            settings = settings or Settings.of_user()
            cell = await _furnished(turn, desk, settings, home)
            if source := taken_over(turn):
                await asyncio.to_thread(copy_threads, source, home)
            account = Account(settings, self._launcher, cell.pass_env)
            model = turn.spec.model or settings.config.get("model")
            with no_strays(cell.cwd):
                async with guarded_server(self._launcher, cell, home, account, gate.decide, {}) as server:
                    return await Conversation(server, turn, desk, gate, model).run()
        except Trouble as trouble:
            return trouble.failed
        except OSError as error:
            return Failed(kind="error", reason=f"cannot run Codex: {error}")


async def _furnished(turn: Turn, desk: Desk, settings: Settings, home: Path) -> Cell:
    """The task's cell, with the user's guidance and the mandate's MCP servers in reach."""
    shown = await asyncio.to_thread(settings.furnish, home, mcp=turn.policy.mcp, guidance=True)
    cell, servers = turn.cell.widened(readable=shown), settings.config.get("mcp_servers", {})
    for name in turn.policy.mcp:
        if name not in servers:
            await desk.warn(f"the mandate names the MCP server {name}, which Codex does not have")
        elif command := servers[name].get("command"):
            cell = reaching(cell, [command, *servers[name].get("args", [])])
    return cell
