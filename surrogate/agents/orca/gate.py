"""The hook that a held worker meets: it may use Orca's mail and nothing else. Runs as a lone script."""

import json
import re
import sys

# One command whose words the shell does not expand.
_MAIL = re.compile(
    r"""\s*(?:[\w./-]*/)?orca(?:-ide|-dev)?\ +orchestration\ +(?:ask|check|send)
    (?:[\w\ \t.,:=/@+-] | \\\n | '[^']*' | "(?:[^"`$\\]|\\.)*")*+\s*""",
    re.VERBOSE | re.DOTALL,
)


def main() -> int:
    call = json.load(sys.stdin.buffer)
    if call["tool_name"] == "Bash" and _MAIL.fullmatch(call["tool_input"]["command"]):
        return 0
    print("This task is on HOLD. End your turn now, without worker_done. You will be woken.", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
