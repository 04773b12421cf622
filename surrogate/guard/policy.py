"""What the guard knows about one task."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

from surrogate.core.errors import BadInput, Problem


@dataclass(frozen=True)
class Policy:
    worktree: Path
    project: Path | None  # the user's checkout
    home: Path  # the surrogate's
    base: str
    branch: str  # the task's own
    tracked: frozenset[str]  # files of the base commit, relative to the tree
    temp: Path | None = None
    lift_delete: bool = False
    scope: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    databases: tuple[str, ...] = ()
    mcp: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    preexisting: frozenset[str] = frozenset()  # copied in, so not the worker's own
    in_place: bool = False  # the tree is the user's own checkout
    # The tree is a private clone, and the caller takes a checkpoint before a call that `discards` edits.
    may_discard: bool = False

    def to_json(self) -> str:
        values = {item.name: getattr(self, item.name) for item in fields(self)} | {"env": dict(self.env)}
        return json.dumps(
            values, default=lambda value: str(value) if isinstance(value, Path) else sorted(value)
        )

    @classmethod
    def from_json(cls, text: str) -> "Policy":
        values = json.loads(text)
        for kind, names in (
            (Path, ("worktree", "project", "home", "temp")),
            (frozenset, ("tracked", "preexisting")),
            (tuple, ("scope", "protect", "databases", "mcp")),
        ):
            values |= {name: kind(values[name]) for name in names if values.get(name) is not None}
        return cls(**values)

    @classmethod
    def discover(cls, worktree: Path, base: str | None, home: Path) -> "Policy":
        """Ask git about a tree that the user named. The coordinator builds its own, and never calls this."""
        asked = "--path-format=absolute --show-toplevel --git-common-dir --symbolic-full-name HEAD"
        found = _git(worktree, "rev-parse", *asked.split())
        if found is None:
            what = f"{worktree} is not in a git working tree that has a commit"
            raise BadInput(Problem(what, "name one with --worktree"))
        *folders, head = found.splitlines()
        (top, common), branch = map(Path, folders), head.removeprefix("refs/heads/")
        for name in [base] if base else ["main", "master", "HEAD"]:
            for revision in (name, f"origin/{name}"):
                listing = _git(top, "ls-tree", "-rz", "--name-only", "--end-of-options", revision)
                if listing is not None:
                    return cls(
                        worktree=top,
                        project=None if common.parent == top else common.parent,
                        home=home,
                        base=name,
                        branch=branch,
                        tracked=frozenset(listing.split("\0")[:-1]),
                        preexisting=frozenset(file for file in os.listdir(top) if file.startswith(".env")),
                        in_place=branch == name,
                    )
        raise BadInput(Problem(f"{top} has no branch or commit {base}", "name one with --base"))


def _git(folder: Path, *args: str) -> str | None:
    """Without `subprocess`, whose import would cost the hook more than git does."""
    # A tree's config can name programs for git to run, by way of a file monitor or a lazy fetch.
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=false", *args]
    env = {**os.environ, "GIT_ALLOW_PROTOCOL": "none"}
    reader, writer = os.pipe()
    with open(reader, "rb") as output:
        try:
            streams = [(os.POSIX_SPAWN_DUP2, writer, 1), (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
            git = os.posix_spawnp("git", command, env, file_actions=streams)
        finally:
            os.close(writer)
        text = os.fsdecode(output.read())
    return None if os.waitpid(git, 0)[1] else text
