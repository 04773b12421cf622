"""The entry for `{command: [...]}` in the table of agents."""

from surrogate.agents.adapter import Adapter
from surrogate.agents.command.model import CommandModel
from surrogate.agents.command.worker import CommandWorker
from surrogate.core.mandate import Mandate, TaskSpec, argv_of
from surrogate.workspace.launcher import Launcher


class CommandAdapter(Adapter):
    def worker(self, spec: TaskSpec, launcher: Launcher) -> CommandWorker:
        return CommandWorker(argv_of(spec.agent), launcher)

    def model(self, mandate: Mandate, launcher: Launcher) -> CommandModel:
        return CommandModel(argv_of(mandate.judge), launcher)


ADAPTER = CommandAdapter()
