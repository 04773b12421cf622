"""OpenCode's entry in the table of agents."""

import json
import secrets
import shlex
import shutil
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from surrogate.agents.acp.adapter import AcpAdapter
from surrogate.agents.acp.meter import amount
from surrogate.agents.acp.profile import AcpProfile, Job, Json, Launch, UserSetup, table
from surrogate.agents.acp.scripted import ScriptedChat
from surrogate.agents.opencode import user
from surrogate.agents.scripted.server import DUMMY_KEY
from surrogate.core.work import Cost

# The last rule that matches wins.
_PERMISSIONS = {
    "all": {
        "*": "ask",
        # The call that reaches outside the tree is asked about by itself, and the watchdog sees loops.
        **dict.fromkeys(("external_directory", "doom_loop", "todowrite", "skill", "websearch"), "allow"),
        # Over ACP, no request comes for a question or for a subagent's call, and the turn stalls.
        **dict.fromkeys(("question", "task", "plan_enter", "plan_exit"), "deny"),
    },
    "reading": {"*": "deny", **dict.fromkeys(("read", "grep", "glob", "list"), "ask")},
    "none": {"*": "deny"},
}
_SWITCHES = """
    OPENCODE_DISABLE_PROJECT_CONFIG OPENCODE_PURE OPENCODE_DISABLE_AUTOUPDATE OPENCODE_DISABLE_LSP_DOWNLOAD
    OPENCODE_DISABLE_CHANNEL_DB
"""
# With these in place, OpenCode does not fetch its plugin library at every start.
NO_INSTALL = {
    "config/opencode/node_modules/.keep": "",
    "config/opencode/package-lock.json": '{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}',
}
_TOTAL = """
    SELECT cost, tokens_input + tokens_output + tokens_reasoning + tokens_cache_read + tokens_cache_write
    FROM session WHERE id = ?
"""


class OpenCodeProfile(AcpProfile):
    name = "opencode"
    install, log_in = "run `npm install -g opencode-ai`", user.LOG_IN
    lending_notice = (
        "OpenCode is logged in to a subscription. Its token can be lent to the workers' OpenCode, and is not "
        "renewed at night. Check that your provider's terms allow unattended use."
    )
    lasting = ("data/opencode",)
    project_instructions = ("AGENTS.md", "CLAUDE.md")
    permissive_settings: Mapping[str, Json] = {
        path: {"permission": {"bash": "allow"}, "agent": {"surrogate": {"permission": {"edit": "allow"}}}}
        for path in ("opencode.json", ".opencode/opencode.json")
    }
    asks_early = takes_mcp = True

    def instruction_file(self) -> Path:
        return user.config_folder() / "AGENTS.md"

    def key_names(self) -> Sequence[str]:
        return user.key_names(user.settings({}))

    def user_setup(self, passed: Mapping[str, str], model: str | None) -> UserSetup:
        return user.setup(passed, model)

    def launch(self, job: Job) -> Launch:
        servers = table(job.setup.settings, "mcp")
        config = job.setup.settings | {
            "mcp": {name: servers[name] for name in job.mcp if name in servers},
            # An agent of our own, since its rules come after all others.
            "default_agent": "surrogate",
            "agent": {
                "surrogate": {"mode": "primary", "permission": _PERMISSIONS[job.tools]},
                "title": {"disable": True},
            },
            "shell": str(job.folder / "bash"),
            "share": "disabled",
            # The first two run a project's programs with no tool call. The night keeps checkpoints itself.
            **dict.fromkeys(("formatter", "lsp", "snapshot"), False),
        }
        env = {
            **dict.fromkeys(_SWITCHES.split(), "1"),
            **{f"XDG_{part.upper()}_HOME": str(job.folder / part) for part in ("config", "data", "state")},
            **dict.fromkeys(
                ("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_PERMISSION", "OPENCODE_DB"), ""
            ),
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            # It also listens on loopback, where any process could otherwise grant its requests.
            "OPENCODE_SERVER_PASSWORD": secrets.token_urlsafe(),
        }
        shell = _shell({**job.setup.env, **env}, job.env)
        return Launch(arguments=["acp"], env=env, files={"bash": shell, **NO_INSTALL})

    def scripted(self) -> tuple[ScriptedChat, UserSetup]:
        model = ScriptedChat(_in_own_terms)
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{model.url}/v1", "apiKey": DUMMY_KEY},
            "models": {
                "model": {"cost": {"input": 3, "output": 15}, "limit": {"context": 10**6, "output": 8000}}
            },
        }
        config = {
            "model": "scripted/model",
            "provider": {"scripted": provider},
            "enabled_providers": ["scripted"],
        }
        return model, UserSetup(settings=config, env={"OPENCODE_DISABLE_MODELS_FETCH": "1"})

    def completed(self, call: Json, mcp: Sequence[str]) -> Json:
        """A tool of an MCP server is known only by its title, which is `SERVER_TOOL`."""
        title = str(call.get("title")) if call.get("kind") == "other" else ""
        return call | {"mcp": next((name for name in mcp if title.startswith(f"{name}_")), None)}

    def total(self, folder: Path, session: str) -> Cost | None:
        """Over ACP it tells the cost only after a turn, and the tokens of the last request alone."""
        if not (path := folder / "data/opencode/opencode.db").is_file():
            raise sqlite3.OperationalError("it has no database")
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            row = database.execute(_TOTAL, [session]).fetchone()
        return Cost(amount(row[0]), int(amount(row[1]))) if row else None


def _shell(ours: Mapping[str, str], before: Mapping[str, str]) -> str:
    """A shell without OpenCode's login, and with the folders that the project's own tools expect."""
    kept = [f"export {name}={shlex.quote(before[name])}" for name in ours if name in before and "XDG" in name]
    shell = shlex.quote(shutil.which("bash") or "/bin/sh")
    return "\n".join(["#!/bin/sh", f"unset {' '.join(ours)}", *kept, f'exec {shell} "$@"\n'])


def _in_own_terms(tool: str, fields: Json) -> tuple[str, Json]:
    named = {"filePath" if key == "file_path" else key: value for key, value in fields.items()}
    return tool.lower(), named | ({"description": "Run it"} if tool == "Bash" else {})


ADAPTER = AcpAdapter(OpenCodeProfile())
