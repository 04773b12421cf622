"""Which login a worker's Claude Code gets, since it cannot see the user's files or keychain.

A key, or a token from `claude setup-token`, is passed on, and Claude Code's own store is then never opened.
With neither, the user's login is lent.

Only the short-lived access token is lent. A refresh token works once, so a worker that used a copy would log
the user out. The user's own, unconfined Claude Code renews the login, under its own lock.
"""

import asyncio
import getpass
import hashlib
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from surrogate.agents.adapter import LENT
from surrogate.agents.claude import binary, user
from surrogate.agents.worker import Failed
from surrogate.core.errors import Problem
from surrogate.core.night.events import Billing
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig

LOG_IN = (
    "run `claude setup-token` and export what it prints as CLAUDE_CODE_OAUTH_TOKEN; or set ANTHROPIC_API_KEY "
    "and name it in the mandate's `pass_env`; or run `claude auth login`, and lend that login"
)
LENDING = (
    "Claude Code has no token or key for the night. Your own login can be lent: the surrogate reads its "
    "short-lived access token from Claude Code's store, and hands it to the workers' Claude Code. The "
    "refresh token is never handed on. Anthropic's terms appear to forbid other programs to do this, and the "
    "account at risk is yours."
)
# Claude Code renews a token in its last five minutes, and no sooner.
_RENEWED_WITHIN = 240


class _StoredLogin(BaseModel):
    token: str = Field(alias="accessToken", min_length=1, repr=False)
    refresh_token: str | None = Field(None, alias="refreshToken", repr=False)
    expires_ms: float | None = Field(None, alias="expiresAt")
    plan: str | None = Field(None, alias="subscriptionType")

    def expires_within(self, seconds: float) -> bool:
        return self.expires_ms is not None and self.expires_ms / 1000 < time.time() + seconds


class _CredentialsFile(BaseModel):
    login: _StoredLogin = Field(alias="claudeAiOauth")


@dataclass(frozen=True)
class ClaudeAccess:
    """Claude Code's settings and login, as variables. `lent` is the stored token, if that is the login."""

    env: dict[str, str] = field(repr=False)
    lent: str | None = field(default=None, repr=False)
    was_fresh: bool = False


def billing(pass_env: Sequence[str]) -> Billing:
    return "metered" if any(name in pass_env for name in keys_at_hand()) else "subscription"


def steps() -> str:
    program = "claude" if binary.users_own() else shlex.quote(str(binary.find() or "claude"))
    return (
        f"1. Run `{program} setup-token`, and sign in to your subscription.\n"
        "2. Add `export CLAUDE_CODE_OAUTH_TOKEN=TOKEN` to your shell's profile, with the token it prints.\n"
        "3. Open a new terminal, and run `surrogate doctor`.\n"
        "Or, to be billed by use: export ANTHROPIC_API_KEY, and add --metered to `surrogate start`."
    )


def source(pass_env: Sequence[str]) -> str | None:
    name = next((name for name in keys_at_hand() if name in pass_env), user.SUBSCRIPTION_TOKEN)
    if name not in user.variables():
        return LENT
    # One that is in Claude Code's settings is there in every shell.
    return name if os.environ.get(name) else None


async def problem(launcher: Launcher, pass_env: Sequence[str]) -> Problem | None:
    if binary.find() is None:
        return binary.MISSING
    found = await _find(launcher, pass_env)
    return found if isinstance(found, Problem) else None


async def access(launcher: Launcher, pass_env: Sequence[str]) -> ClaudeAccess | Problem:
    found = await _find(launcher, pass_env)
    if isinstance(found, _StoredLogin) and found.expires_within(_RENEWED_WITHIN):
        # A renewal that is cut short could lose the user's login.
        await asyncio.shield(_renew(launcher))
        found = await _find(launcher, pass_env)
    if isinstance(found, Problem):
        return found
    env = user.environment(pass_env)
    if isinstance(found, dict):
        return ClaudeAccess(env | found)
    plan = {"CLAUDE_CODE_SUBSCRIPTION_TYPE": found.plan} if found.plan else {}
    env |= {**plan, user.SUBSCRIPTION_TOKEN: found.token}
    return ClaudeAccess(env, found.token, was_fresh=not found.expires_within(0))


