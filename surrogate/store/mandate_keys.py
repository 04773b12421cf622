"""Every key of a mandate, with the reader of its value."""

import os
import re
import shlex
from typing import Any, get_args

from surrogate.core.agent_table import AGENTS, JUDGE_NAMES, SPELLINGS, WORKER_NAMES
from surrogate.core.errors import BadInput
from surrogate.core.hosts import parse_pattern
from surrogate.core.language.until import parse_until
from surrogate.core.mandate import (
    AcpCommand,
    Agent,
    Budget,
    Command,
    Grant,
    Limits,
    NetworkRule,
    Price,
    Service,
    Trigger,
)
from surrogate.core.naming import TASK_ID, made_id
from surrogate.core.placeholders import placeholders
from surrogate.store.document import Node, Problems
from surrogate.store.mandate_workflow import misplaced_output, output_names, when
from surrogate.store.values import (
    Reader,
    choice,
    duration,
    many,
    number,
    optional_text,
    prose,
    read_keys,
    record,
    shown,
    switch,
    text,
    verbatim,
    whole,
    word,
)

LONGEST_PATH = 1000
MOST_CRITERIA = 50

_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def _task_id(node: Node) -> str:
    if not TASK_ID.fullmatch(given := text(node)):
        fix = f"use up to 64 of a-z, 0-9 and -, such as `{made_id(given)}`"
        raise node.wrong(f"{shown(node)} is not a valid task id", fix)
    return given


def _until(node: Node) -> str:
    try:
        parse_until(text(node))
    except ValueError as error:
        raise node.wrong(*f"`until`: {error}".rsplit("; ", 1)) from None
    return text(node)


def _argv(node: Node) -> tuple[str, ...]:
    try:
        one_line = isinstance(node.value, str) and not os.path.exists(node.value)
        words = tuple(shlex.split(text(node))) if one_line else many(verbatim)(node)
    except ValueError:
        raise node.wrong(
            f"a quote in `{node.name}` is never closed", "close it, or write a list of words"
        ) from None
    if not words or not words[0]:
        raise node.wrong(f"`{node.name}` names no program", f"write `{node.name}: [program, argument]`")
    return words


def _program(*names: str, **spellings: str) -> Reader[Any]:
    def read(node: Node) -> Agent:
        if isinstance(node.value, dict) and "acp" in map(str.lower, node.value):
            return record(AcpCommand, {"acp": _argv}, ["acp"])(node)
        if isinstance(node.value, dict):
            return record(Command, {"command": _argv}, ["command"])(node)
        if isinstance(node.value, list) or word(node).startswith(("command", "acp")):
            kind = "acp" if str(node.value).lower().startswith("acp") else "command"
            fix = f"write `{node.name}: {{{kind}: [program, argument]}}`"
            raise node.wrong(f"`{node.name}` takes a name or a command", fix)
        return choice(*names, **spellings)(node)

    return read


def _variable(node: Node) -> str:
    if not _VARIABLE.fullmatch(text(node)):
        # The value is not repeated: it may be the secret itself.
        raise node.wrong(
            "`pass_env` takes names of variables", "write the name alone, as in ANTHROPIC_API_KEY"
        )
    return text(node)


def _env(node: Node) -> dict[str, str]:
    if not isinstance(node.value, dict) and not node.blank:
        raise node.wrong("`env` takes names with their values", "write `env: {NAME: value}`")
    problems, variables = Problems(), {}
    for name, inner in node.value.items() if isinstance(node.value, dict) else ():
        with problems.gathered():
            if not _VARIABLE.fullmatch(name):
                raise inner.wrong("this is no name of a variable", 'write `NAME: "value"`, with the quotes')
            variables[name] = verbatim(inner)
    problems.settle()
    return variables


def _pattern(node: Node) -> str:
    """A path inside the project. One that could never match would guard nothing, and say nothing."""
    if len(given := text(node)) > LONGEST_PATH:
        raise node.wrong(f"{shown(node)} is longer than {LONGEST_PATH} characters", "shorten it")
    if not node.quoted and re.search(r"[,，、;；]|^[“‘]|[*/] ", given):
        fix = "separate several as in [a, b], with plain commas and quotes; put a single odd name in quotes"
        raise node.wrong(f"{shown(node)} in `{node.name}` is not one plain path", fix)
    if (
        given.startswith("~/")
        or ".." in given.split("/")
        or (node.name.lower() == "copy" and given.startswith("/"))
    ):
        raise node.wrong(f"{shown(node)} lies outside the project", "write it from the project's root")
    if re.search(r"\\[\w*]|\\$|\{[^{},]*,[^{}]*\}", given):
        raise node.wrong(
            f"{shown(node)} would not match", "use / between folders, and one pattern for each {a,b}"
        )
    if node.name.lower() == "copy":
        return given
    from pathspec import GitIgnoreSpec  # slow to import, and many mandates have no pattern

    try:
        GitIgnoreSpec.from_lines([given])
    except (ValueError, re.error):
        raise node.wrong(f"{shown(node)} is not a valid pattern", "write it as in a .gitignore") from None
    # In a .gitignore, `./src` matches nothing, and `src` matches at any depth.
    return "**" if given in (".", "./") else given[1:] if given.startswith("./") else given


def _shell_command(node: Node) -> str:
    if placeholders(text(node)):
        raise BadInput(misplaced_output(node, node.name))
    if text(node).startswith("-"):
        fix = "write each command whole, as in [pytest -q], and in quotes if it has a comma or bracket"
        raise node.wrong(f"{shown(node)} in `{node.name}` is not a command", fix)
    return text(node)


