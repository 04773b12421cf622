"""Reading `outputs` and `when`, and checking every reference that a task makes to another."""

from collections.abc import Iterator, Sequence

from surrogate.core.errors import Problem
from surrogate.core.graph import reachable
from surrogate.core.mandate import TaskSpec
from surrogate.core.naming import suggestion
from surrogate.core.placeholders import Reference, placeholders
from surrogate.store.document import Node, Problems
from surrogate.store.values import many, shown, text

MOST_OUTPUTS, LONGEST_NAME = 50, 64


def output_names(node: Node) -> tuple[str, ...]:
    def name(item: Node) -> str:
        given = text(item)
        if len(given) > LONGEST_NAME or given[0] == "_" or not given.replace("-", "_").isidentifier():
            fix = "write names such as [kind, root_cause]: a letter, then letters, digits, _ or -"
            raise item.wrong(f"{shown(item)} is not a name for an output", fix)
        return given

    if len(names := tuple(dict.fromkeys(many(name)(node)))) > MOST_OUTPUTS:
        raise node.wrong(f"there are more than {MOST_OUTPUTS} outputs", "gather them into fewer")
    return names


def when(node: Node) -> str | None:
    if node.blank:
        return None
    given = text(node)
    if given.startswith("${{") and given.endswith("}}") and given.count("${{") == 1:
        given = given[3:-2].strip()  # as GitHub Actions writes it
    _references(given, node)
    return given


def _references(when: str, node: Node) -> tuple[Reference, ...]:
    from surrogate.core import expressions  # Jinja is slow to import, and most tasks have no `when`

    try:
        return expressions.references(when)
    except expressions.BadExpression as error:
        curly = any(mark in when for mark in "“”‘’")
        raise node.wrong(f"`when`: {error}", "use plain quotes" if curly else error.fix) from None


def check_references(tasks: Sequence[TaskSpec], nodes: Sequence[Node], problems: Problems) -> None:
    by_id, depends_on = {task.id: task for task in tasks}, {task.id: task.depends_on for task in tasks}
    for task, node in zip(tasks, nodes, strict=True):
        if task.outputs and task.agent_kind.hosted:
            what = f"a worker in {task.agent_kind.title} cannot set outputs"
            problems.add(node.at("outputs").problem(what, "give this task another agent"))
        named = [(node.at("when"), ref) for ref in (_references(task.when, node) if task.when else ())]
        for key, inner in node.value.items() if isinstance(node.value, dict) else ():
            found = [(at, ref) for at in _texts(inner) for ref in placeholders(str(at.value))]
            if key.lower() in ("goal", "env"):
                named += found
            elif found and key.lower() != "when":
                problems.add(misplaced_output(found[0][0], key))
        upstream = set(reachable(task.id, depends_on) if named else ())
        for at, reference in named:
            if mistake := _mistake(reference, task, upstream, by_id):
                problems.add(at.problem(*mistake))


def misplaced_output(node: Node, key: str) -> Problem:
    what = f"an output cannot stand in `{key}`, where a worker's words would become code or orders"
    return node.problem(what, 'use it in `goal`, or set it in `env` and write "$NAME" in a command')


def _texts(node: Node) -> Iterator[Node]:
    if isinstance(node.value, str):
        yield node
    else:
        for inner in node.value.values() if isinstance(node.value, dict) else node.value:
            yield from _texts(inner)


def _mistake(
    reference: Reference, task: TaskSpec, upstream: set[str], by_id: dict[str, TaskSpec]
) -> tuple[str, str] | None:
    source = by_id.get(reference.task)
    if source is None:
        return f"`{reference.task}` is no task", suggestion(reference.task, by_id)
    if source is task:
        return f"`{task.id}` refers to itself", "name a task that it depends on"
    if source.id not in upstream:
        return f"`{source.id}` is not upstream of `{task.id}`", f"add `{source.id}` to its `depends_on`"
    if reference.output and reference.output not in source.outputs:
        known = f"use one of {', '.join(source.outputs)}, or " if source.outputs else ""
        return f"`{source.id}` has no output `{reference.output}`", f"{known}add it to that task's `outputs`"
    return None
