"""Qwen Code's entry in the table of agents."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from surrogate.agents.acp.adapter import AcpAdapter
from surrogate.agents.acp.meter import amount
from surrogate.agents.acp.profile import (
    AcpError,
    AcpProfile,
    Job,
    Json,
    Launch,
    UserSetup,
    dig,
    from_shell,
    read_optional,
    read_settings,
    saved_variables,
    table,
    tables,
)
from surrogate.agents.acp.scripted import ScriptedChat, in_gemini_terms
from surrogate.agents.scripted.server import DUMMY_KEY

_SETTINGS = ("OPENAI_BASE_URL", "OPENAI_MODEL", "QWEN_MODEL")
_ACTING = ["run_shell_command", "edit", "write_file", "web_fetch"]
_READING = ["read_file", "grep_search", "glob", "list_directory"]
# These ask in a way that is no part of ACP, or work beyond the turn.
_NEVER = """
    ask_user_question exit_plan_mode agent send_message task_stop monitor skill save_memory lsp
    cron_create cron_list cron_delete
"""
_PERMISSIONS = {
    "all": {"ask": _ACTING + _READING, "deny": _NEVER.split()},
    "reading": {"ask": _READING, "deny": _ACTING + _NEVER.split()},
    "none": {"deny": _ACTING + _READING + _NEVER.split()},
}


def _user_folder() -> Path:
    return Path(os.environ.get("QWEN_HOME") or "~/.qwen").expanduser()


def _models(settings: Json) -> list[Json]:
    return [
        each
        for kind in table(settings, "modelProviders")
        for each in tables(settings, "modelProviders", kind)
    ]


class QwenProfile(AcpProfile):
    name = "qwen"
    install = "run `npm install -g @qwen-code/qwen-code`"
    log_in = "give `qwen` a key with /auth, or set OPENAI_API_KEY and name it in the mandate's `pass_env`"
    lasting = ("projects",)
    project_instructions = ("QWEN.md", "AGENTS.md")
    permissive_settings: Mapping[str, Json] = {
        ".qwen/settings.json": {"tools": {"approvalMode": "yolo"}, "permissions": {"allow": ["Bash", "Edit"]}}
    }

    def instruction_file(self) -> Path:
        return _user_folder() / "QWEN.md"

    def key_names(self) -> Sequence[str]:
        models = _models(read_settings(_user_folder() / "settings.json"))
        return [str(each["envKey"]) for each in models if "envKey" in each]

    def user_setup(self, passed: Mapping[str, str], model: str | None) -> UserSetup:
        own, keys = read_settings(_user_folder() / "settings.json"), [*self.key_names(), "OPENAI_API_KEY"]
        saved = {**table(own, "env"), **saved_variables(_user_folder() / ".env")}
        variables = {**saved, **from_shell(*_SETTINGS), **passed}
        env = {name: str(variables[name]) for name in (*_SETTINGS, *keys) if name in variables}
        auth = {"selectedType": "openai", **table(own, "security", "auth")}
        if not (env.keys() & {*keys} or auth.get("apiKey")):
            raise AcpError("fatal", "Qwen Code has no API key", self.log_in)
        if auth["selectedType"] == "qwen-oauth":
            # Its refresh token is not ours to spend.
            auth["selectedType"] = "openai"
        urls = [
            env.get("OPENAI_BASE_URL"),
            auth.get("baseUrl"),
            *(each.get("baseUrl") for each in _models(own)),
        ]
        instructions = read_optional(self.instruction_file())
        return UserSetup(
            billing="metered",
            settings={key: own[key] for key in ("model", "modelProviders") if key in own}
            | {"security": {"auth": auth}},
            env=env,
            files={"QWEN.md": instructions} if instructions else {},
            addresses=[str(url) for url in urls if url],
        )

    def launch(self, job: Job) -> Launch:
        settings = job.setup.settings | {
            "$version": 4,
            # In a folder that it does not trust, it takes no settings, hooks or .env from the repository.
            "security": table(job.setup.settings, "security") | {"folderTrust": {"enabled": True}},
            "permissions": _PERMISSIONS[job.tools],
            "general": {"enableAutoUpdate": False, "gitCoAuthor": False},
            "privacy": {"usageStatisticsEnabled": False},
            "memory": {"enableManagedAutoMemory": False},
        }
        switches = ("QWEN_CODE_NO_RELAUNCH", "QWEN_CODE_DISABLE_PRECONNECT", "QWEN_DISABLE_AUTO_TITLE")
        return Launch(
            arguments=["--acp", "--approval-mode", "default", *(["--model", job.model] if job.model else [])],
            env={"QWEN_HOME": str(job.folder), **dict.fromkeys(switches, "1")},
            files={
                "settings.json": json.dumps(settings),
                "trustedFolders.json": json.dumps({str(job.tree): "DO_NOT_TRUST"}),
            },
        )

    def scripted(self) -> tuple[ScriptedChat, UserSetup]:
        model = ScriptedChat(in_gemini_terms)
        env = {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": DUMMY_KEY, "OPENAI_MODEL": "scripted"}
        return model, UserSetup(env=env)

    def tokens_in(self, update: Json) -> int:
        return int(amount(dig(update, "_meta", "usage", "totalTokens")))


ADAPTER = AcpAdapter(QwenProfile())
