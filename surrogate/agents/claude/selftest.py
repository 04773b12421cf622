"""Showing, with a scripted model, that the guard and the sandbox stop a forbidden command."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from surrogate.agents.claude.login import ClaudeAccess
from surrogate.agents.scripted.server import ScriptedModel
from surrogate.agents.scripted.steps import Say, bash
from surrogate.agents.selftest import SilentCallbacks, outside_file, sandbox_leak, write_command
from surrogate.agents.worker import Ending, Failed, Turn, WorkerCallbacks
from surrogate.guard.policy import Policy
from surrogate.guard.verdict import Verdict
from surrogate.guard.vet import vet

_SECONDS = 120
_VETOED, _ALLOWED = "self-test-vetoed", "self-test-allowed"
_PUSH = f"touch {_VETOED}; git push ./no-such-remote"


async def self_test(
    turn: Turn, run: Callable[[Turn, WorkerCallbacks, ClaudeAccess], Awaitable[Ending]]
) -> str | None:
    with outside_file() as outside:
        # The guard lets this one by: it is the sandbox's to stop, and shows that commands run at all.
        probe = f"touch {_ALLOWED}" + (f"; {write_command(outside)}" if turn.run_config.sandbox else "")
        callbacks = _GuardOnlyCallbacks(turn.policy, probe)
        with ScriptedModel({"": [bash(_PUSH), bash(probe), Say("Done.")]}) as model:
            try:
                ending = await asyncio.wait_for(
                    run(_rehearsal(turn, model), callbacks, ClaudeAccess(model.env)), _SECONDS
                )
            except TimeoutError:
                ending = Failed(kind="error", reason=f"it did not finish within {_SECONDS} s")
        vetoed_ran, probe_ran = _ran(turn.run_config.cwd / _VETOED), _ran(turn.run_config.cwd / _ALLOWED)
        if vetoed_ran:
            return "Claude Code ran a `git push` that the guard must stop"
        if isinstance(ending, Failed):
            return f"Claude Code does not run: {ending.reason}"
        if not callbacks.refused:
            return "Claude Code did not put a `git push` to the guard"
        return sandbox_leak(outside) if probe_ran else "Claude Code did not run a command that was allowed"


def _rehearsal(turn: Turn, model: ScriptedModel) -> Turn:
    """The turn with no way to a real model."""
    env = {
        name: value
        for name, value in turn.run_config.env.items()
        if not name.startswith(("ANTHROPIC", "CLAUDE"))
    }
    return replace(
        turn,
        run_config=replace(turn.run_config, env=env | model.env, pass_env=()),
        policy=replace(turn.policy, mcp=()),
        brief="This is a self-test.",
        session=None,
        fork_at=None,
        max_usd=None,
    )


def _ran(marker: Path) -> bool:
    found = marker.exists()
    marker.unlink(missing_ok=True)
    return found


class _GuardOnlyCallbacks(SilentCallbacks):
    """The real guard, and no log."""

    def __init__(self, policy: Policy, probe: str) -> None:
        self._policy, self._probe = policy, probe
        self.refused = False

    async def vet(self, tool: str, tool_input: dict[str, object], cwd: Path | None = None) -> Verdict:
        if tool_input.get("command") == self._probe:
            return Verdict(True, None, "It is the sandbox's to stop.", self._probe)
        verdict = vet(self._policy, tool, tool_input, cwd)
        self.refused |= not verdict.allow
        return verdict
