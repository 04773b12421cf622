"""Reading and writing a mandate."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from surrogate.core.graph import find_cycle
from surrogate.core.language.durations import spelled
from surrogate.core.mandate import AcpCommand, Agent, Command, Mandate, TaskSpec, argv_of
from surrogate.core.naming import made_id, suggestion
from surrogate.core.rules.catalog import CATALOGS
from surrogate.core.secrets import mask
from surrogate.store.document import Node, Problems, read_text
from surrogate.store.mandate_keys import MANDATE_KEYS, TASK_KEYS
from surrogate.store.mandate_workflow import check_references
from surrogate.store.markdown import is_markdown
from surrogate.store.values import read_keys, shown
from surrogate.store.yaml_reader import parse_yaml
from surrogate.store.yaml_writer import without_defaults, yaml_text
from surrogate.teamflow.markdown.mandate import skill_mandate

MAX_TASKS = 1000
SMALLEST = "write at least `tasks: [{project: ., goal: What to do}]`"
SCRIPT_SUFFIXES = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")


def load_mandate(path: Path | str, need_tasks: bool = True) -> Mandate:
    """Read a mandate in YAML or the team-flow skill's Markdown. BadInput names every mistake."""
    return parse_mandate(read_text(Path(path)), Path(path), need_tasks)[0]


def parse_mandate(text: str, path: Path, need_tasks: bool = True) -> tuple[Mandate, Node]:
    """The mandate, and what was written, for the lines of mistakes that are found later."""
    problems = Problems()
    parse = skill_mandate if is_markdown(path.name, text) else parse_yaml
    root = parse(text, str(path), problems)
    if root.blank:
        raise root.wrong("the mandate is empty", SMALLEST)
    values = read_keys(root, MANDATE_KEYS, problems, ["tasks"] * need_tasks)
    if need_tasks and values.get("tasks") == []:
        problems.add(root.at("tasks").problem("the mandate has no task", SMALLEST))
    nodes = values.pop("tasks", [])
    if len(nodes) > MAX_TASKS:
        raise root.at("tasks").wrong(
            f"there are more than {MAX_TASKS} tasks", "spread them over several nights"
        )
    folder = path.absolute().parent
    if values.get("judge"):
        values["judge"] = _located(values["judge"], folder)
    mandate = Mandate(tasks=_tasks(nodes, folder, problems), **values)
    if any(task.change for task in mandate.tasks):
        # The general catalog would let a preference answer DP-7.
        if values.get("catalog") == "general":
            what = "a task with a `change` needs the team-flow catalog"
            problems.add(root.at("catalog").problem(what, "write `catalog: team-flow`"))
        mandate = replace(mandate, catalog="team-flow")
    _check_dependencies(mandate.tasks, nodes, problems)
    check_references(mandate.tasks, nodes, problems)
    _check_grants(mandate, root, problems)
    _check_points(mandate, root, problems)
    problems.settle()
    return _with_point_names(mandate), root


def mandate_text(mandate: Mandate) -> str:
    """Tidy YAML that loads back equal."""

    def lengths(record: object, *names: str) -> dict[str, Any]:
        values = without_defaults(record)
        return values | {name: spelled(values[name]) for name in names if name in values}

    values = {"version": mandate.version} | without_defaults(mandate)
    if "budget" in values:
        values["budget"] = lengths(mandate.budget, "time")
    if "limits" in values:
        values["limits"] = lengths(mandate.limits, "silence", "judge", "command", "backoff")
    values["tasks"] = values.pop("tasks")
    return yaml_text(values)


