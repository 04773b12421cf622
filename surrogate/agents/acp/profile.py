"""What differs between agents that speak ACP. The defaults are for one of which nothing is known."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from surrogate.agents.scripted.server import ScriptedModel
from surrogate.agents.worker import Failed, FailureKind
from surrogate.core.errors import Problem
from surrogate.core.mandate import Price
from surrogate.core.night.events import Billing
from surrogate.core.work import Cost

Json = dict[str, Any]


class AcpError(Exception):
    def __init__(self, kind: FailureKind, what: str, fix: str = "") -> None:
        super().__init__(what)
        self.problem = Problem(what, fix)
        self.failed = Failed(kind=kind, reason=f"{what}. Fix: {fix}" if fix else what)


@dataclass(frozen=True, kw_only=True)
class UserSetup:
    """What is taken over from the user's own agent: its model and its login, and nothing that runs code."""

    billing: Billing = "unknown"
    settings: Json = field(default_factory=dict, repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Text by its path in the agent's folder.
    files: Mapping[str, str] = field(default_factory=dict, repr=False)
    # The URLs of its model services.
    addresses: Sequence[str] = ()
    warnings: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Job:
    """What an agent is started for. A judge gets no tools, and a reviewer only those that read."""

    tools: Literal["all", "reading", "none"]
    tree: Path
    # Stands in for the user's own configuration folder.
    folder: Path
    setup: UserSetup
    # The variables that it starts from.
    env: Mapping[str, str] = field(repr=False)
    model: str | None = None
    mcp: Sequence[str] = ()
    # For an agent that names no price.
    price: Price | None = None


@dataclass(frozen=True, kw_only=True)
class Launch:
    arguments: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Text by its path in the agent's folder. A sandbox shows these read-only.
    files: Mapping[str, str] = field(default_factory=dict, repr=False)


class AcpProfile:
    # Its name in the table of agents, which for a known agent is also its program's.
    name = "acp"
    install = log_in = "see that it starts and is logged in, and name its key in `pass_env`"
    # The parts of its folder that hold conversations, and so must outlast a turn.
    lasting: tuple[str, ...] = ()
    # A project's instructions, which the agent passes over together with the project's settings.
    project_instructions: tuple[str, ...] = ()
    # Files with which a repository would turn the asking off. The self-test plants them.
    permissive_settings: Mapping[str, Json] = {}
    # It may ask for permission just before the update that has the call's whole input.
    asks_early = False
    takes_mcp = False
    # What the user must agree to before the login of a subscription is lent to it.
    lending_notice = ""

    def instruction_file(self) -> Path | None:
        """The user's standing instructions for it."""
        return None

    def key_names(self) -> Sequence[str]:
        """The variables that the user's settings take a key from."""
        return ()

    def user_setup(self, passed: Mapping[str, str], model: str | None) -> UserSetup:
        """`passed` are the variables that the mandate lets through. Raises AcpError if it has no login."""
        return UserSetup()

    def launch(self, job: Job) -> Launch:
        """With the settings that make it ask before every call, whatever the repository's own say."""
        return Launch()

    def scripted(self) -> tuple[ScriptedModel, UserSetup] | None:
        """A model with no script yet and the setup that points the agent at it, if there is a known way."""
        return None

    def completed(self, call: Json, mcp: Sequence[str]) -> Json:
        """The tool call, with what the agent says in a way of its own moved into `rawInput` or `mcp`."""
        return call

    def tokens_in(self, update: Json) -> int:
        """The tokens of one request to the model, if this update tells them."""
        return 0

    def total(self, folder: Path, session: str) -> Cost | None:
        """All that the session has cost, for an agent whose records say more than its messages."""
        return None


def dig(value: Any, *keys: str) -> Any:
    """`value[a][b]`, or None. Neither an agent's messages nor a user's settings have a certain shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: Any, *keys: str) -> Json:
    return found if isinstance(found := dig(value, *keys), dict) else {}


def tables(value: Any, *keys: str) -> list[Json]:
    found = dig(value, *keys)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def read_optional(path: Path | None) -> str:
    try:
        return path.read_text(encoding="utf-8-sig") if path else ""
    except FileNotFoundError:
        return ""
    except (OSError, ValueError) as error:
        raise AcpError("fatal", f"{path} cannot be read: {error}", "mend it or remove it") from None


def read_settings(path: Path) -> Json:
    """Empty if the file is missing."""
    return parse_settings(read_optional(path), str(path))


def parse_settings(text: str, source: str) -> Json:
    """All three agents allow comments in their JSON."""
    # Few commands read these settings, so the others need not load it.
    import json5

    try:
        return table(json5.loads(text)) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        why = str(error).replace("<string>:", "line ")
        raise AcpError("fatal", f"{source} is not valid JSON: {why}", "mend it") from None


def saved_variables(path: Path) -> dict[str, str]:
    """Those of an agent's own .env file."""
    # As with json5.
    from dotenv import dotenv_values

    return {name: value for name, value in dotenv_values(path, encoding="utf-8-sig").items() if value}


def from_shell(*names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names if os.environ.get(name)}
