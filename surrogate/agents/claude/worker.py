"""Claude Code as a worker, inside our own sandbox."""

import asyncio
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from surrogate.agents.claude import binary, login, newer, profile, user
from surrogate.agents.claude.repository import Repository, read_repository
from surrogate.agents.claude.start import ResumePoint, afresh, handle, start_of
from surrogate.agents.worker import Capabilities, Ending, Failed, Turn, WorkerCallbacks
from surrogate.core.errors import Problem
from surrogate.store.accepted import Accepted
from surrogate.store.home import Home
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project

HOW_TO_ASK = (
    "Ask with the AskUserQuestion tool, in a reply of its own, and give the question's point as its header. "
    "A subagent lacks that tool, so tell it to run "
    '`surrogate ask --question "..." --option "..." --option "..."` and to stop if that prints `HOLD`.'
)


class ClaudeWorker:
    capabilities = Capabilities(how_to_ask=HOW_TO_ASK, vetoes=True, sandboxed=True, rewinds=True)

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        # What the self-test has to tell the user.
        self.unguarded: list[str] = []

    async def run(self, turn: Turn, callbacks: WorkerCallbacks) -> Ending:
        access = await login.access(self._launcher, turn.run_config.pass_env)
        if isinstance(access, Problem):
            return Failed(kind="fatal", reason=access.sentence())
        client = await self.client()
        if client.passed_over:
            await callbacks.warn(client.passed_over)
        ending = await self._run(client.program, turn, callbacks, access)
        return await login.explained(ending, access, self._launcher) if isinstance(ending, Failed) else ending

    async def client(self) -> newer.ChosenClient:
        return await newer.choose(self._launcher, self._test)

    async def self_test(self, turn: Turn) -> str | None:
        client = await self.client()
        self.unguarded = [client.passed_over] if client.passed_over else []
        return await self._test(turn, client.program)

    async def _test(self, turn: Turn, program: Path | None) -> str | None:
        from surrogate.agents.claude.selftest import self_test

        return await self_test(turn, partial(self._run, program))

    async def _run(
        self, program: Path | None, turn: Turn, callbacks: WorkerCallbacks, access: login.ClaudeAccess
    ) -> Ending:
        await binary.load_sdk()
        from surrogate.agents.claude.conversation import ClaudeConversation
        from surrogate.agents.claude.launch import logged_in

        if turn.max_usd is not None and turn.max_usd <= 0:
            return Failed(kind="error", reason="the budget has nothing left")
        servers = await _named_servers(turn, callbacks)
        repository = await _repository(turn, self._launcher)
        try:
            built = await asyncio.to_thread(profile.build, turn, servers, repository)
            run_config = logged_in(built, access, retries=4)
            start = await asyncio.to_thread(start_of, turn)
        except OSError as error:
            return Failed(kind="error", reason=f"cannot prepare Claude Code's folder: {error}")
        while True:
            await _announce(start, turn, callbacks)
            conversation = ClaudeConversation(turn, callbacks, start)
            ending = await conversation.run(run_config, self._launcher, program)
            if not (start.resumes and conversation.was_unknown):
                return ending
            start = afresh(turn, lost=True)


async def _repository(turn: Turn, launcher: Launcher) -> Repository | None:
    policy = turn.policy
    project = policy.project and policy.base and Project(launcher, policy.project)
    if not project or not (commit := await project.resolve(policy.base)):
        return None
    return await read_repository(project, commit, Accepted(Home(policy.home), project.path))


async def _named_servers(turn: Turn, callbacks: WorkerCallbacks) -> Mapping[str, Any]:
    known = user.mcp_servers(turn.policy.project) if turn.policy.mcp else {}
    for name in turn.policy.mcp:
        if name not in known:
            await callbacks.warn(f"the mandate names the MCP server {name}, which Claude Code does not have")
    return {name: known[name] for name in turn.policy.mcp if name in known}


async def _announce(start: ResumePoint, turn: Turn, callbacks: WorkerCallbacks) -> None:
    if start.warning:
        await callbacks.warn(start.warning)
    if start.session != (turn.session or {}).get("id"):
        await callbacks.remember(handle(turn, start.session, start.unheard))
