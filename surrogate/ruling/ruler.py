"""Where a question is ruled: at night, in `decide` and in `rehearse` alike.

The rules (`core/rules/rules.py`) are pure. When they need a judge's reading they say so, and `Ruler` gets it.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from surrogate.agents.asking import ModelClient, NoReply, ReplyShape
from surrogate.agents.model import Model, Prompt
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.preferences import Library
from surrogate.core.question import Precedent, Question, Ruling
from surrogate.core.rules.authority import Authority
from surrogate.core.rules.catalog import TEAM_FLOW
from surrogate.core.rules.precedents import reconciled, related
from surrogate.core.rules.reading import Case, Reading
from surrogate.core.rules.rules import NeedsReading, may_be_settled, rule
from surrogate.core.rules.standing import Standing, as_asked, standing_of
from surrogate.core.text import head, one_line
from surrogate.core.work import ModelCall
from surrogate.ruling.outage import for_want_of
from surrogate.ruling.prompt import fixed_part, variable_part
from surrogate.ruling.reply import reading_shape
from surrogate.store.diagnostics import record_fault
from surrogate.teamflow.gates import Gates
from surrogate.teamflow.rules.change import State

CALLS_AT_ONCE = 6

T = TypeVar("T")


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
        self._gates = Gates(mandate, at_bedtime) if mandate.catalog == TEAM_FLOW.name else None

    async def rule(
        self, question: Question, task: TaskSpec | None, earlier: Callable[[], Sequence[Precedent]] = tuple
    ) -> tuple[Ruling, tuple[ModelCall, ...]]:
        """The ruling, and the judge's calls for the log. Never raises: whatever breaks gives a hold."""
        client = ModelClient(self._model, self._mandate.limits)
        try:
            if self._gates and self._gates.covers(question):
                case = self._case(question, self._gates.task_for(task))
                ruling = await self._gates.rule(case, earlier(), _GateModels(self, client, self._slots))
            else:
                ruling = await self._rule(self._case(question, task), earlier, client)
        except Exception as error:
            record_fault("a ruling failed", error)
            reason = f"Ruling on it failed: {head(one_line(repr(error)), 200)}"
            ruling = Ruling(tier="hold", reason=reason, point=question.point)
        return ruling, tuple(client.calls)

    async def standing(
        self,
        question: Question,
        chosen: str,
        task: TaskSpec | None,
        earlier: Callable[[], Sequence[Precedent]] = tuple,
    ) -> tuple[Standing, tuple[ModelCall, ...]]:
        """Rule on a decision as if it had been asked. The judge reads it only if something may settle it."""
        question = as_asked(question, chosen)
        if not may_be_settled(self._case(question, task)):
            nothing = Ruling(
                tier="hold", reason="Nothing that you have said settles it.", point=question.point
            )
            return Standing("open", None, nothing), ()
        ruling, calls = await self.rule(question, task, earlier)
        return standing_of(question, chosen, ruling), calls

    async def item_by_item(
        self, question: Question, decide: Callable[[Question], Awaitable[Ruling]]
    ) -> Ruling:
        """Call `decide` on the question, or on each of its items if it merges several team-flow gates."""
        return await (self._gates.item_by_item(question, decide) if self._gates else decide(question))

    async def still_stands(self, ruling: Ruling, question: Question, task: TaskSpec | None) -> bool:
        """False once the files that a ruling rested on have changed. Only team-flow's gates read any."""
        return not self._gates or await self._gates.still_stands(ruling, question, task)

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

    async def _rule(
        self, case: Case, earlier: Callable[[], Sequence[Precedent]], client: ModelClient
    ) -> Ruling:
        step = rule(case)
        if isinstance(step, Ruling):
            return reconciled(case, step, earlier(), None) if step.tier == "infer" else step
        if self._model is None and step.otherwise.basis:
            return step.otherwise
        if self._model is None:
            absent = NoReply(cause="no model", reason="there is no judge to ask")
            return reconciled(case, for_want_of(absent, step.otherwise), earlier(), None)
        readings: list[Reading] = []
        async with self._slots:
            shown = related(case.question, earlier())
            while isinstance(step, NeedsReading):
                number = len(readings) + 1
                prompt = self.prompt(case.question, case.task, number, shown)
                reading = await _read(client, prompt, case, number, step.otherwise)
                if isinstance(reading, Reading):
                    readings.append(reading)
                    step = rule(case, readings)
                else:
                    step = reading if step.decisive else step.otherwise
        # Asked for afresh: another task may have been held while the judge was reading.
        return reconciled(case, step, earlier(), readings[0].same_as if readings else None)


async def _read(
    client: ModelClient, prompt: Prompt, case: Case, number: int, otherwise: Ruling
) -> Reading | Ruling:
    """One reading by the judge, or the hold `otherwise` with the reason why there is none."""
    reading = await client.ask_model("judge", prompt, reading_shape(case, number))
    return for_want_of(reading, otherwise) if isinstance(reading, NoReply) else reading


@dataclass(frozen=True)
class _GateModels:
    """The judge and the reviewer, as team-flow's gates ask for them."""

    ruler: Ruler
    client: ModelClient
    slots: asyncio.Semaphore

    async def read(self, case: Case, otherwise: Ruling) -> Reading | Ruling:
        async with self.slots:
            return await _read(
                self.client, self.ruler.prompt(case.question, case.task, 1), case, 1, otherwise
            )

    async def review(self, prompt: Prompt, shape: ReplyShape[T], otherwise: Ruling) -> T | Ruling:
        async with self.slots:
            reply = await self.client.ask_model("reviewer", prompt, shape)
        return for_want_of(reply, otherwise) if isinstance(reply, NoReply) else reply
