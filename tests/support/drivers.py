"""One abstract script in the form that each kind of worker takes. A new worker adds a driver to DRIVERS."""

import shlex
import shutil
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from surrogate.agents.scripted import steps
from surrogate.core.mandate import AcpCommand, Command
from tests.agents.codex.support import responses
from tests.support import acp
from tests.support.callbacks import Bench
from tests.support.cli import IN_CI
from tests.support.orca import app as orca
from tests.support.scripted import PASS_ENV, scripted


@dataclass
class Edit:
    path: str
    text: str


@dataclass
class Run:
    """A shell command, be it allowed or forbidden."""

    command: str


@dataclass
class Ask:
    text: str
    options: tuple[str, ...]


@dataclass
class Finish:
    text: str


class Crash:
    """The agent's process dies."""


class CommandDriver:
    # It asks through the coordinator's socket, and not through the desk.
    asks = False

    @contextmanager
    def playing(self, script, project, home, **options):
        """Yields a bench, and a function that gives all that the agent's model last read."""
        program = "\n".join(map(self._line, script))
        yield Bench(project, home, agent=Command(command=("sh", "-c", program)), **options), str

    def _line(self, step):
        match step:
            case Edit(path, text):
                return f"printf %s {shlex.quote(text)} > {shlex.quote(path)}"
            case Run(command):
                return command
            case Finish(text):
                return f"echo {shlex.quote(text)}"
            case Crash():
                return "kill -9 $$"


class ClaudeDriver:
    asks = True

    @contextmanager
    def playing(self, script, project, home, **options):
        with scripted({"": [*map(self._step, script)]}) as model:
            yield Bench(project, home, pass_env=PASS_ENV, **options), lambda: model.requests[-1].text

    def _step(self, step):
        match step:
            case Edit(path, text):
                return steps.write(path, text)
            case Run(command):
                return steps.bash(command)
            case Ask(text, options):
                return steps.ask(text, *options)
            case Finish(text):
                return steps.Say(text)
            case Crash():
                # In a script, where the guard does not look.
                return steps.Together([steps.write("die.py", _DIE), steps.bash("python3 die.py $PPID")])


class CodexDriver(ClaudeDriver):
    @contextmanager
    def playing(self, script, project, home, **options):
        if not shutil.which("codex") and not IN_CI:
            pytest.skip("needs codex")
        with responses({"": [*map(self._step, script)]}) as model:
            yield Bench(project, home, agent="codex", **options), lambda: model.requests[-1].text


class OrcaDriver(CommandDriver):
    asks = True

    @contextmanager
    def playing(self, script, project, home, **options):
        with orca.stand_in(project, [*map(self._step, script)]) as app:
            yield Bench(project, home, agent="orca", **options), app.heard

    def _step(self, step):
        match step:
            case Ask(text, options):
                return orca.ask(text, *options)
            case Finish(text):
                return orca.done(text)
            case Crash():
                return orca.CRASH
        return orca.run(self._line(step))


class RealAcpDriver(ClaudeDriver):
    # As a command does, through the coordinator's socket. tests/agents/acp/test_real_agents.py has that.
    asks = False

    def __init__(self, agent):
        self._agent = agent

    @contextmanager
    def playing(self, script, project, home, **options):
        with acp.real_agent(self._agent) as model:
            bench = Bench(project, home, agent=self._agent, **options)
            model.script.conversations[""] = [self._in_tree(step, bench.tree) for step in script]
            yield bench, lambda: model.requests[-1].text

    def _in_tree(self, step, tree):
        if isinstance(step, Crash):
            return steps.Together([steps.write(tree / "die.py", _DIE), steps.bash("python3 die.py $PPID")])
        return steps.write(tree / step.path, step.text) if isinstance(step, Edit) else self._step(step)


class AnyAcpDriver(CommandDriver):
    asks = True

    @contextmanager
    def playing(self, script, project, home, **options):
        agent = acp.stand_in(*map(self._step, script))
        bench = Bench(project, home, agent=AcpCommand(acp=tuple(agent["acp"])), **options)
        yield bench, lambda: "\n".join(acp.heard(bench.tree))

    def _step(self, step):
        match step:
            case Ask(text, options):
                return acp.form(text, store={"type": "string", "enum": options})
            case Finish(text):
                return {"say": text}
            case Crash():
                return {"exit": 3}
        return {"run": self._line(step)}


_DIE = "import os, sys\nos.kill(int(sys.argv[1]), 9)\n"

DRIVERS = {
    "command": CommandDriver(),
    "claude": ClaudeDriver(),
    "codex": CodexDriver(),
    "orca": OrcaDriver(),
    "acp": AnyAcpDriver(),
    **{name: RealAcpDriver(name) for name in acp.REAL_AGENTS},
}
