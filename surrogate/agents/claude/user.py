"""The user's own Claude Code: where it keeps its files, and how it is set up. Only ever read."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# With any of these, Claude Code bills by use.
METERED = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
)
SUBSCRIPTION_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"

_SECRET = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSPHRASE|HEADERS|CREDENTIALS)(_|$)", re.IGNORECASE)
# Not all of CLAUDE_CODE_*: started from inside Claude Code, we inherit that session's own variables.
_SETTING = re.compile(
    r"""
    ANTHROPIC_(\w*(BASE_URL|MODEL|REGION|PROJECT_ID|RESOURCE)|BETAS)
  | CLAUDE_CODE_(MAX_RETRIES|MAX_OUTPUT_TOKENS|SUBAGENT_MODEL|EFFORT_LEVEL|DISABLE_NONESSENTIAL_TRAFFIC
        |DISABLE_EXPERIMENTAL_BETAS)
  | DISABLE_(TELEMETRY|ERROR_REPORTING|PROMPT_CACHING) | API_TIMEOUT_MS | MAX_THINKING_TOKENS
  | BASH_(DEFAULT|MAX)_TIMEOUT_MS | AWS_REGION | CLOUD_ML_REGION
    """,
    re.VERBOSE,
)


def folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def read_object(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or broken, which is how Claude Code takes it too."""
    try:
        return as_object(json.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError):
        return {}


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def settings() -> dict[str, Any]:
    return read_object(folder() / "settings.json")


def variables() -> dict[str, str]:
    """What the user's own Claude Code would see: the shell's variables, under those in its settings."""
    return {name: value for name, value in {**os.environ, **_settings_variables()}.items() if value}


def environment(pass_env: Sequence[str]) -> dict[str, str]:
    """The variables that reach Claude Code: its harmless settings, and what `pass_env` names."""
    harmless = {name for name in _settings_variables() if not _SECRET.search(name) and name not in METERED}
    return {
        name: value
        for name, value in variables().items()
        if name in pass_env or name in harmless or _SETTING.fullmatch(name)
    }


def mcp_servers(project: Path | None) -> dict[str, Any]:
    """The servers that the user would have in their own checkout. The nearest definition wins."""
    state = read_object(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json")
    scopes = [state]
    if project:
        local = as_object(state.get("projects")).get(str(project))
        scopes += [read_object(project / ".mcp.json"), as_object(local)]
    return {name: server for scope in scopes for name, server in as_object(scope.get("mcpServers")).items()}


def _settings_variables() -> dict[str, str]:
    return {name: str(value) for name, value in as_object(settings().get("env")).items()}
