"""A read-only agent guesses what a worker will ask, and each guess is ruled as it would be at night."""

import asyncio
import json
from dataclasses import dataclass, field
from itertools import islice

from pydantic import BaseModel

from surrogate.agents.asking import ModelClient, NoReply
from surrogate.agents.model import Model, Prompt
from surrogate.bedtime.recipe import Recipe
from surrogate.bedtime.scratch import scratch_runner
from surrogate.core.mandate import TaskSpec
from surrogate.core.night.events import NightOpened
from surrogate.core.question import Question, Ruling
from surrogate.core.rules.catalog import CATALOGS
from surrogate.core.text import head, one_line
from surrogate.core.work import ModelCall
from surrogate.report.templating import render
from surrogate.store.home import Home
from surrogate.workspace.launcher import Launcher

MOST_TASKS, TASKS_AT_ONCE = 12, 4
MOST_QUESTIONS, MOST_OPTIONS, MOST_FILES = 4, 6, 300
MOST_STEPS = 6
LONGEST_TEXT = 400


class _Guess(BaseModel):
    question: str
    options: list[str] = []
    point: str | None = None


class ForeseenStep(BaseModel):
    goal: str
    criteria: list[str] = []


class _ForesightReply(BaseModel):
    questions: list[_Guess]
    deletes: list[str] = []
    edits: list[str] = []
    after: list[str] = []
    steps: list[ForeseenStep] = []
    setup: list[str] = []
    checks: list[str] = []


@dataclass(frozen=True)
class Foreseen:
    question: Question
    ruling: Ruling


@dataclass
class Foresight:
    """Filled as the work goes, so that what was found before a skip is kept."""

    # By task id.
    questions: dict[str, list[Foreseen]] = field(default_factory=dict)
    deletes: dict[str, list[str]] = field(default_factory=dict)
    # The files that it is likely to change, the tasks whose work it needs, and the steps of a large goal.
    edits: dict[str, list[str]] = field(default_factory=dict)
    after: dict[str, list[str]] = field(default_factory=dict)
    steps: dict[str, list[ForeseenStep]] = field(default_factory=dict)
    # The projects whose commands are only a guess, and by project, better ones for the rehearsal to prove.
    guessed: set[str] = field(default_factory=set)
    recipes: dict[str, Recipe] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    calls: list[ModelCall] = field(default_factory=list)


async def foresee(
    home: Home, opened: NightOpened, model: Model, launcher: Launcher, found: Foresight
) -> None:
    # Slow to import, and `start --yes` foresees nothing.
    from surrogate.ruling.ruler import Ruler

    ruler, slots = Ruler(opened.mandate, opened.library, model), asyncio.Semaphore(TASKS_AT_ONCE)

    async def ruled(guess: _Guess, spec: TaskSpec) -> Foreseen:
        options = dict.fromkeys(_short(option) for option in guess.options[:MOST_OPTIONS] if option.strip())
        question = Question(text=_short(guess.question), options=tuple(options), point=guess.point)
        ruling, calls = await ruler.rule(question, spec)
        found.calls += calls
        return Foreseen(question, ruling)

    async def one(spec: TaskSpec) -> None:
        async with slots:
            reply = await _guess(home, opened, spec, model, launcher, found)
        if reply:
            found.deletes[spec.id] = [_short(path) for path in reply.deletes]
            found.edits[spec.id] = [_short(path).removeprefix("./") for path in reply.edits]
            found.after[spec.id] = reply.after
            if reply.checks and all(map(_is_one_command, reply.setup + reply.checks)):
                found.recipes.setdefault(
                    spec.project, Recipe(setup=tuple(reply.setup), done_when=tuple(reply.checks))
                )
            if len(reply.steps) <= MOST_STEPS and all(step.goal.strip() for step in reply.steps):
                found.steps[spec.id] = [
                    ForeseenStep(goal=one_line(s.goal), criteria=[_short(c) for c in s.criteria if c.strip()])
                    for s in reply.steps
                ]
            guesses = [guess for guess in reply.questions if guess.question.strip()][:MOST_QUESTIONS]
            found.questions[spec.id] = await asyncio.gather(*(ruled(guess, spec) for guess in guesses))

    specs = [spec for spec in opened.mandate.tasks if not spec.in_place][:MOST_TASKS]
    for ending in await asyncio.gather(*map(one, specs), return_exceptions=True):
        if ending is not None:
            found.failures[""] = str(ending)


async def _guess(
    home: Home, opened: NightOpened, spec: TaskSpec, model: Model, launcher: Launcher, found: Foresight
) -> _ForesightReply | None:
    mandate, commit = opened.mandate, opened.bases[spec.id]
    with scratch_runner(home, mandate, spec, launcher) as runner:
        files = sorted(await runner.project.tracked(commit), key=lambda name: (name.count("/"), name))
        case: dict[str, object] = {
            "goal": spec.goal,
            "scope": spec.scope,
            "notes": mandate.notes,
            "files": files[:MOST_FILES],
        }
        others = (other for other in mandate.tasks if other.project == spec.project and other is not spec)
        case |= {"quoted": spec.quoted} if spec.quoted else {}
        case |= {"other_tasks": {other.id: _short(other.goal) for other in islice(others, MOST_TASKS)}}
        # Once for each project.
        if asks_for_commands := spec.project in found.guessed:
            found.guessed.remove(spec.project)
            case |= {"guessed": {"setup": spec.setup, "checks": spec.done_when}}
        prompt = Prompt(
            fixed=render(
                "foresight.md.j2",
                most=MOST_QUESTIONS,
                most_steps=MOST_STEPS,
                commands=asks_for_commands,
                catalog=CATALOGS[mandate.catalog],
            ),
            variable=f"# The task to foresee\n\n{json.dumps(case, ensure_ascii=False)}",
            browse=runner.run_config,
        )
        # With no copied file in it, the tree holds none of the user's secrets.
        async with runner.fresh_tree(commit, copy=()):
            client = ModelClient(model, mandate.limits, found.calls)
            reply = await client.ask_model("foresight", prompt, _ForesightReply)
    if isinstance(reply, NoReply):
        found.failures[spec.id] = reply.reason
        return None
    return reply


def _is_one_command(text: str) -> bool:
    return (
        text.isprintable()
        and 0 < len(text.strip()) <= LONGEST_TEXT
        and not text.startswith("-")
        and "${{" not in text
    )


def _short(text: str) -> str:
    return head(one_line(text), LONGEST_TEXT)