def _tasks(nodes: list[Node], folder: Path, problems: Problems) -> tuple[TaskSpec, ...]:
    """A task with mistakes still takes its place, so that the checks across tasks can run."""
    written = [read_keys(node, TASK_KEYS, problems, ["project", "goal"]) for node in nodes]
    taken: dict[str, Node] = {}
    for node, values in zip(nodes, written, strict=True):
        if "id" in values and (first := taken.setdefault(values["id"], node)) is not node:
            what = f"duplicate task id `{values['id']}`: the task on line {first.line} has it too"
            problems.add(node.at("id").problem(what, "give each task an id of its own"))
    tasks = []
    for node, values in zip(nodes, written, strict=True):
        task = replace(TaskSpec(id="", project="", goal=""), **values)
        name = task.id or made_id(task.change or mask(task.goal), taken)
        taken.setdefault(name, node)
        project = os.path.abspath(folder / os.path.expanduser(task.project))
        agent = _located(task.agent, folder, project)
        tasks.append(replace(task, id=name, project=project, agent=agent))
        if task.on and not task.agent_kind.hosted:
            problems.add(
                node.at("on").problem("`on` names an Orca server", "add `agent: orca`, or remove it")
            )
    return tuple(tasks)


def _located(given: Agent, folder: Path, project: str | None = None) -> Agent:
    """Expand `~/`, and give a script that lies beside the mandate its full path.

    A script that the project has is left to be found in the task's tree, and so is every other argument.
    """
    if isinstance(given, str):
        return given
    words = [os.path.expanduser(word) if word.startswith("~/") else word for word in argv_of(given)]
    for index, word in enumerate(words):
        if "/" in word if index == 0 else word.endswith(SCRIPT_SUFFIXES):
            if os.path.isfile(folder / word) and not (project and os.path.exists(Path(project, word))):
                words[index] = os.path.abspath(folder / word)
            if index:
                break
    return Command(command=tuple(words)) if isinstance(given, Command) else AcpCommand(acp=tuple(words))


def _check_dependencies(tasks: tuple[TaskSpec, ...], nodes: list[Node], problems: Problems) -> None:
    graph = {task.id: task.depends_on for task in tasks}
    for task, node in zip(tasks, nodes, strict=True):
        for index, name in enumerate(task.depends_on):
            if name not in graph:
                what = f"`depends_on` names `{name}`, which is no task"
                problems.add(node.at("depends_on", index).problem(what, suggestion(name, graph)))
    if cycle := find_cycle(graph):
        node = nodes[[task.id for task in tasks].index(cycle[0])].at("depends_on")
        what = f"tasks wait for each other in a cycle: {' -> '.join(cycle)}"
        problems.add(node.problem(what, "remove one of these from `depends_on`"))


def _check_grants(mandate: Mandate, root: Node, problems: Problems) -> None:
    ids = dict.fromkeys(task.id for task in mandate.tasks)
    for grant, node in zip(mandate.grants, root.at("grants").items, strict=False):
        if (grant.point is None) == (grant.about is None):
            fix = "give `point` for every question of a kind, or `about` for one question"
            problems.add(node.problem("a grant needs either `point` or `about`", fix))
        for index, name in enumerate(grant.tasks):
            if ids and name not in ids:
                what = f"the grant names `{name}`, which is no task"
                problems.add(node.at("tasks", index).problem(what, suggestion(name, ids)))


def _check_points(mandate: Mandate, root: Node, problems: Problems) -> None:
    catalog = CATALOGS[mandate.catalog]
    grants = zip(mandate.grants, root.at("grants").items, strict=False)
    named = [node.at("point") for grant, node in grants if grant.point]
    for node in named + (written.items if (written := root.get("infer")) and mandate.infer else []):
        if isinstance(node.value, str) and not catalog.find(node.value):
            what = f"{shown(node)} is no point of the {catalog.name} catalog"
            problems.add(node.problem(what, suggestion(node.value, catalog.points)))


def _with_point_names(mandate: Mandate) -> Mandate:
    """Points as the catalog spells them."""
    catalog = CATALOGS[mandate.catalog]

    def name(given: str) -> str:
        return point.name if (point := catalog.find(given)) else given

    grants = tuple(replace(grant, point=grant.point and name(grant.point)) for grant in mandate.grants)
    return replace(mandate, grants=grants, infer=tuple(map(name, mandate.infer)))
