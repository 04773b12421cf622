"""What a worker's and a judge's Claude Code have in common."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from surrogate.agents.claude import binary, user
from surrogate.agents.claude.login import ClaudeAccess
from surrogate.agents.claude.sdk import ClaudeAgentOptions, ClaudeSDKClient
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig
from surrogate.workspace.toolchains import program_files

# A message can hold an image or a whole file.
_LONGEST_MESSAGE = 32_000_000
_ALWAYS = {
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "DISABLE_AUTOUPDATER": "1",
}


def logged_in(run_config: RunConfig, access: ClaudeAccess, *, retries: int) -> RunConfig:
    """Retries are few, since the night has its own, which show in the log."""
    own = {
        name: value
        for name, value in run_config.env.items()
        if name not in user.METERED or name in run_config.pass_env
    }
    ours = {"CLAUDE_CODE_MAX_RETRIES": str(retries)}
    if run_config.sandbox and run_config.sandbox.network:
        # Its telemetry would be refused, and reported as something that the task needed.
        ours["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    return replace(run_config, env={**ours, **access.env, **own, **_ALWAYS})


@asynccontextmanager
async def running(
    options: ClaudeAgentOptions, run_config: RunConfig, launcher: Launcher, program: Path | None
) -> AsyncIterator[ClaudeSDKClient]:
    """A connected client. Afterwards none of its owner's processes is left."""
    if program is None:
        raise FileNotFoundError(binary.MISSING)
    client = ClaudeSDKClient(
        replace(
            options,
            cli_path=launcher.wrap([str(program)], run_config.widened(readable=program_files(program))),
            cwd=run_config.cwd,
            strict_mcp_config=True,
            # Or `@path` in a prompt sends that file to the model, with no tool call.
            verbatim_prompts=True,
            max_buffer_size=_LONGEST_MESSAGE,
        )
    )
    try:
        await client.connect()
        yield client
    finally:
        # Ended first, because on a mere disconnect Claude Code finishes its turn and goes on spending.
        await asyncio.shield(_end(client, run_config, launcher))


async def _end(client: ClaudeSDKClient, run_config: RunConfig, launcher: Launcher) -> None:
    await launcher.end(run_config.owner)
    with suppress(Exception):
        await client.disconnect()
