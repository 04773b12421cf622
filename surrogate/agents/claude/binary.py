"""Finding Claude Code, and loading the code that drives it."""

import asyncio
import importlib
import importlib.util
import runpy
import shutil
from pathlib import Path

from surrogate.core.errors import Problem

MISSING = Problem(
    "Claude Code is not installed",
    "install it so that `claude` is on PATH; the SDK brings no copy for this system",
)


def find() -> Path | None:
    """The copy that the pinned SDK brings, or else the user's."""
    return bundled if (bundled := _in_sdk("_bundled/claude")).is_file() else users_own()


def users_own() -> Path | None:
    return Path(found).absolute() if (found := shutil.which("claude")) else None


def pinned_version() -> str:
    # Not imported, which would load the whole SDK.
    return str(runpy.run_path(str(_in_sdk("_cli_version.py")))["__cli_version__"])


def _in_sdk(name: str) -> Path:
    sdk = importlib.util.find_spec("claude_agent_sdk")
    return Path((sdk and sdk.origin) or "/").parent / name


async def load_sdk() -> None:
    """In a thread, as the import is slow enough to hold up other workers' questions."""
    await asyncio.to_thread(importlib.import_module, "surrogate.agents.claude.sdk")