def _criteria(node: Node) -> tuple[str, ...]:
    if len(criteria := tuple(dict.fromkeys(many(text)(node)))) > MOST_CRITERIA:
        raise node.wrong(f"`criteria` lists more than {MOST_CRITERIA} things", "split the task")
    return criteria


def _readable(node: Node) -> str:
    """Absolute, from `~`, or from the project's root."""
    if len(given := text(node)) > LONGEST_PATH:
        raise node.wrong(f"{shown(node)} is longer than {LONGEST_PATH} characters", "shorten it")
    if "*" in given or "\\" in given or (not node.quoted and set(given) & set(",，、;；")):
        raise node.wrong(
            f"{shown(node)} in `read` is not one plain path", "name each folder, as in [../shared, ~/data]"
        )
    return os.path.normpath(given)


def _service(node: Node) -> Service:
    if not isinstance(node.value, dict):
        raise node.wrong("a service has two commands", "write `{run: COMMAND, ready: COMMAND}`")
    return record(Service, {"run": _shell_command, "ready": _shell_command, "within": _patience}, ["run"])(
        node
    )


def _infer(node: Node) -> tuple[str, ...]:
    return () if str(node.value).lower() in ("none", "off", "no", "false") else many(text)(node)


def _notes(node: Node) -> str:
    return prose(node) or ""


def _host(node: Node) -> str:
    try:
        return str(parse_pattern(text(node)))
    except ValueError as error:
        raise node.wrong(f"{shown(node)} in `network` {error.args[0]}", error.args[1]) from None


def _network(node: Node) -> NetworkRule:
    said = node.value.strip().lower() if isinstance(node.value, str) else None
    if said == "open":
        return "open"
    if said in ("closed", "none") or node.value == []:
        return ()
    # Each of these could mean the network, or the limit on it.
    switches = ("open", "closed", "none", "on", "off", "yes", "no", "true", "false", "all")
    if node.blank or any(str(item.value).lower() in switches for item in node.items):
        fix = "write `open`, a list of hosts, or `[]` for the agent's own hosts alone"
        raise node.wrong("`network` does not say what a task may reach", fix)
    return tuple(dict.fromkeys(many(_host)(node)))


def _price(node: Node) -> Price:
    if isinstance(node.value, str):
        return Price(input=number(0)(node), output=number(0)(node))
    return record(Price, dict.fromkeys(("input", "cached", "output"), number(0)), ["input", "output"])(node)


def _prices(node: Node) -> dict[str, Price]:
    problems = Problems()
    prices = read_keys(
        node, {name: _price for name, kind in AGENTS.items() if kind.keys and not kind.names_price}, problems
    )
    problems.settle()
    return prices


def _patience(node: Node) -> float:
    if not (seconds := duration(node)):
        raise node.wrong(f"`{node.name}` cannot be zero", "write a length such as 90s or 15m")
    return seconds


BUDGET = record(
    Budget,
    {"usd": number(0), "tokens": whole(0), "quota": number(1, 100), "time": _patience, "overage": switch},
)
LIMITS = record(
    Limits,
    {
        **dict.fromkeys(("silence", "judge", "command"), _patience),
        "backoff": duration,
        **dict.fromkeys(("retries", "repairs"), whole(0, 1000)),
        "turns": whole(1, 1000),
    },
)
GRANT = record(Grant, {"point": text, "about": text, "answer": text, "tasks": many(text)}, ["answer"])

# What a project may set for all of its tasks.
DEFAULT_KEYS: dict[str, Reader[Any]] = {
    **dict.fromkeys(("scope", "copy"), many(_pattern)),
    **dict.fromkeys(("done_when", "setup", "teardown", "day_only"), many(_shell_command)),
    **dict.fromkeys(("exclusive", "databases"), many(text)),
    "agent": _program(*WORKER_NAMES, **SPELLINGS),
    "model": optional_text,
    "env": _env,
    "services": many(_service),
    "read": many(_readable),
    "lift": many(choice("delete")),
    "verify": choice("auto", "quick", "full"),
    "budget": BUDGET,
    "network": _network,
}
TASK_KEYS: dict[str, Reader[Any]] = {
    "id": _task_id,
    "project": text,
    "goal": text,
    "criteria": _criteria,
    **DEFAULT_KEYS,
    **dict.fromkeys(("base", "change", "on"), optional_text),
    "bugfix": switch,
    "depends_on": many(text),
    "trigger": choice(*get_args(Trigger)),
    "outputs": output_names,
    "when": when,
    "quoted": _notes,
    "requirements": prose,
    "execution_mode": choice("TDD", "SDD", "inline", "batch-inline"),
    "architecture_gate": choice("passed", "not-passed", 已过="passed", 未过="not-passed"),
}
MANDATE_KEYS: dict[str, Reader[Any]] = {
    "tasks": lambda node: node.items,
    "version": lambda node: int(choice("1")(node)),
    "notes": _notes,
    "until": _until,
    "budget": BUDGET,
    "parallel": whole(1, 1000),
    "catalog": choice("general", "team-flow"),
    "judge": _program("agent", "none", *JUDGE_NAMES, off="none", **SPELLINGS),
    "judge_model": optional_text,
    "sandbox": switch,
    "checkpoints": switch,
    "combine": switch,
    "on_hold": choice("stop", "explore"),
    "pass_env": many(_variable),
    "mcp": many(text),
    "red_lines": many(text),
    "protect": many(_pattern),
    "infer": _infer,
    "grants": many(GRANT),
    "limits": LIMITS,
    "network": _network,
    "prices": _prices,
}
