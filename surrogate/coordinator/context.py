"""What the parts of a coordinator share."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from surrogate.agents.model import Model
from surrogate.agents.registry import judge_agent, judge_for, login_problem
from surrogate.core.mandate import Command, TaskSpec
from surrogate.core.night.amendments import amended
from surrogate.core.night.events import Corrected, Event, ModelCalled, Moved, TaskAdded
from surrogate.core.night.state import Night, Task
from surrogate.core.work import ModelCall
from surrogate.store.activity import ActivityRecorder
from surrogate.store.home import Home
from surrogate.store.journal import Journal
from surrogate.tasks.confirmed import ConfirmedMandate
from surrogate.tasks.place import Places, TaskPlace
from surrogate.workspace.copied import copied_paths
from surrogate.workspace.launcher import Launcher

# These are slow to import, and the first worker need not wait for them.
if TYPE_CHECKING:
    from surrogate.review.reviewer import Reviewer
    from surrogate.ruling.ruler import Ruler
    from surrogate.verify.verifier import Verifier


@dataclass
class Context:
    home: Home
    journal: Journal
    launcher: Launcher
    # As confirmed: the log's copy has its secrets masked, and commands, paths and briefs need them.
    mandate: ConfirmedMandate
    sockets: Path
    _judge_is_logged_in: bool | None = None
    # Each project and `copy` pattern that named something when this coordinator began.
    copies_found: set[tuple[str, str]] = field(init=False)

    def __post_init__(self) -> None:
        wanted = {(spec.project, pattern) for spec in self.mandate.tasks for pattern in spec.copy}
        self.copies_found = {
            (root, pattern) for root, pattern in wanted if copied_paths(Path(root), [pattern])
        }

    @property
    def night(self) -> Night:
        return self.journal.night

    def now(self) -> datetime:
        return self.journal.clock()

    @cached_property
    def activity(self) -> ActivityRecorder:
        return ActivityRecorder(self.home, self.night.id, self.journal.secrets, self.now)

    @cached_property
    def model(self) -> Model | None:
        return judge_for(self.mandate, self.launcher)

    @cached_property
    def ruler(self) -> "Ruler":
        from surrogate.ruling.ruler import Ruler

        opened = self.night.opened
        return Ruler(opened.mandate, opened.library, self.model, opened.changes)

    @cached_property
    def verifier(self) -> "Verifier":
        from surrogate.verify.verifier import Verifier

        return Verifier(self.launcher, self.mandate, self._reviewer_for)

    async def usable_model(self) -> Model | None:
        """A judge with no login is no judge, as the read-back says."""
        if self.model and self._judge_is_logged_in is None:
            problem = await login_problem(judge_agent(self.mandate), self.launcher, self.mandate.pass_env)
            self._judge_is_logged_in = problem is None
        return self.model if self._judge_is_logged_in else None

    async def _reviewer_for(self, spec: TaskSpec) -> "Reviewer | None":
        from surrogate.review.reviewer import Reviewer

        if (model := await self.usable_model()) is None:
            return None
        self.activity.phase(spec.id, "review")
        is_command = isinstance(self.mandate.judge, Command)
        return Reviewer(self.night.mandate, self.night.opened.library, model, takes_bare_verdict=is_command)

    @cached_property
    def places(self) -> Places:
        return Places(self.home, self.night.id, self.mandate, self.launcher, self.night)

    def amend(self, event: TaskAdded | Corrected) -> None:
        """Take in a change to the mandate."""
        self.mandate = ConfirmedMandate(amended(self.mandate, event))
        self.forget_places()

    def forget_places(self) -> None:
        """A place keeps what it has found out about its project, which may have been out of reach."""
        vars(self).pop("places", None)

    def place(self, task: Task) -> TaskPlace:
        return self.places[task.spec.id]

    def write(self, task: Task, event: Event) -> None:
        opens = isinstance(event, Moved) and event.to == "running"
        self.journal.write(replace(event, task=task.id, attempt=task.attempt + opens))

    async def record(self, task: Task, event: Event) -> None:
        self.write(task, event)
        await self.journal.sync()

    async def record_progress(self, task: Task) -> None:
        """Log how far the task's team-flow change has got, if it has one."""
        place = self.place(task)
        if place.spec.change is not None:
            from surrogate.teamflow.progress import progress_events

            for event in await progress_events(self.night, task, place.spec, place.tree.git):
                await self.record(task, event)

    def write_calls(self, task: Task, calls: tuple[ModelCall, ...]) -> None:
        for call in calls:
            self.write(task, ModelCalled(call=call, actor="judge"))
