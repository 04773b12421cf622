"""Keeping the login fresh, and telling at bedtime whether there is one."""

import asyncio
import secrets
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from surrogate.agents.codex.failures import LOG_IN, CodexError
from surrogate.agents.codex.login import CodexLogin, find_login, in_keyring
from surrogate.agents.codex.process import app_server
from surrogate.agents.codex.rpc import AppServerConnection, Json, RequestRefused
from surrogate.agents.codex.settings import CodexSettings
from surrogate.core.errors import Problem
from surrogate.core.night.events import Billing
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig

_KEYRING_ENV = ("DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")
_RENEW_SECONDS = 600
_PATIENCE = 30
# A refresh token works once, so tasks take turns.
_RENEWING = asyncio.Lock()


class CodexAccount:
    def __init__(self, settings: CodexSettings, launcher: Launcher, pass_env: Sequence[str]) -> None:
        self.settings, self._launcher, self._pass_env = settings, launcher, pass_env

    async def login(self) -> CodexLogin:
        return find_login(self.settings, self._pass_env) or await self._ask_codex(renew=False)

    async def sign_in(self, server: AppServerConnection, login: CodexLogin) -> None:
        async def renewed() -> Json:
            nonlocal login
            login = await self._renewed(login)
            return login.tokens

        if login.key:
            await server.call("account/login/start", type="apiKey", apiKey=login.key)
        elif login.token:
            server.serves["account/chatgptAuthTokens/refresh"] = renewed
            stale = login.claims.get("exp", float("inf")) < time.time() + _RENEW_SECONDS
            tokens = await renewed() if stale else login.tokens
            await server.call("account/login/start", type="chatgptAuthTokens", **tokens)

    async def _renewed(self, stale: CodexLogin) -> CodexLogin:
        async with _RENEWING:
            # Another task, or the user's own Codex, may have been first.
            login = await self.login()
            if login.token == stale.token:
                renewal = asyncio.create_task(self._ask_codex(renew=True))
                try:
                    await asyncio.shield(renewal)
                finally:
                    # Cut short, it could spend the refresh token and not save the new one.
                    await asyncio.wait([renewal], timeout=_PATIENCE)
                login = await self.login()
        if login.token in (None, stale.token):
            raise CodexError("fatal", "Codex's login has expired and could not be renewed", LOG_IN)
        return login

    async def _ask_codex(self, *, renew: bool) -> CodexLogin:
        """An unconfined Codex, which runs no model, reads the user's store and saves a renewal there."""
        with tempfile.TemporaryDirectory(prefix="surrogate-codex-") as name:
            # A keyring entry is named after the user's CODEX_HOME. A file can be reached through a link.
            home = self.settings.folder if in_keyring(self.settings) else Path(name, "home")
            if home != self.settings.folder:
                self.settings.write_codex_home(home)
                (home / "auth.json").symlink_to(self.settings.folder / "auth.json")
            passed = (*_KEYRING_ENV, *self._pass_env)
            run_config = RunConfig(f"codex-login-{secrets.token_hex(8)}", Path(name), pass_env=passed)
            async with app_server(self._launcher, run_config, home, {"sqlite_home": name}) as server:
                if renew:
                    await server.call("account/read", refreshToken=True)
                if saved := find_login(self.settings, self._pass_env):
                    return saved
                # Only a keyring needs this call, which Codex does not document. Bedtime makes it too.
                status = await server.call("getAuthStatus", includeToken=True, refreshToken=False)
        match status:
            case {"authMethod": "apikey", "authToken": str(key)}:
                return CodexLogin(billing="metered", key=key)
            case {"authMethod": "chatgpt", "authToken": str(token)}:
                return CodexLogin(billing="subscription", token=token)
        raise CodexError("fatal", "Codex is not logged in, or its login has expired", LOG_IN)


def login_in_files(pass_env: Sequence[str]) -> CodexLogin | None:
    """None if there is none, or only the keyring can tell."""
    try:
        return find_login(CodexSettings.of_user(), pass_env)
    except CodexError:
        return None


def billing(pass_env: Sequence[str]) -> Billing:
    login = login_in_files(pass_env)
    return login.billing if login else "unknown"


async def login_problem(launcher: Launcher, pass_env: Sequence[str]) -> Problem | None:
    """Also finds a Codex that is missing, too old, or unable to load its settings."""
    try:
        with tempfile.TemporaryDirectory(prefix="surrogate-codex-") as name:
            settings, home = CodexSettings.of_user(), Path(name, "home")
            settings.write_codex_home(home)
            run_config = RunConfig(f"codex-probe-{secrets.token_hex(8)}", Path(name))
            async with app_server(launcher, run_config, home, {}) as server:
                await server.call("config/read")
        await CodexAccount(settings, launcher, pass_env).login()
    except RequestRefused as refusal:
        return Problem(refusal.problem.what, "mend Codex's config.toml, so that `codex` starts")
    except CodexError as error:
        return error.problem
    return None
