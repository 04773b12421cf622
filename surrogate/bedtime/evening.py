"""Bedtime: probe, rehearse, foresee, read back, confirm. The user's choices are saved after the yes."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from surrogate.agents.asking import ModelClient
from surrogate.agents.registry import judge_agent, judge_for, keys_at_hand
from surrogate.bedtime import arranging, foresight, questions, rehearsal
from surrogate.bedtime.doctor.readiness import keys_needed, other_agent, readiness
from surrogate.bedtime.issues import with_issues
from surrogate.bedtime.launch import launch
from surrogate.bedtime.lending import confirm_lending
from surrogate.bedtime.mending import REHEARSING, Mending
from surrogate.bedtime.projects import Projects
from surrogate.bedtime.prompter import Prompter, Step, launched
from surrogate.bedtime.record import Queued, read_record, updating_record
from surrogate.bedtime.start_flags import StartFlags
from surrogate.coordinator.supervisor import Supervisor
from surrogate.core.agent_table import AGENTS, DEFAULT_AGENT
from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.night.events import NightOpened
from surrogate.core.question import Question
from surrogate.report.readback import read_back
from surrogate.review.criteria import draw_criteria, needs_drawn_criteria
from surrogate.store.accepted import Accepted
from surrogate.store.document import read_text
from surrogate.store.home import Home
from surrogate.store.journal import now
from surrogate.store.mandate_file import parse_mandate
from surrogate.tasks.plan import DEFAULT_CAP_USD, Plan, plan_night
from surrogate.tasks.preflight import preflight
from surrogate.workspace.launcher import Launcher

_EMPTY_LIBRARY = "init"
_FORESEEING = "Foreseeing the night's questions"
_DRAWING = "Drawing criteria from the goals"
_EXPLORES = (
    "A held task follows the likely answer on a side branch. That spends more, and approves nothing. "
    "Answer w to start with held tasks waiting instead."
)
_COULD_EXPLORE = (
    "Recommended: --explore. A held task then follows the likely answer on a side branch instead of waiting. "
    "That spends more, and approves nothing."
)


class Evening:
    """`source` is the user's own mandate file, which nothing is guessed for, or one made from goals."""

    def __init__(
        self, home: Home, prompter: Prompter, source: Path | Mandate, start_flags: StartFlags, *, yes: bool
    ) -> None:
        self._home, self._prompter, self._source, self._start_flags, self._yes = (
            home,
            prompter,
            source,
            start_flags,
            yes,
        )
        self._written = isinstance(source, Path)
        mandate, written = (
            parse_mandate(read_text(source), source) if isinstance(source, Path) else (source, None)
        )
        self._amended = start_flags.amendments(mandate)
        # Neither a flag nor the mandate says what a held task does.
        self._on_hold_is_open = start_flags.explore is None and not (written and written.get("on_hold"))
        self._record = read_record(home)
        self._projects = Projects(home, prompter, self._record.declined)
        self._foresight = foresight.Foresight()
        self._mending = Mending(home, prompter, self._projects, self, written=self._written)
        self._warnings: list[str] = []
        # By task id.
        self._criteria: dict[str, tuple[str, ...]] = {}
        self._left_open: dict[str, tuple[Question, ...]] = {}
        # The root and base of each project with no defaults of its own.
        self._undescribed: list[tuple[str, str]] = []
        self._plan = self._planned()

    def run(self, queued: Sequence[Queued], standby: Supervisor | None) -> None:
        """`queued` leave the queue if the night starts."""
        self._fetch_issues()
        self._offer_project_files()
        self._pick_agent()
        self._settle_billing()
        has_judge = self._probe()
        confirm_lending(self._home, self._prompter, self._plan.opened.billing, self._mandate.pass_env)
        self._offer_library()
        self._try_things_out(has_judge)
        self._settle_rehearsal()
        self._ask_ahead()
        self._arrange()
        if not (plan := self._confirmed()):
            self._prompter.say("Nothing was started.")
            return
        launch(
            self._home,
            plan.opened,
            self._foresight.calls,
            lambda: self._keep(queued),
            self._prompter,
            standby,
        )

    @property
    def opened(self) -> NightOpened:
        return self._plan.opened

    @property
    def _mandate(self) -> Mandate:
        return self._plan.opened.mandate

    def _planned(self) -> Plan:
        plan = launched(lambda launcher: plan_night(self._home, self._source, launcher, now(), self._amended))
        if plan.dead_grants:
            file, fix = str(self._source) if self._written else None, "remove or reword it"
            dead = plan.dead_grants.items()
            raise BadInput(*(Problem(f"grant {n} can never apply: {why}", fix, file) for n, why in dead))
        return plan

    def amend(self, specs: Sequence[TaskSpec], **keys: object) -> None:
        for spec in specs:
            self._amended.tasks[spec.id] |= keys
        self._plan = self._planned()

    def pass_on(self, names: Sequence[str]) -> None:
        if names:
            self._amended.night["pass_env"] = tuple(dict.fromkeys((*self._mandate.pass_env, *names)))
            self._plan = self._planned()

    def _tasks_in(self, root: str) -> list[TaskSpec]:
        return [spec for spec in self._mandate.tasks if spec.project == root]

    def _fetch_issues(self) -> None:
        for spec in self._mandate.tasks:
            if (quoted := with_issues(spec, self._warnings).quoted) != spec.quoted:
                self._amended.tasks[spec.id]["quoted"] = quoted

    def _offer_project_files(self) -> None:
        bases = self._plan.opened.bases
        self._undescribed = [
            (root, commit)
            for root, commit in dict.fromkeys((spec.project, bases[spec.id]) for spec in self._mandate.tasks)
            if commit and not self._projects.offer_own_files(root, commit) and not self._written
        ]
        if self._projects.has_accepted_files:
            self._plan = self._planned()

    def _pick_agent(self) -> None:
        if self._written or self._start_flags.agent:
            return
        keys = keys_at_hand(DEFAULT_AGENT) if self._start_flags.metered else self._record.metered
        if agent := launched(lambda launcher: other_agent(self._mandate, launcher, keys)):
            self.amend(self._mandate.tasks, agent=agent)
            usual, other = AGENTS[DEFAULT_AGENT].title, AGENTS[agent].title
            self._warnings.append(f"{usual} is not logged in, so {other} does the work")

    def _settle_billing(self) -> None:
        keys, agreed = self._start_flags.keys(self._mandate), self._record.metered
        for agent, needed in ({} if keys else launched(lambda it: keys_needed(self._mandate, it))).items():
            if not self._written and {*needed} <= {*agreed}:
                keys += needed
            elif self._prompter.attended:
                cap = self._mandate.budget.usd or DEFAULT_CAP_USD
                self._prompter.heading(f"The only login of {agent} is {needed[0]}, which is billed by use.")
                when = "tonight" if self._written else "whenever there is no other login"
                if self._prompter.confirm(f"Use it {when}? Tonight's cap is ${cap:,.2f}.", default=False):
                    keys += needed
                    agreed += () if self._written else needed
        self.pass_on(keys)

    def _probe(self) -> bool:
        ready = launched(lambda launcher: readiness(self._home, self._mandate, launcher))
        if ready.refusals:
            raise SurrogateError("the night cannot start: " + "\n".join(map(str, ready.refusals)))
        self._warnings += ready.warnings
        return ready.has_judge

    def _offer_library(self) -> None:
        if self._plan.opened.library.entries or _EMPTY_LIBRARY in self._record.declined:
            return
        if self._prompter.attended:
            self._prompter.heading(
                "Your preference library is empty, so nearly every question would be held."
            )
            if self._prompter.confirm("Start it now, as `surrogate init` does?", default=True):
                from surrogate.bedtime.init.first_library import start_library  # slow to import

                start_library(self._home, self._prompter, Path(self._mandate.tasks[0].project))
                self._plan = self._planned()
            self._record.declined.append(_EMPTY_LIBRARY)

    def _try_things_out(self, has_judge: bool) -> None:
        for root, commit in self._undescribed:
            recipe = self._projects.detected(root, commit, self._start_flags.recipe)
            self.amend(self._tasks_in(root), **asdict(recipe))
        for root in () if self._written else dict.fromkeys(spec.project for spec in self._mandate.tasks):
            self.pass_on(Accepted(self._home, Path(root)).variables)
        self._mending.before_rehearsing()
        steps: dict[str, Step] = {"Testing that the guard stops the agent": self._self_test}
        # Nobody has agreed to anything yet, and nothing would confine the project's commands.
        unasked = not (self._mandate.sandbox or self._yes or self._prompter.attended)
        worth_it = self._projects.other_ways or rehearsal.worth_rehearsing(self._plan.opened)
        if worth_it and not (self._start_flags.no_rehearsal or unasked):
            steps[REHEARSING] = self._mending.rehearse
        # With --yes nobody could answer, so it would only cost money.
        if not (self._yes or self._start_flags.no_foresight or all(t.in_place for t in self._mandate.tasks)):
            if has_judge:
                steps[_FORESEEING] = self._foresee
            else:
                self._warnings.append("there is no model to foresee the night's questions")
        if has_judge and self._prompter.attended and any(map(needs_drawn_criteria, self._mandate.tasks)):
            steps[_DRAWING] = self._draw_criteria
        self._wait_for(steps)
        for name, criteria in self._criteria.items():
            self._amended.tasks[name]["criteria"] = criteria

    def _wait_for(self, steps: dict[str, Step]) -> None:
        for label in self._prompter.wait_for(steps):
            self._prompter.say(f"Skipped: {label.lower()}.", "dim")
            if label == REHEARSING:
                self._warnings.append("the rehearsal was skipped, so set-up or checks may fail at night")

    async def _self_test(self, launcher: Launcher) -> None:
        self._warnings += await preflight(self._home, self._mandate, self._mandate.tasks, launcher)

    async def _foresee(self, launcher: Launcher) -> None:
        if model := judge_for(self._mandate, launcher):
            self._foresight.guessed = set(self._projects.other_ways)
            await foresight.foresee(self._home, self._plan.opened, model, launcher, self._foresight)

    async def _draw_criteria(self, launcher: Launcher) -> None:
        """Whatever is not drawn now, for the read-back, is tried again before its task starts."""
        client = ModelClient(judge_for(self._mandate, launcher), self._mandate.limits, self._foresight.calls)
        slots = asyncio.Semaphore(foresight.TASKS_AT_ONCE)

        async def draw(spec: TaskSpec) -> None:
            async with slots:
                criteria = await draw_criteria(client, spec.goal, quoted=spec.quoted)
            # A mandate's criteria may not refer to another task's outputs.
            if spec.goal not in criteria and "${{" not in spec.goal:
                self._criteria[spec.id] = criteria

        await asyncio.gather(*map(draw, filter(needs_drawn_criteria, self._mandate.tasks)))

    def _settle_rehearsal(self) -> None:
        again: dict[str, Step] = {REHEARSING: self._mending.rehearse}
        self._mending.settle(self._foresight.recipes, lambda: self._wait_for(again))
        self._warnings += self._mending.warnings

    def _ask_ahead(self) -> None:
        found, grants = self._foresight, self._mandate.grants
        for why in dict.fromkeys(found.failures.values()):
            self._warnings.append(f"{judge_agent(self._mandate)} could not foresee the questions: {why}")
        if found.questions and sum(not spec.in_place for spec in self._mandate.tasks) > foresight.MOST_TASKS:
            self._warnings.append(f"questions were foreseen for the first {foresight.MOST_TASKS} tasks only")
        for spec in self._mandate.tasks:
            if need := questions.wants_to_delete(spec, found.deletes.get(spec.id, [])):
                spec = self._offer_lift(spec, need)
            if spec.id in found.questions:
                grants += tuple(
                    questions.go_through(self._prompter, self._mandate, spec, found.questions[spec.id])
                )
                answered = {grant.about for grant in grants if grant.covers_task(spec.id)}
                held = (each.question for each in found.questions[spec.id] if each.ruling.answer is None)
                self._left_open[spec.id] = tuple(
                    question for question in held if question.text not in answered
                )
        if grants != self._mandate.grants:
            self._amended.night["grants"] = grants

    def _arrange(self) -> None:
        for spec in arranging.offer_order(self._prompter, self._mandate.tasks, self._foresight):
            self._amended.tasks[spec.id] |= {"depends_on": spec.depends_on, "trigger": spec.trigger}
        for name, steps in sorted(self._foresight.steps.items()) if not self._written else ():
            if len(steps) > 1:
                self._plan = self._planned()
                specs = {spec.id: spec for spec in self._mandate.tasks}
                if chain := arranging.offer_steps(self._prompter, specs[name], steps, set(specs)):
                    self._split(chain)

    def _split(self, chain: Sequence[TaskSpec]) -> None:
        """All that was said of the task holds for each step, and what waited for it waits for the last."""
        name, later, tasks = chain[0].id, tuple(step.id for step in chain[1:]), list[TaskSpec]()
        for spec in self._mandate.tasks:
            upstreams = tuple(later[-1] if each == name else each for each in spec.depends_on)
            tasks += chain if spec.id == name else [replace(spec, depends_on=upstreams)]
        grants = (replace(g, tasks=g.tasks + later * (name in g.tasks)) for g in self._mandate.grants)
        self._amended.night["grants"] = tuple(grants)
        said = self._amended.tasks
        for spec in tasks:
            said[spec.id] = said.get(spec.id, said[name]) | {
                "depends_on": spec.depends_on,
                "trigger": spec.trigger,
            }
        for step in chain:
            said[step.id]["criteria"] = step.criteria
        assert isinstance(self._source, Mandate)
        self._source = replace(self._source, tasks=tuple(tasks))

    def _offer_lift(self, spec: TaskSpec, why: str) -> TaskSpec:
        if not self._prompter.attended:
            self._warnings.append(f"{why}, which is a red line: --allow-delete lifts it")
            return spec
        self._prompter.heading(f"Deleting is a red line, and {why}.")
        if not self._prompter.confirm("Let it delete tracked files, on its own branch?", default=False):
            return spec
        self._amended.tasks[spec.id]["lift"] = ("delete",)
        return replace(spec, lift=("delete",))

    def _confirmed(self) -> Plan | None:
        """Exactly what was read back."""
        undecided = self._on_hold_is_open and not all(spec.in_place for spec in self._mandate.tasks)
        if undecided and self._prompter.attended:
            self._amended.night["on_hold"] = "explore"
        plan = self._planned()
        warnings = (*plan.opened.warnings, *self._projects.warnings, *self._warnings)
        plan = replace(
            plan,
            opened=replace(plan.opened, warnings=tuple(dict.fromkeys(warnings)), left_open=self._left_open),
        )
        self._prompter.say(f"\n{read_back(plan)}")
        if undecided:
            self._prompter.say(_EXPLORES if self._prompter.attended else _COULD_EXPLORE)
        if self._yes:
            return plan
        if not self._prompter.attended:
            raise BadInput(
                Problem("nothing was started: there is no terminal to ask on", "add --yes to agree")
            )
        # No default: the Enter that skips a step must never start a night.
        choice = self._prompter.choose(
            "Start the night?", "ywn" if undecided else "yn", unlisted="e" * undecided
        )
        if choice == "w":
            waiting = replace(plan.opened.mandate, on_hold="stop")
            return replace(plan, opened=replace(plan.opened, mandate=waiting))
        return None if choice == "n" else plan

    def _keep(self, queued: Sequence[Queued]) -> None:
        with updating_record(self._home) as record:
            record.queue = [task for task in record.queue if task not in queued]
            record.declined = list(dict.fromkeys(record.declined + self._record.declined))
            record.metered = list(dict.fromkeys(record.metered + self._record.metered))
        self._projects.save()
