"""`surrogate guard --hook`: the PreToolUse hook of Claude Code and Codex. It imports no click or pydantic."""

import gc
import json
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from surrogate.guard.policy import Policy
from surrogate.guard.verdict import Verdict

SECONDS = 10  # well inside the agents' own limit, after which they may let the call run
MAX_INPUT = 32 * 1024 * 1024
_OPTIONS = ("--worktree", "--base", "--policy", "--record")


def main(args: Sequence[str], home: Path | None = None) -> int:
    options: dict[str, str] = {}
    gc.disable()  # this process is about to end: collecting, now or at exit, only costs time
    signal.signal(signal.SIGALRM, _time_is_up)
    signal.alarm(SECONDS)
    try:
        options = _options(args)
        verdict = _judge(options, home)
    except Exception as error:  # a broken install must deny too
        verdict = Verdict(False, "tamper", f"The guard could not check this call: {error}", "")
    finally:
        signal.alarm(0)
    if not verdict.allow:
        print(json.dumps(verdict.hook_output()), flush=True)
        if "--record" in options:
            _record(options["--record"], verdict)
    gc.freeze()
    return 0


def _time_is_up(*_: object) -> None:
    # Not a TimeoutError: that is an OSError, which file look-ups swallow.
    raise RuntimeError(f"no verdict within {SECONDS} seconds")


def _options(args: Sequence[str]) -> dict[str, str]:
    words = [part for arg in args for part in (arg.split("=", 1) if arg.startswith("--") else [arg])]
    if len(words) % 2 or not set(words[::2]) <= set(_OPTIONS):
        raise ValueError(f"the hook takes only {', '.join(_OPTIONS)}, each with a value")
    return dict(zip(words[::2], words[1::2], strict=True))


def _judge(options: dict[str, str], home: Path | None) -> Verdict:
    from surrogate.guard.vet import vet

    data = sys.stdin.buffer.read(MAX_INPUT + 1)
    if len(data) > MAX_INPUT:
        raise ValueError(f"the input is over {MAX_INPUT} bytes")
    call = json.loads(data)
    match call:
        case {"tool_name": str(tool), "tool_input": dict(fields)}:
            cwd = Path(call.get("cwd") or options.get("--worktree") or ".").absolute()
        case _:
            raise ValueError("the input needs `tool_name` and `tool_input`")
    if "--policy" in options:
        policy = Policy.from_json(Path(options["--policy"]).read_text(encoding="utf-8-sig"))
        return vet(policy, tool, fields, cwd if call.get("cwd") else None)
    home = home or Path(os.environ.get("SURROGATE_HOME") or "~/.surrogate").expanduser()
    # Claude Code's `cwd` follows a `cd`; the folder that it started in does not.
    tree = options.get("--worktree") or os.environ.get("CLAUDE_PROJECT_DIR") or cwd
    policy = Policy.discover(Path(tree), options.get("--base"), home)
    return vet(policy, tool, fields, cwd)


def _record(path: str, verdict: Verdict) -> None:
    row = json.dumps({"line": verdict.line, "command": verdict.command, "reason": verdict.reason})
    try:
        with open(path, "ab", buffering=0) as file:
            file.write(row.encode() + b"\n")
    except OSError as error:  # the denial stands, and an exit code other than 0 could undo it
        print(f"The denial was not recorded: {error}", file=sys.stderr)
