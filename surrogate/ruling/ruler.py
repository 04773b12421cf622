"""Gets what the rules ask for. The one path to a ruling, by night, in `decide` and in rehearsal."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from surrogate.agents.asking import ModelClient, NoReply
from surrogate.agents.model import Model, Prompt
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.preferences import Library
from surrogate.core.question import Answer, Precedent, Question, Ruling
from surrogate.core.rules.authority import Authority
from surrogate.core.rules.catalog import GATES, TEAM_FLOW
from surrogate.core.rules.precedents import reconciled, related
from surrogate.core.rules.reading import Case, Reading
from surrogate.core.rules.rules import NeedsReading, rule
from surrogate.core.teamflow import tags
from surrogate.core.teamflow.change import State
from surrogate.core.text import head, one_line
from surrogate.core.work import ModelCall
from surrogate.ruling.gates import Gates
from surrogate.ruling.outage import for_want_of
from surrogate.ruling.prompt import fixed_part, variable_part
from surrogate.ruling.reply import reading_shape
from surrogate.store.diagnostics import record_fault

CALLS_AT_ONCE = 6


class Ruler:
    def __init__(
        self,
        mandate: Mandate,
        library: Library,
        model: Model | None,
        at_bedtime: Mapping[str, State] | None = None,
    ) -> None:
        """`at_bedtime` has the state of each task's team-flow change, and is None without a night."""
        self._mandate, self._library, self._model = mandate, library, model
        self._authorities: dict[str | None, Authority] = {}
        self._fixed_parts: dict[str | None, str] = {}
        self._slots = asyncio.Semaphore(CALLS_AT_ONCE)
        self._gates = Gates(at_bedtime, self._slots)
        self._is_team_flow = mandate.catalog == TEAM_FLOW.name

    def split(self, question: Question, task: TaskSpec | None) -> tuple[Question, ...]:
        """The items of a question that are ruled one by one. The general catalog merges none."""
        return tags.items(question) if self._is_team_flow else (question,)

    async def still_stands(self, ruling: Ruling, question: Question, task: TaskSpec | None) -> bool:
        """False once the files that a ruling rested on have changed. The general catalog reads none."""
        if ruling.evidence is None:
            return True
        return ruling.evidence == (await self._gates.change(task)).digest(question.point or "")

    async def rule(
        self, question: Question, task: TaskSpec | None, earlier: Callable[[], Sequence[Precedent]] = tuple
    ) -> tuple[Ruling, tuple[ModelCall, ...]]:
        """The ruling, and the judge's calls for the log. Never raises: whatever breaks gives a hold."""
        client = ModelClient(self._model, self._mandate.limits)
        try:
            items = self.split(question, task)
            if len(items) > 1:
                ruling = await self._rule_on_group(items, task or self._only_change(), earlier(), client)
            elif self._is_team_flow and items[0].point in GATES:
                case = self._case(items[0], task or self._only_change())
                ruling = await self._gates.rule(case, earlier(), client)
            else:
                ruling = await self._rule(self._case(question, task), earlier, client)
        except Exception as error:
            record_fault("a ruling failed", error)
            reason = f"Ruling on it failed: {head(one_line(repr(error)), 200)}"
            ruling = Ruling(tier="hold", reason=reason, point=question.point)
        return ruling, tuple(client.calls)

    def prompt(
        self, question: Question, task: TaskSpec | None, reading: int, earlier: Sequence[Precedent] = ()
    ) -> Prompt:
        """What the judge is shown for the first or second reading."""
        case, project = self._case(question, task), task.project if task else None
        if project not in self._fixed_parts:
            self._fixed_parts[project] = fixed_part(case.authority)
        variable = variable_part(case, earlier, reading)
        return Prompt(fixed=self._fixed_parts[project], variable=variable)

    def _case(self, question: Question, task: TaskSpec | None) -> Case:
        project = task.project if task else None
        if project not in self._authorities:
            self._authorities[project] = Authority(self._mandate, self._library.for_project(project))
        return Case(question, task, self._authorities[project])

    def _only_change(self) -> TaskSpec | None:
        """The skill's mandate is for one change, so a question about it need not name the task."""
        changes = [task for task in self._mandate.tasks if task.change]
        return changes[0] if len(changes) == 1 else None

    async def _rule_on_group(
        self,
        items: Sequence[Question],
        task: TaskSpec | None,
        earlier: Sequence[Precedent],
        client: ModelClient,
    ) -> Ruling:
        """A night logs a merged group's items one by one. Without a night, they make one ruling."""
        settled: list[tuple[Question, Answer]] = []
        rulings = []
        for item in items:
            rulings.append(ruling := await self._gates.rule(self._case(item, task), earlier, client))
            if ruling.answer is None:
                return replace(ruling, reason=tags.held_after(settled, ruling.reason))
            settled.append((item, ruling.answer))
            if tags.ends_group(item, ruling.answer):
                break
            known = Precedent(
                id="",
                task=task.id if task else "",
                question=item,
                answer=ruling.answer,
                basis=None,
                by_user=False,
            )
            earlier = [*earlier, known]
        return replace(rulings[0], answer=tags.joined(settled), reason=" ".join(r.reason for r in rulings))

    async def _rule(
        self, case: Case, earlier: Callable[[], Sequence[Precedent]], client: ModelClient
    ) -> Ruling:
        step = rule(case)
        if isinstance(step, Ruling):
            return reconciled(case, step, earlier(), None) if step.tier == "infer" else step
        if self._model is None:
            absent = NoReply(cause="no model", reason="there is no judge to ask")
            return reconciled(case, for_want_of(absent, step.otherwise), earlier(), None)
        readings: list[Reading] = []
        async with self._slots:
            shown = related(case.question, earlier())
            while isinstance(step, NeedsReading):
                number = len(readings) + 1
                prompt = self.prompt(case.question, case.task, number, shown)
                reading = await client.ask_model("judge", prompt, reading_shape(case, number))
                if isinstance(reading, NoReply):
                    step = for_want_of(reading, step.otherwise) if step.decisive else step.otherwise
                else:
                    readings.append(reading)
                    step = rule(case, readings)
        # Asked for afresh: another task may have been held while the judge was reading.
        return reconciled(case, step, earlier(), readings[0].same_as if readings else None)
