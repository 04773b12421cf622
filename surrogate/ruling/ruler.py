"""Gets what the rules ask for. The one path to a ruling, by night, in `decide` and in rehearsal."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace

import structlog
from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt, wait_exponential

from surrogate.agents.model import Completion, Model, Prompt, logged
from surrogate.core.authority import Charter
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.precedents import reconciled, related
from surrogate.core.preferences import Library
from surrogate.core.question import Precedent, Question, Ruling
from surrogate.core.reading import Case, Reading
from surrogate.core.rules import NeedsReading, rule
from surrogate.core.text import head, one_line
from surrogate.core.work import ModelCall
from surrogate.ruling.prompt import fixed_part, variable_part
from surrogate.ruling.reply import SCHEMA, reading_in

CALLS_AT_ONCE = 6
TRIES = 3
# A model keeps its own time limit. This much later it is given up on, in case it does not.
GRACE = 5


class Ruler:
    def __init__(self, mandate: Mandate, library: Library, model: Model | None) -> None:
        self._mandate, self._library, self._model = mandate, library, model
        self._charters: dict[str | None, Charter] = {}
        self._fixed_parts: dict[str | None, str] = {}
        self._slots = asyncio.Semaphore(CALLS_AT_ONCE)

    def split(self, question: Question, task: TaskSpec | None) -> tuple[Question, ...]:
        """The items of a question that are ruled one by one. The general catalog merges none."""
        return (question,)

    async def still_stands(self, ruling: Ruling, question: Question, task: TaskSpec | None) -> bool:
        """False once the files that a ruling rested on have changed. The general catalog reads none."""
        return ruling.evidence is None

    async def rule(
        self, question: Question, task: TaskSpec | None, earlier: Callable[[], Sequence[Precedent]] = tuple
    ) -> tuple[Ruling, tuple[ModelCall, ...]]:
        """The ruling, and the judge's calls for the log. Never raises: whatever breaks gives a hold."""
        calls: list[ModelCall] = []
        try:
            ruling = await self._rule(self._case(question, task), earlier, calls)
        except Exception as error:
            structlog.get_logger().exception("ruling failed")
            reason = f"Ruling on it failed: {head(one_line(repr(error)), 200)}"
            ruling = Ruling(tier="hold", reason=reason, point=question.point)
        return ruling, tuple(calls)

    def prompt(
        self, question: Question, task: TaskSpec | None, reading: int, earlier: Sequence[Precedent] = ()
    ) -> Prompt:
        """What the judge is shown for the first or second reading."""
        case, project = self._case(question, task), task.project if task else None
        if project not in self._fixed_parts:
            self._fixed_parts[project] = fixed_part(case.charter)
        variable = variable_part(case, earlier, reading)
        return Prompt(fixed=self._fixed_parts[project], variable=variable, schema=SCHEMA)

    def _case(self, question: Question, task: TaskSpec | None) -> Case:
        project = task.project if task else None
        if project not in self._charters:
            self._charters[project] = Charter(self._mandate, self._library.for_project(project))
        return Case(question, task, self._charters[project])

    async def _rule(
        self, case: Case, earlier: Callable[[], Sequence[Precedent]], calls: list[ModelCall]
    ) -> Ruling:
        step = rule(case)
        if isinstance(step, Ruling):
            return step
        if self._model is None:
            held = replace(step.otherwise, reason=f"{step.otherwise.reason} There is no judge to ask.")
            return reconciled(case, held, earlier(), None)
        readings: list[Reading] = []
        async with self._slots:
            shown = related(case.question, earlier())
            while isinstance(step, NeedsReading):
                number = len(readings) + 1
                prompt = self.prompt(case.question, case.task, number, shown)
                completion = await self._ask(self._model, prompt, calls)
                if reading := None if completion.failure else reading_in(completion, case, number):
                    readings.append(reading)
                    step = rule(case, readings)
                else:
                    step = _without_a_reading(step, completion)
        # Asked for afresh: another task may have been held while the judge was reading.
        return reconciled(case, step, earlier(), readings[0].same_as if readings else None)

    async def _ask(self, model: Model, prompt: Prompt, calls: list[ModelCall]) -> Completion:
        limits = self._mandate.limits

        async def once() -> Completion:
            try:
                async with asyncio.timeout(limits.judge + min(GRACE, limits.judge)):
                    completion = await model.complete(prompt, timeout=limits.judge)
            except TimeoutError:
                completion = Completion(failure="error", reason=f"no reply within {limits.judge:g} s")
            calls.append(logged("judge", model, prompt, completion))
            return completion

        retrying = AsyncRetrying(
            retry=retry_if_result(lambda completion: completion.failure == "transient"),
            stop=stop_after_attempt(TRIES),
            wait=wait_exponential(multiplier=min(1, limits.backoff / 10)),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        return await retrying(once)


def _without_a_reading(step: NeedsReading, completion: Completion) -> Ruling:
    if not step.decisive:
        return step.otherwise
    if completion.failure:
        what = f"The judge failed: {head(one_line(completion.reason), 300)}"
    else:
        what = "The judge's reply could not be read."
    return replace(
        step.otherwise,
        reason=f"{step.otherwise.reason} {what}",
        outage=completion.failure if completion.failure in ("limit", "transient") else "down",
        retry_at=completion.resets_at,
    )
