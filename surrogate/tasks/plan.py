"""From a mandate to the night that it would open. Nothing is written, and nothing of the user's is run."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from tzlocal import get_localzone

from surrogate.agents.registry import adapter_for, agents_of, billing
from surrogate.core.agent_table import AGENTS
from surrogate.core.errors import BadInput
from surrogate.core.language.until import deadline
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.core.night.events import Billing, NightOpened
from surrogate.core.preferences import Library, Preference
from surrogate.core.rules.authority import Authority, why_grant_cannot_apply
from surrogate.core.typed_commands import odd_marks
from surrogate.store.document import Node, Problems, read_text
from surrogate.store.home import Home
from surrogate.store.library import load_library
from surrogate.store.mandate_file import mandate_text, parse_mandate
from surrogate.store.overlay import read_overlay
from surrogate.tasks.copied_databases import databases_of
from surrogate.tasks.earlier import on_earlier_task
from surrogate.tasks.logins import login_sources
from surrogate.tasks.network import network_problems, network_warnings
from surrogate.tasks.origin import Origin, check_branch, check_read, find_origin
from surrogate.tasks.project_files import left_out_for
from surrogate.teamflow.project import change_at_bedtime
from surrogate.teamflow.rules.change import TeamFlowChange
from surrogate.teamflow.rules.outlook import outlook
from surrogate.workspace.by_day import read_path
from surrogate.workspace.copied import copied_paths
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project

DEFAULT_CAP_USD = 20.0
DEFAULT_CAP_TOKENS = 30_000_000


@dataclass(frozen=True, kw_only=True)
class Plan:
    opened: NightOpened
    # Why each grant that could never apply cannot, by its number from 1.
    dead_grants: dict[int, str]
    # Projects with uncommitted changes.
    dirty: frozenset[str]
    # By task: the databases that its copied files and `env` name.
    databases: dict[str, tuple[str, ...]]
    # By task: where its team-flow change stands, and how far it can get.
    outlooks: dict[str, list[str]]


@dataclass
class Amendments:
    """What the user said at bedtime, by mandate key. It outranks the mandate and the project's defaults."""

    night: dict[str, Any] = field(default_factory=dict)
    # By task id.
    tasks: dict[str, dict[str, Any]] = field(default_factory=dict)


def local_time(now: datetime) -> datetime:
    """`now` in the user's zone, which knows when the clocks change."""
    try:
        return now.astimezone(get_localzone())
    except (LookupError, ValueError):
        # A TZ such as CST-8 names no zone, yet the system knows its offset.
        return now.astimezone()


async def plan_night(
    home: Home, source: Path | Mandate, launcher: Launcher, now: datetime, amended: Amendments | None = None
) -> Plan:
    """Raises BadInput with all that would keep the night from starting."""
    now, amended = local_time(now), amended or Amendments()
    if isinstance(source, Path):
        return await _plan(home, *parse_mandate(read_text(source), source), launcher, now, amended)
    # A mandate made in code gets the same checks as a written one, but has no lines to point at.
    nowhere = Path("unwritten.yaml")
    try:
        return await _plan(home, *parse_mandate(mandate_text(source), nowhere), launcher, now, amended)
    except BadInput as error:
        placed = (replace(p, file=None, line=None) if p.file == str(nowhere) else p for p in error.problems)
        raise BadInput(*placed) from None


async def _plan(
    home: Home, mandate: Mandate, written: Node, launcher: Launcher, now: datetime, amended: Amendments
) -> Plan:
    mandate = replace(mandate, **amended.night)
    problems, night = Problems(), home.unused_night(now.date())
    with problems.gathered():
        library = load_library(home)
    try:
        until = deadline(mandate.until, now)
    except ValueError as error:
        problems.add(written.at("until").problem(*f"`until`: {error}".rsplit("; ", 1)))
    origins: dict[tuple[str, str | None, bool], Origin] = {}
    tasks, bases = [], {}
    changes: dict[str, TeamFlowChange] = {}
    for task, node in zip(mandate.tasks, written.at("tasks").items, strict=True):
        with problems.gathered():
            said = dict(amended.tasks.get(task.id, {}))
            task = await on_earlier_task(
                home, launcher, replace(task, base=said.pop("base", task.base)), node
            )
            key = task.project, task.base, task.in_place
            origin = origins[key] = origins.get(key) or await find_origin(home, launcher, task, node)
            check_branch(night, task, origin, node)
            defaults = {name: value for name, value in origin.files.defaults.items() if not node.get(name)}
            if mandate.network is not None:
                # The night's own list outranks a project's.
                defaults.pop("network", None)
            defaults |= said
            tasks.append(replace(task, project=str(origin.root), **defaults))
            bases[task.id] = origin.commit
            check_read(home, tasks[-1], node)
            if task.change:
                changes[task.id] = change_at_bedtime(tasks[-1], node)
    mandate = replace(mandate, tasks=tuple(tasks))
    for problem in network_problems(mandate, written):
        problems.add(problem)
    problems.settle()

    library = _joined(library, *(origin.files.library for origin in origins.values()))
    library = read_overlay(home).with_suspensions(library)
    billed = {agent: billing(agent, mandate.pass_env) for agent in agents_of(mandate)}
    dead_grants = _dead_grants(mandate)
    cloned = dict.fromkeys((t.agent_name, t.project, bases[t.id]) for t in tasks if not t.in_place)
    left_out = [
        await left_out_for(it, home, Project(launcher, Path(root)), base) for it, root, base in cloned
    ]
    warnings = [
        *(warning for origin in origins.values() for warning in origin.warnings),
        *(f"grant {number} can never apply: {why}" for number, why in dead_grants.items()),
        *_warnings(mandate, library, billed),
        *network_warnings(mandate),
        *(warning for each in left_out for warning in each),
        *(warning for agent in billed for warning in adapter_for(agent).warnings(mandate)),
    ]
    mandate = _priced(_capped(mandate, billed), billed)
    return Plan(
        opened=NightOpened(
            night=night,
            mandate=mandate,
            library=library,
            bases=bases,
            branches={str(each.root): each.checked_out for each in origins.values() if each.checked_out},
            home="" if home.root == Path("~/.surrogate").expanduser().resolve() else str(home.root),
            until=until,
            billing=billed,
            logins=login_sources(mandate),
            changes={name: dict(change.state) for name, change in changes.items()},
            warnings=tuple(dict.fromkeys(warnings)),
        ),
        dead_grants=dead_grants,
        dirty=frozenset(str(origin.root) for origin in origins.values() if origin.dirty),
        databases={task.id: databases_of(task) for task in tasks},
        outlooks={t.id: outlook(Authority(mandate, library), t, changes[t.id]) for t in tasks if t.change},
    )


