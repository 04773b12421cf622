"""Calling Orca's command line."""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from surrogate.core.errors import SurrogateError
from surrogate.core.text import one_line, printable, tail
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig

PROGRAM_VARIABLE = "SURROGATE_ORCA"
SECONDS = 30
# No task has this id, so the end of a task's processes spares the waiter that all of them share.
_OWNER = "orca:cli"
_LONGEST_REPLY = 32_000_000
_SCREEN_READER = Path("/usr/bin/orca")

Json = dict[str, Any]

# The programs that have refused `--full`.
_EARLIER_RELEASES: set[str] = set()


class OrcaError(SurrogateError):
    """`request` is the id under which a call that was cut off can be repeated without acting twice."""

    def __init__(self, code: str, message: str, request: str = "") -> None:
        super().__init__(f"Orca: {tail(one_line(message), 500)}" + ("" if code in message else f" ({code})"))
        self.code, self.request = code, request

    def is_about(self, word: str) -> bool:
        """Whether this release of Orca does not know that flag or command."""
        return self.code == "invalid_argument" and word in str(self)

    @property
    def is_outage(self) -> bool:
        """The call may have taken effect all the same."""
        return self.code in ("runtime_unavailable", "runtime_timeout")


def program() -> str:
    """On Linux the command is `orca-ide`, since `orca` is GNOME's screen reader."""
    if named := os.environ.get(PROGRAM_VARIABLE):
        return os.path.abspath(named) if os.sep in named else named
    if sys.platform != "linux":
        return "orca"
    short = shutil.which("orca")
    only_short = short and Path(short).resolve() != _SCREEN_READER and not shutil.which("orca-ide")
    return "orca" if only_short else "orca-ide"


async def call(
    launcher: Launcher, command: str, /, *, caller: str = "", seconds: float = SECONDS, **flags: object
) -> Json:
    """The `result` of `orca COMMAND`, run as the terminal `caller`. A flag that is None or "" is left out."""
    try:
        # The current release trims an orchestration reply unless told not to. Earlier ones refuse the flag.
        if command.startswith("orchestration") and not is_earlier_release():
            try:
                return await _call(launcher, command, caller, seconds, {**flags, "full": True})
            except OrcaError as error:
                if not error.is_about("--full"):
                    raise
                _EARLIER_RELEASES.add(program())
        return await _call(launcher, command, caller, seconds, flags)
    except OrcaError as error:
        if error.is_outage:
            # It may be installing an update.
            _EARLIER_RELEASES.discard(program())
        raise


def is_earlier_release() -> bool:
    return program() in _EARLIER_RELEASES


async def _call(launcher: Launcher, command: str, caller: str, seconds: float, flags: Json) -> Json:
    # As `--name=value`, or a value that starts with dashes is taken for a flag. Orca types text into
    # terminals, where a control character would act.
    options = [
        f"--{name.strip('_').replace('_', '-')}" + ("" if value is True else f"={printable(str(value))}")
        for name, value in flags.items()
        if value not in (None, "")
    ]
    # Started inside Orca, we would otherwise speak as the user's own terminal.
    identity = {"ORCA_TERMINAL_HANDLE": caller, "ORCA_PANE_KEY": ""}
    done = await launcher.run(
        [program(), *command.split(), *options, "--json"],
        RunConfig(_OWNER, Path("/"), identity, inherit_env=True),
        timeout=seconds,
        limit=_LONGEST_REPLY,
        sweep=False,
    )
    if done.timed_out:
        raise OrcaError("runtime_timeout", f"`{command}` gave no reply within {seconds:g} s")
    # The exit status is no guide: it and `ok` can disagree.
    match as_object(done.stdout):
        case {"ok": True, "result": dict(result)}:
            return result
        case {"error": {"code": str(code)} as error}:
            request = as_object(error.get("data")).get("orchestrationRequestId", "")
            raise OrcaError(code, str(error.get("message", code)), str(request))
    raise OrcaError("unreadable_reply", f"`{command}` exited {done.code}: {done.stderr or done.stdout}")


def as_object(value: object) -> Json:
    """Orca nests objects as they are, as JSON in a string, or as null."""
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def field(record: object, name: str) -> Any:
    """Releases differ in whether they write `last_error` or `lastError`."""
    first, *rest = name.split("_")
    found = as_object(record)
    return found.get(name) or found.get(first + "".join(map(str.capitalize, rest)))
