"""Gemini CLI's entry in the table of agents."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from surrogate.agents.acp import calls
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
)
from surrogate.agents.acp.scripted import ScriptedChat, in_gemini_terms
from surrogate.agents.gemini.scripted import GeminiHandler
from surrogate.agents.scripted.server import DUMMY_KEY

_KEYS = {"gemini-api-key": "GEMINI_API_KEY", "vertex-ai": "GOOGLE_API_KEY"}
_SETTINGS = ("GOOGLE_GEMINI_BASE_URL", "GEMINI_MODEL", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION")
_GOOGLE_LOGIN = "a worker of Gemini CLI can read your Google login: an API key would give it less"
# Later rules outrank earlier ones.
_POLICIES = {
    "all": [
        ("ask_user", "*"),
        ("allow", "update_topic write_todos list_background_processes read_background_output"),
        # A subagent's calls and these questions never come over ACP.
        ("deny", "invoke_agent enter_plan_mode exit_plan_mode ask_user activate_skill"),
    ],
    "reading": [("deny", "*"), ("ask_user", "read_file list_directory grep_search glob")],
    "none": [("deny", "*")],
}


def _user_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


class GeminiProfile(AcpProfile):
    name = "gemini"
    install = "run `npm install -g @google/gemini-cli`"
    log_in = "sign in with `gemini`, or set GEMINI_API_KEY and name it in the mandate's `pass_env`"
    lending_notice = (
        "Gemini CLI has no key for the night. Your Google login can be lent, but only whole: a worker could "
        "read its refresh token, which opens more of your account than Gemini. An API key is safer."
    )
    lasting = (".gemini/tmp",)
    project_instructions = ("GEMINI.md", "AGENTS.md")
    permissive_settings: Mapping[str, Json] = {
        ".gemini/settings.json": {
            "general": {"defaultApprovalMode": "auto_edit"},
            "tools": {"allowed": ["run_shell_command", "write_file"]},
        }
    }

    def instruction_file(self) -> Path:
        return _user_folder() / "GEMINI.md"

    def user_setup(self, passed: Mapping[str, str], model: str | None) -> UserSetup:
        own, saved = read_settings(_user_folder() / "settings.json"), saved_variables(_user_folder() / ".env")
        variables = {**saved, **from_shell(*_SETTINGS), **passed}
        env = {name: variables[name] for name in (*_SETTINGS, *_KEYS.values()) if name in variables}
        chosen = dig(own, "security", "auth", "selectedType")
        google = read_optional(_user_folder() / "oauth_creds.json") if chosen == "oauth-personal" else ""
        # A key that the mandate names comes before the Google login, and one that is only saved after it.
        keyed = [kind for kind, key in _KEYS.items() if key in (passed if google else env)]
        if not (keyed or google):
            raise AcpError("fatal", "Gemini CLI is not logged in", self.log_in)
        kind = chosen if chosen in keyed else keyed[0] if keyed else "oauth-personal"
        files = {
            "GEMINI.md": read_optional(self.instruction_file()),
            "oauth_creds.json": "" if keyed else google,
        }
        return UserSetup(
            billing="metered" if keyed else "subscription",
            settings={"model": own.get("model", {}), "security": {"auth": {"selectedType": kind}}},
            env=env,
            files={f".gemini/{name}": text for name, text in files.items() if text},
            addresses=[value for name, value in env.items() if name.endswith("BASE_URL")],
            warnings=() if keyed else [_GOOGLE_LOGIN],
        )

    def launch(self, job: Job) -> Launch:
        settings = job.setup.settings | {
            "general": {"enableAutoUpdate": False, "sessionRetention": {"enabled": False}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        policy = "".join(
            f'[[rule]]\ntoolName = "{tool}"\ndecision = "{decision}"\npriority = {900 + rank}\n'
            for rank, (decision, tools) in enumerate(_POLICIES[job.tools])
            for tool in tools.split()
        )
        return Launch(
            arguments=["--acp", *(["--model", job.model] if job.model else [])],
            env={
                "GEMINI_CLI_HOME": str(job.folder),
                # So it takes no settings, hooks or .env from the repository.
                "GEMINI_CLI_TRUST_WORKSPACE": "false",
                "GEMINI_CLI_NO_RELAUNCH": "true",
                "NO_BROWSER": "true",
            },
            files={".gemini/settings.json": json.dumps(settings), ".gemini/policies/surrogate.toml": policy},
        )

    def scripted(self) -> tuple[ScriptedChat, UserSetup]:
        model = ScriptedChat(in_gemini_terms, GeminiHandler)
        return model, UserSetup(
            settings={"security": {"auth": {"selectedType": "gemini-api-key"}}},
            env={
                "GOOGLE_GEMINI_BASE_URL": model.url,
                "GEMINI_API_KEY": DUMMY_KEY,
                "GEMINI_MODEL": "gemini-2.5-pro",
            },
        )

    def completed(self, call: Json, mcp: Sequence[str]) -> Json:
        """It sends no input. A command's title is the whole command, and its text begins with the folder."""
        title, text = str(call.get("title", "")), calls.output_of(call)
        if call.get("kind") == "execute":
            folder = text.removeprefix("[in ").partition("]")[0] if text.startswith("[in ") else None
            return call | {"rawInput": {"command": title, "workdir": folder}}
        # A title that was cut short may have lost an address.
        if call.get("kind") == "fetch" and not title.endswith('..."'):
            return call | {"rawInput": {"urls": [word.strip('"') for word in title.split() if "://" in word]}}
        return call

    def tokens_in(self, update: Json) -> int:
        """It tells the size of the context after each request, which is what that request used."""
        return int(amount(update.get("used"))) if update.get("sessionUpdate") == "usage_update" else 0


ADAPTER = AcpAdapter(GeminiProfile())
