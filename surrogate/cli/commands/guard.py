import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import click

from surrogate.cli.common import json_option, pass_home, say, say_json
from surrogate.guard import hook
from surrogate.guard.policy import Policy
from surrogate.guard.verdict import Verdict
from surrogate.guard.vet import vet
from surrogate.store.home import Home

LONGEST_LINE = 8_000_000


@click.command()
@click.argument("commands", nargs=-1)
@click.option("--worktree", metavar="DIR", help="The task's tree. Default: the current folder.")
@click.option("--base", metavar="BRANCH", help="The user's branch. Default: main, master or HEAD.")
@json_option
@click.option("--hook", "as_hook", is_flag=True, help="Be a PreToolUse hook of Claude Code or Codex.")
@click.option("--policy", metavar="FILE", help="With --hook: a task's saved policy, in place of a tree.")
@click.option("--record", metavar="FILE", help="With --hook: append each denial as a JSON line.")
@pass_home
def command(
    home: Home, /, commands: tuple[str, ...], as_json: bool, as_hook: bool, **given: str | None
) -> None:
    """Say whether shell commands cross a red line. Nothing is run.

    With no COMMANDS they are read from standard input, one a line: plain, or with --json as
    {"command": ...}, each answered by {"allow", "line", "reason"}.

    \b
    Example:
      surrogate guard "git push origin main" "rm -rf dist"
      surrogate guard --worktree ../task --base main --json < commands.jsonl
    """
    if as_hook:
        sys.exit(hook.main([f"--{name}={value}" for name, value in given.items() if value], home.root))
    if given["policy"] or given["record"]:
        raise click.UsageError("--policy and --record go with --hook.")
    if not commands and sys.stdin.isatty():
        raise click.UsageError("Give a command, as an argument or on standard input.")
    policy = Policy.discover(Path(given["worktree"] or "."), given["base"], home.root)
    cwd = Path(given["worktree"] or ".").resolve()
    for text in commands or _lines(sys.stdin.buffer):
        if text is None:
            text, verdict = "…", Verdict(False, "tamper", f"The line is over {LONGEST_LINE:,} bytes.", "")
        elif as_json and not commands:
            verdict = _vet_row(policy, text, cwd)
        else:
            verdict = vet(policy, "Bash", {"command": text}, cwd)
        if as_json:
            say_json({"allow": verdict.allow, "line": verdict.line, "reason": verdict.reason})
        else:
            say(
                f"allow  {text}"
                if verdict.allow
                else f"deny   {text}\n       {verdict.line}: {verdict.reason}"
            )


def _lines(stream: BinaryIO) -> Iterator[str | None]:
    """Those that are not blank. One that is too long is read past in pieces, and given as None."""
    while line := stream.readline(LONGEST_LINE + 1):
        if len(line) <= LONGEST_LINE:
            yield from filter(None, [line.decode("utf-8-sig", "replace").strip()])
            continue
        while line and not line.endswith(b"\n"):
            line = stream.readline(LONGEST_LINE)
        yield None


def _vet_row(policy: Policy, text: str, cwd: Path) -> Verdict:
    """A row that cannot be read is denied, so that answers stay in step with rows."""
    try:
        return vet(policy, "Bash", {"command": json.loads(text)["command"]}, cwd)
    except (ValueError, LookupError, TypeError, RecursionError):
        return Verdict(False, "tamper", 'The line is not a JSON object such as {"command": "ls"}.', text)
