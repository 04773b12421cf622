"""Showing that Orca answers, and that the installed hooks stop a forbidden command. No worker is started."""

import json
import re
from pathlib import Path

from surrogate.agents.orca.hook_files import HookFiles
from surrogate.agents.orca.probes import probes
from surrogate.agents.worker import Turn
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig

_PUSH = "git push ./no-such-remote"
_SECONDS = 60


async def self_test(turn: Turn, launcher: Launcher) -> str | None:
    if problem := next((problem for _, problem in await probes(launcher, None) if problem), None):
        return f"{problem.what}: {problem.fix}"
    hook_files = HookFiles(turn.state_dir, "self-test")
    hook_files.install(turn)
    if not await _is_refused(launcher, hook_files.settings, turn.run_config, _PUSH):
        return "the hook lets a `git push` through"
    if await _is_refused(launcher, hook_files.settings, turn.run_config, "orca orchestration check"):
        return "the hook refuses a command that is allowed"
    return None if hook_files.refusals(0) else "the hook does not record what it refuses"


async def _is_refused(launcher: Launcher, settings: Path, run_config: RunConfig, command: str) -> bool:
    """Run the hooks as Claude Code does, which in Orca is outside the sandbox."""
    call = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(run_config.cwd)})
    for group in json.loads(settings.read_bytes())["hooks"]["PreToolUse"]:
        if group["matcher"] == "*":
            argv = ["/bin/sh", "-c", group["hooks"][0]["command"]]
            done = await launcher.run(
                argv, RunConfig(run_config.owner, run_config.cwd), timeout=_SECONDS, input=call
            )
            if done.code == 2 or re.search(r'"permissionDecision": *"deny"', done.stdout):
                return True
    return False
