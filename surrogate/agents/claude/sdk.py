"""The parts of the Claude Agent SDK that we use.

The SDK's `__init__` also loads an MCP server and a web stack, for tools that are served from Python. We serve
none, and they take longer to load than Claude Code takes to start. So its modules are loaded here under
another name, without that `__init__`. A program that imports the SDK itself is not affected. The SDK's
version is pinned, and every test of the real Claude Code goes through this.
"""

import importlib
import importlib.util
import logging
import sys
from types import ModuleType
from typing import TYPE_CHECKING

_ALIAS = "_surrogate_claude_agent_sdk"

__all__ = [
    "AssistantMessage",
    "ClaudeAgentOptions",
    "ClaudeSDKClient",
    "HookMatcher",
    "Message",
    "PermissionResult",
    "PermissionResultAllow",
    "PermissionResultDeny",
    "RateLimitEvent",
    "RateLimitInfo",
    "ResultMessage",
    "StreamEvent",
    "SystemMessage",
    "TextBlock",
    "ToolPermissionContext",
    "ToolResultBlock",
    "ToolUseBlock",
    "UserMessage",
]


def _load() -> dict[str, object]:
    spec = importlib.util.find_spec("claude_agent_sdk")
    assert spec and spec.submodule_search_locations
    package = sys.modules[_ALIAS] = ModuleType(_ALIAS)
    package.__path__ = list(spec.submodule_search_locations)
    bridge = ModuleType(f"{_ALIAS}._internal.sdk_mcp_bridge")
    sys.modules[bridge.__name__] = bridge
    vars(bridge).update(SdkMcpBridge=None)
    vars(package).update(Transport=importlib.import_module("._internal.transport", _ALIAS).Transport)
    names = vars(importlib.import_module(".types", _ALIAS)) | vars(importlib.import_module(".client", _ALIAS))
    return {name: names[name] for name in __all__}


if TYPE_CHECKING:
    from claude_agent_sdk import (
        AssistantMessage,
        ClaudeAgentOptions,
        ClaudeSDKClient,
        HookMatcher,
        Message,
        PermissionResult,
        PermissionResultAllow,
        PermissionResultDeny,
        RateLimitEvent,
        RateLimitInfo,
        ResultMessage,
        StreamEvent,
        SystemMessage,
        TextBlock,
        ToolPermissionContext,
        ToolResultBlock,
        ToolUseBlock,
        UserMessage,
    )
else:
    globals().update(_load())

# The SDK would print an error each time that we end its process. Real failures are reported as endings.
logging.getLogger(_ALIAS).setLevel(logging.CRITICAL)
