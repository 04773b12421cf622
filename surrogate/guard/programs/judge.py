"""Judges one program: by its handler if it has one, and then by the rule tables."""

import os
import re
from itertools import takewhile

from surrogate.guard.patterns import matches

# Importing a module registers its handlers.
from surrogate.guard.programs import (  # noqa: F401
    builtins,
    containers,
    databases,
    files,
    find,
    forges,
    git,
    interpreters,
    web,
    wrappers,
)
from surrogate.guard.programs.call import HANDLERS, Call
from surrogate.guard.programs.scripts import check_script_file
from surrogate.guard.rules import delete, land, outside, publish, push, send, tamper
from surrogate.guard.rules.programs import ALIASES, DRY_RUN, EVERYDAY_WORDS, READERS, TAKE_NAMES
from surrogate.guard.verdict import UNKNOWN, Unclear

_TABLES = (
    (push.COMMANDS, "push", "pushes"),
    (land.COMMANDS, "land", "merges into the user's branch"),
    (delete.COMMANDS, "delete", "destroys what the task did not make"),
    (tamper.COMMANDS, "tamper", "changes what guards the night"),
    (send.COMMANDS, "send", "sends something out"),
    (publish.COMMANDS, "publish", "publishes, or changes a live system"),
    (outside.COMMANDS, "outside", "changes the machine beyond the task's tree"),
)
_SERVICES = (
    (publish.READS_ONLY, "publish", "may change a live system"),
    (send.READS_ONLY, "send", "may send something out"),
)


def judge(call: Call) -> str:
    call.name = _name(call.path)
    if UNKNOWN in call.name:
        raise Unclear("outside", "The guard cannot tell which program the command starts")
    if "/" in call.path and (call.shell.written(call.path) or call.name.endswith((".sh", ".py", ".js"))):
        interpreters.run_file(call, call.path, call.args)
    if call.args in (["--help"], ["--version"]):
        return UNKNOWN
    output = HANDLERS[call.name](call) if call.name in HANDLERS else None
    if output is not None:
        return output
    if call.name not in READERS and not call.rehearses(*DRY_RUN):
        databases.check_framework(call)
        _check_tables(call)
        files.check_outputs(call)
    return "" if matches("init|env|shellenv|hook|completion|activate", call.args) else UNKNOWN


def _name(path: str) -> str:
    name = ALIASES.get(path) or os.path.basename(path).lower().removesuffix(".exe")
    name = re.sub(r"^(python|pypy|pip|php|ruby|perl)[\d.]+$", r"\1", name)
    return ALIASES.get(name, name)


def _check_tables(call: Call) -> None:
    if publish.REHEARSALS.matches(call.name, call.args):
        return
    for table, line, how in _TABLES:
        if table.matches(call.name, call.args):
            raise call.crosses(line, how)
    for table, line, how in _SERVICES:
        if call.name in table and not table.matches(call.name, call.args):
            raise call.crosses(line, how)
    if call.name in publish.READS_ONLY or call.name in send.READS_ONLY:
        return
    if "/" in call.path:
        check_script_file(call, call.path, call.args)
    # A tool that no rule covers still says what it does.
    known = _is_known(call.name)
    if not known or call.name == "xcrun":
        _look_through(call)
    words = list(takewhile(re.compile(r"[a-z][a-z-]*").fullmatch, call.args[:2]))
    says_so = matches(publish.VERBS if known else publish.VERBS_OF_STRANGERS, words)
    if call.name.endswith(("-deploy", "-publish")):
        raise call.crosses("publish", "publishes, by its name")
    if says_so and not TAKE_NAMES & {call.name, words[0]} and not call.shell.is_folder(words[-1]):
        raise call.crosses("publish", "publishes, by its name")


def _is_known(name: str) -> bool:
    return name in HANDLERS or any(name in table for table, _, _ in (*_TABLES, *_SERVICES))


def _look_through(call: Call) -> None:
    """An unknown program may be a wrapper, as in `rtk git push` or `vault-run --env dev -- git push`."""
    words = [place for place, arg in enumerate(call.args) if not arg.startswith("-")][:3]
    after_dashes = [call.args.index("--") + 1] if "--" in call.args else []
    for place in [*words, *after_dashes]:
        argv, before = call.args[place:], {call.name, *call.args[:place][:1]}
        if argv[1:] and _is_known(_name(argv[0])) and argv[0] not in EVERYDAY_WORDS:
            if not TAKE_NAMES & before:
                # It may be no wrapper at all, so only what is certain counts.
                with call.shell.trust():
                    call.run(argv)
            return
