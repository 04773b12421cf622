"""A model that is any program: the prompt goes in on standard input, and the reply comes out."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from surrogate.agents.model import LONGEST_REPLY, Completion, Prompt
from surrogate.core.text import one_line, tail
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig


class CommandModel:
    """The user's own program, so it runs unconfined and with their environment."""

    def __init__(self, argv: Sequence[str], launcher: Launcher) -> None:
        self._argv, self._launcher = argv, launcher
        self._run_config = RunConfig("model", Path.cwd(), inherit_env=True)
        self.name = shlex.join(argv)

    async def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        text = f"{prompt.fixed}\n\n{prompt.variable}\n"
        done = await self._launcher.run(
            self._argv, self._run_config, timeout=timeout, input=text, limit=LONGEST_REPLY, end_at_limit=True
        )
        if done.timed_out:
            why = f"gave no reply within {timeout:g} s"
        elif len(done.stdout.encode()) >= LONGEST_REPLY:
            why = f"printed {LONGEST_REPLY:,} bytes or more"
        elif not done.ok:
            why = f"exited {done.code}: {tail(one_line(done.stderr or done.stdout), 300)}".removesuffix(": ")
        else:
            return Completion(text=done.stdout, seconds=done.seconds)
        return Completion(failure="error", reason=f"{self._argv[0]} {why}", seconds=done.seconds)
