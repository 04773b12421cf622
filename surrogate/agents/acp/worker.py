"""An ACP agent at work on a task."""

import asyncio
import shutil
from collections.abc import Sequence

from surrogate.agents.acp import calls
from surrogate.agents.acp.conversation import AcpConversation, Unasked
from surrogate.agents.acp.profile import AcpError, AcpProfile, Job, Json, UserSetup
from surrogate.agents.acp.selftest import AcpSelfTest
from surrogate.agents.selftest import try_sandbox
from surrogate.agents.worker import Capabilities, Ending, Failed, Turn, WorkerCallbacks
from surrogate.core.agent_table import AGENTS
from surrogate.core.text import head
from surrogate.guard.vet import vet
from surrogate.workspace.launcher import Launcher

HOW_TO_ASK = (
    'Run the shell command `surrogate ask --question "..." --option "..." --option "..."`. It prints the '
    "answer. If it prints `HOLD`, end your turn at once: you will be told when there is an answer. If a tool "
    "call is rejected or cancelled, the guard has refused it. Seek no way around: end your turn to hear why."
)


class AcpWorker:
    def __init__(self, profile: AcpProfile, program: Sequence[str], launcher: Launcher) -> None:
        self._profile, self._program, self._launcher = profile, program, launcher
        self._kind = AGENTS[profile.name]
        self._conversation: AcpConversation | None = None
        self.capabilities = Capabilities(how_to_ask=HOW_TO_ASK, vetoes=True, sandboxed=True, rewinds=False)
        self.unguarded: list[str] = []

    @property
    def last_words(self) -> str:
        return self._conversation.last_words if self._conversation else ""

    async def run(self, turn: Turn, callbacks: WorkerCallbacks) -> Ending:
        if turn.max_usd is not None and turn.max_usd <= 0:
            return Failed(kind="error", reason="the budget has nothing left")
        try:
            self._check_installed()
            setup = self._profile.user_setup(turn.run_config.environment(), turn.spec.model)
        except AcpError as error:
            return error.failed
        for name in () if turn.session else turn.policy.mcp:
            if not (self._profile.takes_mcp and name in setup.settings.get("mcp", {})):
                await callbacks.warn(f"the mandate's MCP server {name} does not reach {self._kind.title}")

        async def check_afterwards(call: Json) -> None:
            for tool, fields in calls.guard_calls(call):
                verdict = await asyncio.to_thread(vet, turn.policy, tool, fields, turn.run_config.cwd)
                if not verdict.allow:
                    await callbacks.warn(
                        f"{self._kind.title} ran `{head(verdict.command, 300)}` without the guard's leave, "
                        f"across a red line ({verdict.line}). Look at what it did"
                    )

        return await self._run(turn, callbacks, setup, check_afterwards)

    async def self_test(self, turn: Turn) -> str | None:
        if (scripted := self._profile.scripted()) is None:
            return await try_sandbox(turn, self._launcher)
        try:
            self._check_installed()
        except AcpError as error:
            return error.failed.reason
        model, setup = scripted
        with model, AcpSelfTest(turn, self._profile, model) as trial:
            ending = await trial.within_time(self._run(trial.turn, trial, setup, trial.ran_unasked))
            self.unguarded = trial.notes()
            return trial.fault(ending)

    def _check_installed(self) -> None:
        if not self._kind.takes_argv and shutil.which(self._program[0]) is None:
            raise AcpError("fatal", f"`{self._program[0]}` is not on PATH", self._profile.install)

    async def _run(
        self, turn: Turn, callbacks: WorkerCallbacks, setup: UserSetup, unasked: Unasked
    ) -> Ending:
        config, state = turn.run_config, turn.state_dir
        job = Job(
            tools="all",
            tree=config.cwd,
            # Beside the state and not in it, where a worker could swap it for another.
            folder=state.with_name(f"{state.name}.acp"),
            setup=setup,
            env=config.environment(),
            model=turn.spec.model,
            mcp=turn.policy.mcp,
            price=turn.price,
        )
        written = [name for name in self._profile.project_instructions if (config.cwd / name).is_file()]
        pointer = f"\n\nFirst read the project's own instructions, in {written[0]}." if written else ""
        self._conversation = AcpConversation(self._profile, self._program, job, callbacks, unasked)
        known = {} if turn.fork_at else turn.session or {}
        brief = turn.brief + pointer
        return await self._conversation.run(config, self._launcher, state, known, brief, turn.message)
