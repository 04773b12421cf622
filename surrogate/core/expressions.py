"""A task's `when`: a Jinja expression, run in Jinja's sandbox over plain text values."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, nodes
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from surrogate.core.placeholders import Reference

LONGEST_EXPRESSION = 1000
EXAMPLE = 'write it as in `tasks.triage.outputs.kind == "bug"`'

# The sandbox does not bound time or memory, so nothing that can multiply a value is offered.
_FILTERS = ("lower", "upper", "trim", "length", "int", "float", "default")
_METHODS = ("lower", "upper", "strip", "startswith", "endswith", "split")
_JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined)
_JINJA.globals.clear()


class BadExpression(Exception):
    def __init__(self, what: str, fix: str = EXAMPLE) -> None:
        super().__init__(what)
        self.fix = fix


@lru_cache(maxsize=2048)
def references(when: str) -> tuple[Reference, ...]:
    """What the expression reads. Raises BadExpression if it is not one that we run."""
    if len(when) > LONGEST_EXPRESSION:
        raise BadExpression(f"it is longer than {LONGEST_EXPRESSION} characters", "shorten it")
    try:
        parser = Parser(_JINJA, when, state="variable")
        tree = parser.parse_expression()
        if not parser.stream.eos:
            raise BadExpression(f"it cannot be read from `{parser.stream.current}` on")
        return tuple(dict.fromkeys(_references_in(tree)))
    except TemplateSyntaxError as error:
        raise BadExpression(f"it cannot be read: {error.message}") from None
    except RecursionError:
        raise BadExpression("it is nested too deep", "simplify it") from None


def _references_in(node: nodes.Node) -> Iterator[Reference]:
    match _path(node):
        case ["tasks", task, "state", *_]:
            yield Reference(task, None)
        case ["tasks", task, "outputs", name, *_]:
            yield Reference(task, name)
        case [*path] if path:
            fix = 'write `tasks.ID.state` or `tasks.ID.outputs.NAME`, `tasks["a-b"]` for an id with a dash, '
            raise BadExpression(f"`{'.'.join(path)}` is not known", fix + "and text in quotes")
        case _:
            _check_operation(node)
            for child in node.iter_child_nodes():
                yield from _references_in(child)


def _path(node: nodes.Node) -> list[str]:
    """`tasks["a"].state` as its three names. Empty for anything but such a chain."""
    match node:
        case nodes.Name(name=name):
            return [name]
        case (
            nodes.Getattr(node=inner, attr=step) | nodes.Getitem(node=inner, arg=nodes.Const(value=str(step)))
        ):
            return [*path, step] if (path := _path(inner)) else []
    return []


def _check_operation(node: nodes.Node) -> None:
    match node:
        case nodes.Mul() | nodes.Pow() | nodes.Mod():
            raise BadExpression(f"`{node.operator}` is not offered", "compare the value as it is")
        case nodes.Filter(name=name) if name not in _FILTERS:
            raise BadExpression(f"the filter `{name}` is not offered", f"use {', '.join(_FILTERS)}")
        case nodes.Test(name=name) if name not in _JINJA.tests:
            raise BadExpression(f"`is {name}` is no test")
        case nodes.Call(node=called) if getattr(called, "attr", None) not in _METHODS:
            raise BadExpression("it calls something that is not offered", f"use {', '.join(_METHODS)}")
        case nodes.Compare(expr=left, ops=[nodes.Operand(op="eq" | "ne", expr=nodes.Const(value=value))]):
            if _path(left) and not isinstance(value, str):
                fix = f'write "{str(value).lower()}" in quotes, or put `| int` after the output'
                raise BadExpression(f"outputs are text, and never equal {value}", fix)


@lru_cache(maxsize=2048)
def _compiled(when: str) -> Callable[..., Any]:
    references(when)
    return _JINJA.compile_expression(when, undefined_to_none=False)


def holds(when: str, states: Mapping[str, str], outputs: Mapping[str, Mapping[str, str]]) -> bool:
    """Raises BadExpression unless the expression gives true or false."""
    # Not dicts, whose methods would hide a task or an output named `items`.
    tasks = {
        task: SimpleNamespace(state=state, outputs=SimpleNamespace(**outputs[task]))
        for task, state in states.items()
    }
    try:
        result = _compiled(when)(tasks=SimpleNamespace(**tasks))
    except Exception as error:
        raise BadExpression(
            str(error).replace("'types.SimpleNamespace object' has no attribute", "no value was set for")
        ) from None
    if not isinstance(result, bool):
        # The text "false" would count as true.
        raise BadExpression("it gives no true or false, so compare it with something")
    return result
