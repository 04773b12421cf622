"""Judges one program: by its handler if it has one, and by the rule tables."""

import os

from surrogate.guard.patterns import matches
from surrogate.guard.programs.call import HANDLERS, Call
from surrogate.guard.verdict import UNKNOWN


def judge(call: Call) -> str:
    call.name = os.path.basename(call.path)
    if call.name == "git" and matches("push", call.args):
        raise call.crosses("push", "pushes")
    if call.name == "rm":
        for word in call.options().words:
            call.shell.delete(word)
    if call.name == "npm" and matches("publish", call.args):
        raise call.crosses("publish", "publishes")
    handler = HANDLERS.get(call.name)
    return (handler and handler(call)) or UNKNOWN