async def explained(failure: Failed, used: ClaudeAccess, launcher: Launcher) -> Failed:
    """A token that grew old in mid-turn is no reason to give up: the next try gets a new one."""
    stored = await _stored(launcher) if used.lent and failure.kind == "fatal" else None
    if stored and (stored.token != used.lent or (used.was_fresh and stored.expires_within(_RENEWED_WITHIN))):
        return Failed(kind="transient", reason="Claude Code's access token expired, and will be renewed")
    return failure


def keys_at_hand() -> tuple[str, ...]:
    variables = user.variables()
    return tuple(name for name in user.METERED if variables.get(name, "0") != "0")


async def _find(launcher: Launcher, pass_env: Sequence[str]) -> dict[str, str] | _StoredLogin | Problem:
    if billing(pass_env) == "metered":
        return {}
    variables, withheld = user.variables(), keys_at_hand()
    # A key beside another address is for a gateway, which must not be sent the subscription's token.
    if not (withheld and "ANTHROPIC_BASE_URL" in variables):
        if token := variables.get(user.SUBSCRIPTION_TOKEN):
            return {user.SUBSCRIPTION_TOKEN: token}
        if stored := await _stored(launcher):
            lapsed = stored.expires_within(0) and not stored.refresh_token
            return Problem("Claude Code's login has expired", LOG_IN) if lapsed else stored
    if withheld:
        return Problem(
            f"{withheld[0]} is set, but does not reach Claude Code: `pass_env` does not name it",
            f"add `pass_env: [{withheld[0]}]` to be billed by use, or unset it and run `claude setup-token`",
        )
    return Problem("Claude Code is not logged in to a subscription", LOG_IN)


async def _stored(launcher: Launcher) -> _StoredLogin | None:
    try:
        if sys.platform == "darwin" and (text := await _from_keychain(launcher)):
            return _CredentialsFile.model_validate_json(text).login
        return _CredentialsFile.model_validate(user.read_object(user.folder() / ".credentials.json")).login
    except ValidationError:
        return None


async def _from_keychain(launcher: Launcher) -> str:
    service = "Claude Code-credentials"
    if moved := os.environ.get("CLAUDE_SECURESTORAGE_CONFIG_DIR", os.environ.get("CLAUDE_CONFIG_DIR")):
        service += "-" + hashlib.sha256(moved.encode()).hexdigest()[:8]
    # With no account, a stale item of another could be found first.
    account = os.environ.get("USER") or getpass.getuser()
    argv = ["security", "find-generic-password", "-a", account, "-w", "-s", service]
    done = await launcher.run(argv, RunConfig("claude-login", Path("/")), timeout=20, sweep=False)
    # It prints a value in hexadecimal if any byte of it is not printable.
    with suppress(ValueError):
        return bytes.fromhex(done.stdout).decode()
    return done.stdout if done.ok else ""


async def _renew(launcher: Launcher) -> None:
    """Claude Code renews its login before a request. This one goes to the scripted model, and is free."""
    from surrogate.agents.scripted.server import ScriptedModel

    if (program := binary.find()) is None:
        return
    flags = "--print --tools= --setting-sources= --strict-mcp-config --no-session-persistence"
    with ScriptedModel() as model, tempfile.TemporaryDirectory(prefix="surrogate-login-") as empty:
        env = {name: value for name, value in user.environment(()).items() if name.upper().endswith("_PROXY")}
        env |= {name: value for name, value in model.env.items() if name not in user.METERED}
        run_config = RunConfig("claude-login", Path(empty), env, pass_env=("CLAUDE_CONFIG_DIR",))
        await launcher.run([str(program), *flags.split()], run_config, input="Say done.", timeout=60)