def _capped(mandate: Mandate, billed: dict[str, Billing]) -> Mandate:
    budget = mandate.budget
    keys = {name for kind in AGENTS.values() for name in kind.keys}
    passes_key = any(os.environ.get(name) for name in mandate.pass_env if name in keys)
    if budget.usd is None and (passes_key or "metered" in billed.values()):
        budget = replace(budget, usd=DEFAULT_CAP_USD)
    # For an agent that names no price, dollars are at best an estimate.
    if budget.tokens is None and any(
        how == "metered" and not AGENTS[agent].names_price for agent, how in billed.items()
    ):
        budget = replace(budget, tokens=DEFAULT_CAP_TOKENS)
    return replace(mandate, budget=budget)


def _priced(mandate: Mandate, billed: dict[str, Billing]) -> Mandate:
    """A cap in dollars needs a price. The read-back shows the one that is assumed."""
    if all(budget.usd is None for budget in (mandate.budget, *(task.budget for task in mandate.tasks))):
        return mandate
    assumed = {agent: price for agent in billed if (price := adapter_for(agent).assumed_price())}
    return replace(mandate, prices=assumed | mandate.prices)


def _has_price(mandate: Mandate, agent: str) -> bool:
    return agent in mandate.prices or adapter_for(agent).assumed_price() is not None


def _joined(*libraries: Library) -> Library:
    """Of two entries with one id for one project the first stays, so the user's outranks the repository's."""
    entries: dict[tuple[str | None, str], Preference] = {}
    for entry in (entry for library in libraries for entry in library.entries):
        entries.setdefault((entry.project, entry.id), entry)
    red_lines = dict.fromkeys(line for library in libraries for line in library.red_lines)
    return Library(entries=tuple(entries.values()), red_lines=tuple(red_lines))


def _dead_grants(mandate: Mandate) -> dict[int, str]:
    reasons = (why_grant_cannot_apply(mandate, grant) for grant in mandate.grants)
    return {number: why for number, why in enumerate(reasons, 1) if why}


def _warnings(mandate: Mandate, library: Library, billed: dict[str, Billing]) -> Iterator[str]:
    if not library.entries:
        yield "the preference library is empty, so nearly every question will be held: run `surrogate init`"
    only_dollars = mandate.budget.usd is not None and mandate.budget.tokens is None
    for kind in (AGENTS[agent] for agent in billed):
        for name in kind.keys:
            if os.environ.get(name) and name not in mandate.pass_env:
                fix = "add it to `pass_env` to use it"
                yield f"{name} is set in this shell but does not reach {kind.name}: {fix}"
        if only_dollars and kind.keys and not kind.names_price and not _has_price(mandate, kind.name):
            yield f"`budget.usd` does not limit {kind.title}: set `budget.tokens`, or give it `prices`"
    for name in mandate.pass_env:
        if name not in os.environ:
            yield f"`pass_env` names {name}, which is not set in this shell"
    for task in mandate.tasks:
        yield from _idle_paths(task, mandate.protect)
        yield from _mistyped(task)


def _mistyped(task: TaskSpec) -> Iterator[str]:
    for key in ("setup", "teardown", "done_when"):
        for found in filter(None, map(odd_marks, getattr(task, key))):
            yield f"`{key}` of {task.id} has {found}"


def _idle_paths(task: TaskSpec, protect: tuple[str, ...]) -> Iterator[str]:
    for pattern in task.scope + protect:
        if pattern.startswith(f"{task.project}/"):
            yield f"the pattern {pattern} matches nothing: write it from the project's root"
    for pattern in task.copy:
        if not copied_paths(Path(task.project), [pattern]):
            yield f"`copy` names {pattern}, which is not in {task.project}"
    for path in () if task.on else task.read:
        if not os.path.exists(found := read_path(path, Path(task.project))):
            yield f"`read` names {path}, and there is nothing at {found}"
