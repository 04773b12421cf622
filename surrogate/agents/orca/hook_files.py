"""The files that put one local worker under the guard. They lie in the surrogate's home, and reach only
the Claude Code that is started with them: nothing is written to the project or the user's settings."""

import asyncio
import json
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from surrogate.agents.orca import gate
from surrogate.agents.orca.cli import Json, as_object
from surrogate.agents.worker import Turn
from surrogate.store.home import write_whole
from surrogate.worker_call import SOCKET_VARIABLE
from surrogate.workspace import processes
from surrogate.workspace.environment import MARK

_DIALOGS = "AskUserQuestion|EnterPlanMode|ExitPlanMode"
_NO_DIALOG = "Nobody can answer a dialog. Ask with the `orchestration ask` command of your preamble."
_HOOK_SECONDS = 60


class HookFiles:
    def __init__(self, orca_folder: Path, key: str) -> None:
        self._folder = orca_folder / "workers" / key
        self._mark = f"orca/{key}/"
        self.settings = self._folder / "settings.json"
        self._policy, self._refusals = self._folder / "policy.json", self._folder / "refusals.jsonl"
        self._held = self._folder / "held"

    def install(self, turn: Turn) -> str:
        """Gives the command that starts the guarded agent."""
        write_whole(self._policy, turn.policy.to_json())
        write_whole(self.settings, json.dumps(self._settings(turn.run_config.cwd), indent=1))
        self.connect(turn)
        # The terminal's PATH stays, since it has Orca's own command.
        env = {
            name: value
            for name, value in turn.run_config.env.items()
            if name not in ("PATH", SOCKET_VARIABLE)
        }
        agent = ["claude", "--dangerously-skip-permissions", "--settings", str(self.settings)]
        agent += [f"--model={turn.spec.model}"] if turn.spec.model else []
        write_whole(
            self._folder / "start",
            _exports({**env, MARK: self._mark})
            + f'export PATH={shlex.quote(str(self._folder / "bin"))}:"$PATH"\n'
            + f'exec {shlex.join(agent)} "$@"\n',
        )
        # With `exec` the terminal ends when the agent does, so a wake-up is never typed into a shell.
        return shlex.join(["exec", "/bin/sh", str(self._folder / "start")])

    def connect(self, turn: Turn) -> None:
        """Point the worker's `surrogate` at this turn's socket. The worker outlasts a turn."""
        socket = turn.run_config.env.get(SOCKET_VARIABLE)
        if socket and (ours := shutil.which("surrogate", path=turn.run_config.env["PATH"])):
            script = self._folder / "bin" / "surrogate"
            exports = _exports({SOCKET_VARIABLE: socket})
            write_whole(script, f'#!/bin/sh\n{exports}exec {shlex.quote(ours)} "$@"\n')
            script.chmod(0o700)

    def hold(self) -> None:
        write_whole(self._held, "")

    def lift_hold(self) -> None:
        self._held.unlink(missing_ok=True)

    def refusals(self, after: int) -> list[Json]:
        rows = self._refusals.read_bytes().split(b"\n")[:-1] if self._refusals.exists() else []
        return [as_object(row.decode(errors="replace")) for row in rows[after:]]

    async def end_processes(self) -> None:
        """The agent and all that it started. This works with Orca down."""
        await asyncio.to_thread(processes.end, self._mark)

    def _settings(self, tree: Path) -> Json:
        guard = [sys.executable, "-P", "-m", "surrogate", "guard", "--hook"]
        guard += ["--policy", str(self._policy), "--record", str(self._refusals)]
        return {
            "disableAllHooks": False,
            # It starts in the project. Started in a new clone, or given one by `--add-dir`, Claude Code would
            # wait for a person to trust it.
            "permissions": {"additionalDirectories": [str(tree)]},
            "hooks": {
                "PreToolUse": [
                    _hook("*", shlex.join(guard)),
                    _hook(
                        "*", shlex.join([sys.executable, "-IS", gate.__file__, str(self._held), str(tree)])
                    ),
                    _hook(_DIALOGS, f"echo {shlex.quote(_NO_DIALOG)} >&2; false"),
                ]
            },
        }


def _hook(matcher: str, command: str) -> Json:
    # Claude Code lets the call through on any failure but exit 2.
    hook = {"type": "command", "command": f"{command} || exit 2", "timeout": _HOOK_SECONDS}
    return {"matcher": matcher, "hooks": [hook]}


def _exports(env: Mapping[str, str]) -> str:
    return "".join(f"export {shlex.quote(f'{name}={value}')}\n" for name, value in env.items())
