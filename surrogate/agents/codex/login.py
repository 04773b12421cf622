"""Which login Codex works under. It is handed over in memory, and never copied into a task's folder."""

import base64
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from surrogate.agents.codex.failures import LOG_IN, CodexError
from surrogate.agents.codex.rpc import Json
from surrogate.agents.codex.settings import CodexSettings
from surrogate.core.night.events import Billing

# A saved ChatGPT login wins over the second, which a project may need for itself.
KEY, SPARE_KEY = "CODEX_API_KEY", "OPENAI_API_KEY"
_BUILT_IN = (None, "openai")


@dataclass(frozen=True, kw_only=True)
class CodexLogin:
    """With neither `key` nor `token`, the model provider sees to its own login."""

    billing: Billing
    key: str | None = field(default=None, repr=False)
    # ChatGPT's access token. Its refresh token works once, so only the user's own store may hold that.
    token: str | None = field(default=None, repr=False)
    account: str | None = None
    # The variables that hold Codex's key, which commands must not see.
    variables: tuple[str, ...] = ()

    @property
    def tokens(self) -> Json:
        account = self.account or self.claims.get("https://api.openai.com/auth", {}).get("chatgpt_account_id")
        return {"accessToken": self.token, "chatgptAccountId": account}

    @property
    def claims(self) -> Json:
        try:
            return dict(json.loads(base64.urlsafe_b64decode((self.token or "").split(".")[1] + "==")))
        except (IndexError, TypeError, ValueError):
            raise CodexError("fatal", "Codex's saved login is damaged", LOG_IN) from None


def find_login(settings: CodexSettings, pass_env: Sequence[str]) -> CodexLogin | None:
    """None if only the system's keyring can tell."""
    named = {name: os.environ[name] for name in pass_env if os.environ.get(name)}
    provider = settings.provider
    if variable := provider.get("env_key"):
        if variable not in named:
            what = f"Codex's model provider takes its key from {variable}, which does not reach it"
            raise CodexError("fatal", what, f"set {variable}, and add it to `pass_env`")
        return CodexLogin(billing="metered", variables=(variable,))
    if settings.config.get("model_provider") not in _BUILT_IN and not provider.get("requires_openai_auth"):
        return CodexLogin(billing="unknown")
    if KEY in named:
        return CodexLogin(billing="metered", key=named[KEY], variables=(KEY,))
    if in_keyring(settings):
        return None
    if saved := _saved(settings):
        return saved
    if SPARE_KEY in named:
        return CodexLogin(billing="metered", key=named[SPARE_KEY], variables=(SPARE_KEY,))
    raise CodexError("fatal", "Codex is not logged in", f"{LOG_IN}, or set {KEY} and add it to `pass_env`")


def in_keyring(settings: CodexSettings) -> bool:
    store = settings.config.get("cli_auth_credentials_store")
    return store == "keyring" or (store == "auto" and not (settings.folder / "auth.json").exists())


def _saved(settings: CodexSettings) -> CodexLogin | None:
    path = settings.folder / "auth.json"
    try:
        saved = json.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise CodexError("fatal", f"{path} cannot be read: {error}", LOG_IN) from None
    match saved:
        case {"OPENAI_API_KEY": str(key)} if saved.get("auth_mode") in (None, "apikey"):
            return CodexLogin(billing="metered", key=key)
        case {"tokens": {"access_token": str(token)}}:
            return CodexLogin(billing="subscription", token=token, account=saved["tokens"].get("account_id"))
    raise CodexError("fatal", f"{path} holds neither a ChatGPT login nor an API key", LOG_IN)
