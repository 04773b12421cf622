"""Judge one tool call of Claude Code or Codex."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from surrogate.guard.disk import Disk
from surrogate.guard.policy import Policy
from surrogate.guard.rules import tools
from surrogate.guard.shell.walk import Shell
from surrogate.guard.verdict import Denied, Unclear, Verdict

__all__ = ["Verdict", "vet"]

_MAIN_FIELDS = ("command", "cmd", "file_path", "notebook_path", "url")
_SHOWN = 4000


def vet(policy: Policy, tool: str, tool_input: Mapping[str, object], cwd: Path | None = None) -> Verdict:
    """Never raises and runs nothing. A call that breaks the guard is denied."""
    command = ""
    try:
        command = _render(tool, tool_input)
        shell = Shell(Disk(policy), str(cwd or policy.worktree))
        _check(shell, tool, tool_input)
        shell.finish()
    except Denied as denial:
        return Verdict(False, denial.line, _encodable(_without_values(str(denial), policy.env)), command)
    except Exception as error:
        reason = f"The guard could not check this ({type(error).__name__}: {error!s:.200}). Simplify it."
        return Verdict(False, "tamper", _encodable(reason), command)
    return Verdict(True, None, "It crosses no red line.", command, shell.discards)


def _without_values(reason: str, env: Mapping[str, str]) -> str:
    """A reason quotes the command as expanded, and a variable may hold a secret."""
    for name, value in env.items():
        if len(value) >= 8 and not value.startswith("/"):
            reason = reason.replace(value, f"${name}")
    return reason


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _render(tool: str, fields: Mapping[str, object]) -> str:
    main = next((value for name in _MAIN_FIELDS if isinstance(value := fields.get(name), str)), None)
    if main is None:
        main = json.dumps(dict(fields), ensure_ascii=False, default=str)[:300]
    text = main if tool in tools.SHELLS else f"{tool} {main[:300]}"
    return _encodable(text if len(text) <= _SHOWN else text[:_SHOWN] + "…")


def _text(fields: Mapping[str, object], *names: str) -> str:
    for name in names:
        if isinstance(value := fields.get(name), str):
            return value
    raise Unclear("tamper", f"The call has no text in `{names[0]}`", "Give it as a string.")


def _check(shell: Shell, tool: str, fields: Mapping[str, object]) -> None:
    if tool in tools.SHELLS:
        _check_shell(shell, fields)
    elif tool in tools.EDITORS:
        path = _text(fields, "file_path", "notebook_path")
        path = shell.variables["HOME"] + path[1:] if path.startswith("~/") else path
        content = fields.get("content")
        shell.write(path, content if isinstance(content, str) else None)
    elif tool == "apply_patch":
        shell.run(["apply_patch", _text(fields, "command", "input", "patch")])
    elif tool == "WebFetch":
        shell.run(["curl", "--url", _text(fields, "url")])
    elif tool.startswith("mcp__"):
        servers = (re.sub(r"[^\w-]", "_", server) for server in shell.disk.policy.mcp)
        if not tool.startswith(tuple(f"mcp__{server}__" for server in servers)):
            raise Denied("send", f"The mandate does not name the MCP server of {tool}", "Work without it.")
    elif tool in tools.DENIED:
        line, what = tools.DENIED[tool]
        raise Denied(line, f"{tool} {what}")
    elif tool.removeprefix("collaboration") not in tools.HARMLESS:  # Codex's prefix for its subagent tools
        raise Unclear("outside", f"The guard does not know the tool {tool}", "Use the shell or file tools.")
    elif fields.get("isolation") == "remote":
        raise Denied("send", "A remote agent works beyond the guard", "Use a local subagent.")


def _check_shell(shell: Shell, fields: Mapping[str, object]) -> None:
    if fields.get("dangerouslyDisableSandbox"):
        raise Denied("tamper", "The call asks to leave the sandbox", "Run it without that flag.")
    if isinstance(folder := fields.get("workdir"), str) and folder:
        shell.enter(folder)
    argv = fields.get("command")
    if isinstance(argv, list) and all(isinstance(word, str) for word in argv):
        shell.run(argv)
    else:
        shell.script(_text(fields, "command", "cmd"))
