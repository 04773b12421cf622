"""`gate.py HELD TREE`: the hook that keeps a held worker still, and a worker's shell in its tree.

It runs as a lone script. The file HELD exists while the task is on hold. Exit 2 refuses the call.
"""

import json
import os
import re
import shlex
import sys

# One command whose words the shell does not expand.
_MAIL = re.compile(
    r"""\s*(?:[\w./-]*/)?orca(?:-ide|-dev)?\ +orchestration\ +(?:ask|check|send)
    (?:[\w\ \t.,:=/@+-] | \\\n | '[^']*' | "(?:[^"`$\\]|\\.)*")*+\s*""",
    re.VERBOSE | re.DOTALL,
)


def refusal(command: str | None, cwd: str, held: str, tree: str) -> str | None:
    """`command` is None for a tool that is no shell."""
    if command is not None and _MAIL.fullmatch(command):
        return None
    if os.path.exists(held):
        return "This task is on HOLD. End your turn now, without worker_done. You will be woken."
    if command is None or f"{os.path.realpath(cwd)}/".startswith(f"{tree}/"):
        return None
    # Any build or test that ran where the agent starts would write into the user's checkout.
    enters = re.fullmatch(rf"""\s*cd +(['"]?){re.escape(tree)}/?\1\s*(&&.*)?""", command, re.DOTALL)
    return None if enters else f"Work only in your own tree. First run: cd {shlex.quote(tree)}"


if __name__ == "__main__":
    call = json.load(sys.stdin.buffer)
    shell = call["tool_input"]["command"] if call["tool_name"] in ("Bash", "Monitor") else None
    if why := refusal(shell, call["cwd"], *sys.argv[1:]):
        print(why, file=sys.stderr)
        sys.exit(2)
