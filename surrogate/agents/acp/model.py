"""An ACP agent as judge and reviewer: one prompt in a new session, which is then thrown away."""

import asyncio
import json
import shlex
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from surrogate.agents.acp.conversation import AcpConversation
from surrogate.agents.acp.profile import AcpError, AcpProfile, Job, Json
from surrogate.agents.model import LONGEST_REPLY, Completion, Prompt
from surrogate.agents.selftest import SilentCallbacks
from surrogate.agents.worker import Ending, Failed, Finished
from surrogate.core.agent_table import AGENTS
from surrogate.core.mandate import Mandate
from surrogate.core.work import Cost
from surrogate.guard.verdict import Verdict
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig

# The protocol has no structured output.
REPLY_FORM = "Reply with one JSON object and nothing else. Its JSON Schema:"


class AcpModel:
    def __init__(
        self, profile: AcpProfile, program: Sequence[str], mandate: Mandate, launcher: Launcher
    ) -> None:
        self._profile, self._program, self._launcher = profile, program, launcher
        self._model, self._pass_env = mandate.judge_model, mandate.pass_env
        self._price = mandate.prices.get(profile.name)
        self._is_known = not AGENTS[profile.name].takes_argv
        self.name = ":".join(filter(None, (shlex.join(program), self._model)))

    async def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        began = time.monotonic()
        # One whose tools we cannot take away is not shown the work's tree.
        browse = prompt.browse if self._is_known else None
        callbacks = _ReaderCallbacks(browse.cwd.resolve() if browse else None)
        try:
            async with asyncio.timeout(timeout):
                ending = await self._run(prompt, browse, callbacks)
        except TimeoutError:
            ending = Failed(kind="error", reason=f"{self.name} gave no reply within {timeout:g} s")
        except AcpError as error:
            ending = error.failed
        except Exception as error:  # a judge that breaks means a hold, never the end of the night
            ending = Failed(kind="error", reason=f"cannot run {self.name}: {error!r}")
        done = Completion(cost=callbacks.cost, seconds=time.monotonic() - began)
        if isinstance(ending, Failed):
            return replace(done, failure=ending.kind, reason=ending.reason)
        if isinstance(ending, Finished) and len(ending.text) < LONGEST_REPLY:
            return replace(done, text=ending.text)
        return replace(done, failure="error", reason=f"the reply is over {LONGEST_REPLY:,} characters")

    async def _run(self, prompt: Prompt, browse: RunConfig | None, callbacks: "_ReaderCallbacks") -> Ending:
        with tempfile.TemporaryDirectory(prefix="surrogate-model-", ignore_cleanup_errors=True) as name:
            folder = Path(name).resolve()
            (empty := folder / "empty").mkdir()
            # An unknown agent is the user's own program, and has their environment, as a command does.
            config = browse or RunConfig("", empty, inherit_env=not self._is_known)
            # An owner of its own, so that ending it ends nothing else.
            config = replace(config, owner=folder.name, pass_env=self._pass_env).widened(writable=[folder])
            setup = self._profile.user_setup(config.environment(), self._model)
            job = Job(
                tools="reading" if browse else "none",
                tree=config.cwd,
                folder=folder / "agent",
                setup=setup,
                env=config.environment(),
                model=self._model,
                price=self._price,
            )
            text = f"{prompt.fixed}\n\n{REPLY_FORM} {json.dumps(dict(prompt.schema))}\n\n{prompt.variable}"
            conversation = AcpConversation(
                self._profile, self._program, job, callbacks, callbacks.ran_unasked
            )
            return await conversation.run(config, self._launcher, folder / "state", {}, text, "")


class _ReaderCallbacks(SilentCallbacks):
    """Allows reading inside one folder, and nothing else."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self.cost = folder, Cost()

    async def vet(self, tool: str, tool_input: dict[str, object], cwd: Path | None = None) -> Verdict:
        path, folder = Path(str(tool_input.get("file_path", ""))).expanduser(), self._folder
        if folder and tool in ("Read", "Grep") and (folder / path).resolve().is_relative_to(folder):
            return Verdict(True, None, "It only reads.", tool)
        return Verdict(False, "outside", "You may only read, and only files in the working folder.", tool)

    async def spent(self, cost: Cost, *, quota: float | None = None, overage: bool = False) -> None:
        self.cost += cost

    async def ran_unasked(self, call: Json) -> None:
        if call.get("kind") in ("execute", "edit", "delete", "move"):
            raise PermissionError("a judge may only read, and this one acted without asking")
