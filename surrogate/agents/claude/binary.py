"""Finding Claude Code, and loading the code that drives it."""

import asyncio
import importlib
import importlib.util
import shutil
from pathlib import Path

from surrogate.core.errors import Problem

MISSING = Problem(
    "Claude Code is not installed",
    "install it so that `claude` is on PATH; the SDK brings no copy for this system",
)


def find() -> Path | None:
    """The copy that the pinned SDK brings, or else the user's."""
    sdk = importlib.util.find_spec("claude_agent_sdk")
    if sdk and sdk.origin and (bundled := Path(sdk.origin).with_name("_bundled") / "claude").is_file():
        return bundled
    return Path(found) if (found := shutil.which("claude")) else None


async def load_sdk() -> None:
    """In a thread, as the import is slow enough to hold up other workers' questions."""
    await asyncio.to_thread(importlib.import_module, "surrogate.agents.claude.sdk")
