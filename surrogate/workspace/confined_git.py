"""Git on a task's tree. The tree's config and hooks can name any program, so it runs in the sandbox."""

import shlex
from dataclasses import replace
from typing import IO

from surrogate.workspace.launcher import CompletedRun, Launcher
from surrogate.workspace.project import GIT_OUTPUT_LIMIT, GIT_SECONDS, PLAIN_GIT, checked, git_name
from surrogate.workspace.run_config import RunConfig

# Both are in the tree's git folder: the commit that it began at, and the paths that `copy` brought.
START = "refs/surrogate/start"
COPIED = "surrogate-copied"

# Several git calls share one script, because entering the sandbox costs more than most of them do.
_PRELUDE = f"""\
set -e
git() {{ command {shlex.join(PLAIN_GIT)} --literal-pathspecs "$@"; }}
if [ -f .git ]; then dir=$(git rev-parse --absolute-git-dir); else dir=$PWD/.git; fi
# Exit 1 means that a file had to be skipped, which must not cost the others.
add_all() {{
    sparse=; [ ! -f "$dir/info/sparse-checkout" ] || sparse=--sparse
    git add -A $sparse --ignore-errors || [ $? = 1 ]
}}
kept_out=$dir/{COPIED}
untrack_copied() {{
    [ ! -s "$kept_out" ] ||
        git rm -rfq --cached --ignore-unmatch --pathspec-from-file="$kept_out" --pathspec-file-nul
}}
"""


class ConfinedGit:
    def __init__(self, launcher: Launcher, run_config: RunConfig) -> None:
        self._launcher, self.path = launcher, run_config.cwd
        # With its .git gone, git must not take a repository further up for the tree's.
        run_config = run_config.widened(env={"GIT_CEILING_DIRECTORIES": str(run_config.cwd.resolve().parent)})
        # An owner of its own, so that ending a worker does not cut a checkpoint short.
        self._run_config = replace(run_config, owner=f"{run_config.owner}:git")

    async def __call__(self, *args: str, check: bool = True) -> CompletedRun:
        done = await self._run([*PLAIN_GIT, *args])
        return checked(done, git_name(args), self._run_config.cwd) if check or done.timed_out else done

    async def script(
        self, what: str, script: str, *args: str, input: str | IO[bytes] = "", output: IO[bytes] | None = None
    ) -> str:
        """Run shell lines that stop at the first failure. Values go in as `args`, never into the text."""
        done = await self._run(["/bin/sh", "-c", _PRELUDE + script, "sh", *args], input, output)
        return checked(done, what, self._run_config.cwd).stdout.removesuffix("\n")

    async def with_hooks(self, *args: str, input: str) -> CompletedRun:
        return await self._launcher.run(
            ["git", *args], self._run_config, timeout=GIT_SECONDS, input=input, merge_stderr=True, tail=True
        )

    async def _run(
        self, argv: list[str], input: str | IO[bytes] = "", output: IO[bytes] | None = None
    ) -> CompletedRun:
        return await self._launcher.run(
            argv,
            self._run_config,
            timeout=GIT_SECONDS,
            input=input,
            output=output,
            limit=GIT_OUTPUT_LIMIT,
            sweep=False,
        )
