"""The user's own OpenCode: where it keeps its files, and its model and login. Only ever read."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from surrogate.agents.acp.meter import amount
from surrogate.agents.acp.profile import (
    AcpError,
    Json,
    UserSetup,
    dig,
    from_shell,
    parse_settings,
    read_optional,
    read_settings,
    table,
    tables,
)
from surrogate.core.night.events import Billing

LOG_IN = "run `opencode auth login`, or set a provider's key and name it in the mandate's `pass_env`"
_CARRIED = ("provider", "model", "small_model", "enabled_providers", "disabled_providers", "mcp")
_REFERENCE = re.compile(r"\{(env|file):([^{}\"]+)\}")
# Where the commonest providers are, when the settings name no address.
_SERVICES = {
    "anthropic": ("api.anthropic.com",),
    "openai": ("api.openai.com", "chatgpt.com"),
    "google": ("generativelanguage.googleapis.com",),
    "github-copilot": ("api.githubcopilot.com",),
    "openrouter": ("openrouter.ai",),
    "deepseek": ("api.deepseek.com",),
}


def _xdg(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "opencode"


def config_folder() -> Path:
    return _xdg("XDG_CONFIG_HOME", ".config")


def data_folder() -> Path:
    return _xdg("XDG_DATA_HOME", ".local/share")


def database() -> Path:
    return data_folder() / (os.environ.get("OPENCODE_DB") or "opencode.db")


def settings(passed: Mapping[str, str]) -> Json:
    """What the user has set for all projects, as OpenCode merges it, but only the keys that are carried."""
    variables, merged = {**os.environ, **passed}, Json()
    files = [config_folder() / name for name in ("config.json", "opencode.json", "opencode.jsonc")]
    files += [Path(named).expanduser()] if (named := variables.get("OPENCODE_CONFIG")) else []
    inline = parse_settings(variables.get("OPENCODE_CONFIG_CONTENT", ""), "OPENCODE_CONFIG_CONTENT")
    for layer in (*map(read_settings, files), inline):
        merged = _merged(merged, {key: layer[key] for key in _CARRIED if key in layer})
    return merged


def key_names(config: Json) -> list[str]:
    """The variables that the providers' keys come from."""
    keys = json.dumps([dig(each, "options", "apiKey") for each in table(config, "provider").values()])
    return [name for kind, name in _REFERENCE.findall(keys) if kind == "env"]


def setup(passed: Mapping[str, str], model: str | None) -> UserSetup:
    config = settings(passed)
    model = model or config.get("model") or _last_used()
    chosen = str(model or "").partition("/")[0]
    # Another provider's settings and login may hold a key, which a worker has no need of.
    providers, logins = (
        {name: table(each) for name, each in found.items() if chosen in ("", name)}
        for found in (table(config, "provider"), read_settings(data_folder() / "auth.json"))
    )
    config |= {"provider": providers} | ({"model": model} if model else {})
    lent = {name: _lent(name, login) for name, login in logins.items()}
    keys = [name for name in passed if name.endswith("_API_KEY")]
    if (wanted := key_names(config)) and not lent and not passed.keys() & {*wanted}:
        what = f"OpenCode takes its key from {wanted[0]}, which does not reach it"
        raise AcpError("fatal", what, f"set {wanted[0]}, and add it to `pass_env`")
    if not (lent or providers or keys or chosen == "opencode"):
        raise AcpError("fatal", "OpenCode is not logged in" + f" to {chosen}" * bool(chosen), LOG_IN)
    if "opencode" not in (chosen, *lent) and "OPENCODE_API_KEY" not in keys:
        # Or it would fall back on its free models, and send them the user's code.
        config["disabled_providers"] = [*config.get("disabled_providers", ()), "opencode"]
    has_key = keys or wanted or any(dig(each, "options", "apiKey") for each in providers.values())
    kinds = {login.get("type") for login in lent.values()}
    billing: Billing = "subscription" if kinds == {"oauth"} else "metered" if kinds or has_key else "unknown"
    in_use = [chosen] if chosen else [*lent, *providers, *(key.partition("_")[0].lower() for key in keys)]
    instructions = read_optional(config_folder() / "AGENTS.md")
    return UserSetup(
        billing=billing,
        settings=json.loads(_REFERENCE.sub(_with_file, json.dumps(config))),
        env={"OPENCODE_AUTH_CONTENT": json.dumps(lent), **from_shell("OPENCODE_DISABLE_MODELS_FETCH")},
        files={"config/opencode/AGENTS.md": instructions} if instructions else {},
        addresses=[url for name in in_use for url in _addresses(name, providers.get(name, {}))],
    )


def _merged(under: Json, over: Json) -> Json:
    return under | {
        key: _merged(table(under, key), value) if isinstance(value, dict) else value
        for key, value in over.items()
    }


def _last_used() -> str | None:
    recent = tables(read_settings(_xdg("XDG_STATE_HOME", ".local/state") / "model.json"), "recent")
    return f"{recent[0].get('providerID')}/{recent[0].get('modelID')}" if recent else None


def _lent(provider: str, login: Json) -> Json:
    """A refresh token may work only once, so a worker that used it would log the user out."""
    if login.get("type") != "oauth" or not (expires := amount(login.get("expires"))):
        return login
    if expires / 1000 < time.time():
        fix = "send one message in `opencode`, which renews it"
        raise AcpError("fatal", f"OpenCode's login to {provider} has expired", fix)
    return login | {"refresh": ""}


def _with_file(reference: re.Match[str]) -> str:
    """A sandbox hides the file, so its text goes in its place."""
    if reference[1] == "env":
        return reference[0]
    return json.dumps(read_optional(config_folder() / os.path.expanduser(reference[2])).strip())[1:-1]


def _addresses(name: str, provider: Json) -> Iterator[str]:
    if url := dig(provider, "options", "baseURL"):
        yield str(url)
    else:
        yield from (f"https://{host}" for host in _SERVICES.get(name, ()))
