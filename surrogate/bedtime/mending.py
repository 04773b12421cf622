"""Telling how the rehearsals went, and mending with the user what would go otherwise at night than by day."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from surrogate.bedtime import day_and_night, rehearsal
from surrogate.bedtime.day_and_night import Comparison
from surrogate.bedtime.detect import why_docker_is_needed
from surrogate.bedtime.network_offer import NetworkOffer
from surrogate.bedtime.private_database import private_database
from surrogate.bedtime.projects import Projects
from surrogate.bedtime.prompter import Prompter, launched
from surrogate.bedtime.recipe import Recipe
from surrogate.bedtime.record import digest
from surrogate.bedtime.rehearsal import RehearsalResult
from surrogate.core.errors import Problem, SurrogateError
from surrogate.core.mandate import TaskSpec
from surrogate.core.night.events import NightOpened
from surrogate.core.text import tail
from surrogate.store.home import Home
from surrogate.tasks.copied_databases import databases_of
from surrogate.verify.check_runner import Trial
from surrogate.verify.differences import DOCKER_RISK, explained
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project

REHEARSING = "Rehearsing set-up and checks in a fresh tree"
_COMPARE = (
    "To see whether it goes so by day, it can run once in a scratch copy with no sandbox. The project's "
    "code then has your variables and your ignored files, and can do whatever you can."
)


class NightInTheMaking(Protocol):
    """The part of an evening that mending needs."""

    @property
    def opened(self) -> NightOpened: ...

    def amend(self, specs: Sequence[TaskSpec], **keys: object) -> None: ...

    def pass_on(self, names: Sequence[str]) -> None: ...


def _recipe_of(spec: TaskSpec) -> Recipe:
    return Recipe(setup=spec.setup, done_when=spec.done_when, copy=spec.copy)


class Mending:
    """`written` is for the user's own mandate file, beside which nothing is saved."""

    def __init__(
        self, home: Home, prompter: Prompter, projects: Projects, night: NightInTheMaking, *, written: bool
    ) -> None:
        self._home, self._prompter, self._projects, self._night = home, prompter, projects, night
        self._written = written
        self._network = NetworkOffer(
            home, prompter, projects.declined, asks=prompter.attended and not written
        )
        self._results: list[RehearsalResult] = []
        self._compared: set[str] = set()
        self._same_by_day: set[str] = set()
        self.warnings: list[str] = []

    def before_rehearsing(self) -> None:
        """The rehearsal itself would run against a database that a copied file names."""
        opened = self._night.opened
        for spec in {
            digest(rehearsal.surroundings(it)): it for it in opened.mandate.tasks if not it.in_place
        }.values():
            self._offer_database(spec)
            project, commit = Path(spec.project), opened.bases[spec.id]
            commands = [*spec.setup, *(service.run for service in spec.services), *spec.done_when]
            if opened.mandate.sandbox and (
                why := launched(lambda it: why_docker_is_needed(Project(it, project), commit, commands))  # noqa: B023
            ):
                self.warnings.append(f"in {project.name}, {why}, and Docker is out of reach. {DOCKER_RISK}")

    async def rehearse(self, launcher: Launcher) -> None:
        self._results, opened = [], self._night.opened
        # One at a time, since they may share a database or a port.
        for spec in rehearsal.worth_rehearsing(opened):
            commit = opened.bases[spec.id]
            async with self._network.watching(opened, spec) as watcher:
                self._results.append(
                    await rehearsal.rehearse(self._home, opened.mandate, spec, commit, watcher)
                )
        # A project in which no check was found may still be given one.
        unchecked = {it.project: it for it in opened.mandate.tasks if it.project in self._projects.other_ways}
        for root in unchecked.keys() - {result.spec.project for result in self._results}:
            self._results.append(RehearsalResult(unchecked[root], "", Trial()))

    def settle(self, proposals: dict[str, Recipe], rehearse_again: Callable[[], None]) -> None:
        """`proposals` are a model's, by project. Raises if a task would fail in its set-up."""
        self._results = [
            self._best_way(result, proposals.get(result.spec.project)) for result in self._results
        ]
        while any(map(self._mended, self._results)):
            rehearse_again()
        for result in self._results:
            self._warn_of(result)
        self.warnings += self._network.warnings(self._night.opened)
        for result in {it.spec.project: it for it in self._results if not it.setup_error}.values():
            self._offer_network(result)

    def _offer_network(self, result: RehearsalResult) -> None:
        tasks = [task for task in self._night.opened.mandate.tasks if task.project == result.spec.project]
        spec = next(task for task in tasks if task.id == result.spec.id)
        if chosen := self._network.offer(self._night.opened, spec, result.failing):
            self._night.amend(tasks, network=chosen.hosts)
            if chosen.is_to_be_saved:
                guessed = vars(_recipe_of(spec)) if spec.project in self._projects.guessed else {}
                self._projects.keep(spec.project, guessed | {"network": chosen.hosts or "closed"})

    def _alike(self, spec: TaskSpec) -> list[TaskSpec]:
        tasks = self._night.opened.mandate.tasks
        return [task for task in tasks if rehearsal.surroundings(task) == rehearsal.surroundings(spec)]

    def _offer_database(self, spec: TaskSpec) -> None:
        private, name = private_database(spec), Path(spec.project).name
        shared = [it for it in databases_of(replace(spec, env={})) if "sqlite" not in it.lower()]
        if spec.services or not shared or (spec.env and not private):
            return
        offer = digest(spec.project, shared)
        if private and self._prompter.attended and offer not in self._projects.declined:
            self._prompter.heading(f"Tasks in {name} would use, and could change, your own database")
            self._prompter.say(
                "".join(f"  {it}\n" for it in shared) + "Each can start an empty PostgreSQL of its own."
            )
            keys = {
                "services": private.services,
                "env": spec.env | private.env,
                "databases": spec.databases + private.databases,
            }
            if self._adopts("Give each a private one?", spec, keys):
                return
            self._projects.declined.append(offer)
        self.warnings.append(
            f"tasks in {name} share your own database ({shared[0]}), and a migration would change it: "
            "`services` can give each a private one" + ", as `start` offers on a terminal" * bool(private)
        )

    def _adopts(
        self, question: str, spec: TaskSpec, keys: dict[str, Any], variables: Sequence[str] = ()
    ) -> bool:
        """Offer task keys, and variables to pass on, for tonight or for good."""
        if self._written:
            choice = "t" if self._prompter.confirm(f"{question} Tonight only.", default=False) else "n"
        else:
            self._prompter.say("y: save for this project   t: tonight only   n: no", "dim")
            choice = self._prompter.choose(question, "ytn")
        if choice == "y":
            # Once a project has a file of defaults, nothing more is guessed for it.
            guessed = vars(_recipe_of(spec)) if spec.project in self._projects.guessed else {}
            self._projects.keep(spec.project, guessed | keys, variables)
        if choice != "n":
            self._night.pass_on(variables)
            self._night.amend(self._alike(spec), **keys)
        return choice != "n"

    def _best_way(self, result: RehearsalResult, proposal: Recipe | None) -> RehearsalResult:
        """A guessed recipe gives way to another that the rehearsal proves, by getting more tests to pass."""
        spec, ways = result.spec, self._projects.other_ways.get(result.spec.project)
        if ways is None or result.trial is None or not self._night.opened.mandate.sandbox:
            return result
        works = result.tests_passed or (spec.done_when and result.passed)
        for way in dict.fromkeys([*filter(None, [proposal]), *(() if works else ways)]):
            way = replace(way, copy=spec.copy)
            if way == _recipe_of(spec) or not (tried := self._rehearsed(replace(spec, **vars(way)))):
                continue
            # One that is remembered was chosen before. With no check yet, any that passes is a gain.
            proven = tried.passed and not works and (tried.trial is None or not spec.done_when)
            if proven or tried.tests_passed > result.tests_passed:
                self._prompter.say(
                    f"\nIn {Path(spec.project).name}, other commands did better in a rehearsal:"
                )
                self._projects.show(way)
                if not self._prompter.attended or self._prompter.confirm("Use these instead?", default=True):
                    rehearsal.forget(self._home, result)
                    self._use(spec, way)
                    return tried
            rehearsal.forget(self._home, tried)
        return result

    def _rehearsed(self, spec: TaskSpec) -> RehearsalResult | None:
        opened, found = self._night.opened, list[RehearsalResult]()
        mandate, _ = day_and_night.given(opened.mandate, spec, ())

        async def step(launcher: Launcher) -> None:
            async with self._network.watching(opened, spec) as watcher:
                found.append(
                    await rehearsal.rehearse(self._home, mandate, spec, opened.bases[spec.id], watcher)
                )

        self._prompter.wait_for({f"Trying `{spec.done_when[0]}`": step})
        return found[0] if found else None

    def _use(self, spec: TaskSpec, recipe: Recipe) -> None:
        if "done_when" in self._projects.to_save.get(spec.project, ()):
            self._projects.keep(spec.project, vars(recipe))
        self._night.amend(self._alike(spec), **vars(recipe))

    def _mended(self, result: RehearsalResult) -> bool:
        """Tell how it went. True if the user has changed something, so that it is to be tried again."""
        spec = result.spec
        self._tell(result)
        if not self._prompter.attended:
            return False
        if result.trial and (result.failing or result.skipping) and result.key not in self._compared:
            self._compared.add(result.key)
            self._prompter.say(_COMPARE)
            if self._prompter.confirm("Run it outside the sandbox?", default=False) and self._compare(result):
                return True
        guessed = spec.project in self._projects.guessed and result.trial and result.failing
        if self._written or not (guessed or result.setup_error):
            return False
        if not self._prompter.confirm(
            "Change the commands, and try again?", default=bool(result.setup_error)
        ):
            return False
        self._use(spec, self._projects.edited(_recipe_of(spec)))
        return True

    def _tell(self, result: RehearsalResult) -> None:
        say, name = self._prompter.say, Path(result.spec.project).name
        if result.setup_error:
            failed, _, output = result.setup_error.partition("\n")
            say(f"\nIn a fresh tree of {name}, {'the set-up ' * failed.startswith('`')}{failed}", "bold red")
            say(tail("\n".join(f"  {line}" for line in output.split("\n")[-12:]), 1500))
        for command, why in result.failing.items():
            say(f"\nIn a fresh tree of {name}, `{command}` fails before any work: {why}", "yellow")
        if result.passed and (result.spec.setup or result.spec.done_when):
            how = "pass in a fresh tree" if result.trial else "passed before, and the lock files are the same"
            say(f"Set-up and checks of {name} {how}.", "green")
        for command, what in result.skipping.items():
            say(f"`{command}` skips {what}", "yellow")

    def _compare(self, result: RehearsalResult) -> bool:
        """True if the user takes a setting that mends the difference."""
        spec, opened, found = result.spec, self._night.opened, list[Comparison]()

        async def step(launcher: Launcher) -> None:
            assert result.trial
            commit = opened.bases[spec.id]
            found.append(
                await day_and_night.compare(self._home, opened.mandate, spec, commit, result.trial, launcher)
            )

        if self._prompter.wait_for({"Comparing day and night": step}):
            return False
        if not (better := found[0].better):
            self._prompter.say("It goes just so by day, so the night is not the cause.")
            self._same_by_day.add(result.key)
            return False
        rehearsal.forget(self._home, result)
        if mends := found[0].mends:
            self._prompter.say(f"It does better by day, and at night too with this: {explained(mends)}.")
            mandate, mended = day_and_night.given(opened.mandate, spec, mends)
            keys = {key: getattr(mended, key) for key in ("copy", "read") if getattr(mended, key)}
            if self._adopts("Use that?", spec, keys, mandate.pass_env[len(opened.mandate.pass_env) :]):
                return True
        else:
            self._prompter.say(
                "It does better by day, and no file, folder or variable that was tried mends it."
            )
            self.warnings.append(
                f"`{better[0]}` does better outside the sandbox, which only `--no-sandbox` lifts"
            )
        self._night.amend(self._alike(spec), day_only=tuple(dict.fromkeys(spec.day_only + better)))
        return False

    def _warn_of(self, result: RehearsalResult) -> None:
        spec, name = result.spec, Path(result.spec.project).name
        if result.setup_error and not spec.depends_on:
            fix = "mend it, or give another with --setup; --no-rehearsal starts the night regardless"
            fix = next(self._network.warnings(self._night.opened), fix)
            raise SurrogateError(str(Problem(f"{spec.id} would fail in its set-up", fix)))
        if result.setup_error:
            self.warnings.append(f"the set-up of {spec.id} fails without the tasks that it builds on")
        by_day = ", as it does by day" * (result.key in self._same_by_day)
        self.warnings += [
            f"`{it}` already fails in {name}{by_day}: {why}" for it, why in result.failing.items()
        ]
        if result.trial and any(run.mostly_skipped or run.differences for run in result.trial.runs):
            self.warnings += [
                f"in {name}{by_day}, `{it}` skips {what}" for it, what in result.skipping.items()
            ]
        self.warnings += [f"in {name}, {fault}" for fault in result.git_faults]
