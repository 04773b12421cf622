"""Where and how a process runs."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType

from surrogate.workspace import environment, gitfiles, scratch
from surrogate.workspace.access import Network, Sandbox
from surrogate.workspace.toolchains import credentials, link_cargo_config, toolchains

__all__ = ["RunConfig", "Sandbox", "task_run_config"]

_NOTHING: Mapping[str, str] = MappingProxyType({})


@dataclass(frozen=True)
class RunConfig:
    """`owner` groups processes, to be watched and ended together.

    `inherit_env` passes our whole environment on, and is for the user's own programs.
    """

    owner: str
    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    pass_env: tuple[str, ...] = ()
    sandbox: Sandbox | None = None
    inherit_env: bool = False
    # Variables that every child usually gets, and this one is not to.
    withheld: tuple[str, ...] = ()

    def environment(self) -> dict[str, str]:
        base = environment.inherited() if self.inherit_env else environment.allowed()
        base = {name: value for name, value in base.items() if name not in self.withheld}
        named = {
            name: value for name, value in environment.allowed(self.pass_env).items() if name in self.pass_env
        }
        folders = scratch.settings(self.sandbox, base.get("PATH", os.defpath)) if self.sandbox else {}
        return {**base, **environment.NO_TERMINAL, **named, **folders, "PWD": str(self.cwd), **self.env}

    def widened(
        self,
        *,
        writable: Iterable[Path] = (),
        readable: Iterable[Path] = (),
        env: Mapping[str, str] = _NOTHING,
    ) -> "RunConfig":
        """The same configuration with more in reach. A path that does not exist at launch is left out."""
        sandbox = self.sandbox and replace(
            self.sandbox,
            writable=(*self.sandbox.writable, *writable),
            readable=(*self.sandbox.readable, *readable),
        )
        return replace(self, sandbox=sandbox, env={**self.env, **env})


def task_run_config(
    *,
    owner: str,
    tree: Path,
    project: Path,
    task_dir: Path,
    home: Path,
    caches: Path,
    sandboxed: bool,
    env: Mapping[str, str] = _NOTHING,
    pass_env: Iterable[str] = (),
    network: Network | None = None,
) -> RunConfig:
    """How a task's worker, commands and git calls run. Creates the task's folders, but not its tree."""
    tree, project, task_dir, home, caches = (
        path.resolve() for path in (tree, project, task_dir, home, caches)
    )
    agent = task_dir / "agent"
    for folder in (home, agent, caches):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    temp = scratch.temp_folder(home, task_dir)
    link_cargo_config(caches / "cargo")
    git_env, git_files = gitfiles.task_settings(project, task_dir, in_place=tree == project)
    settings = {**environment.cache_settings(caches), **git_env, "TMPDIR": str(temp), **env}
    run_config = RunConfig(owner, tree, settings, tuple(pass_env))
    if not sandboxed:
        return run_config
    private = (Path.home().resolve(), home, *gitfiles.checkouts(project))
    tools = [path for path in toolchains((*private, Path("/tmp").resolve())) if not path.is_relative_to(tree)]
    sandbox = Sandbox(
        writable=(tree, agent, caches),
        readable=(*tools, *git_files, task_dir / "tmp"),
        hidden=(*private, *credentials(tools)),
        temp=temp,
        home=scratch.home_folder(task_dir, tree),
        network=network,
    )
    run_config = replace(run_config, sandbox=sandbox)
    return (
        _in_place(run_config)
        if tree == project
        else run_config.widened(readable=gitfiles.object_stores(project))
    )


def _in_place(run_config: RunConfig) -> RunConfig:
    """Let a task commit in the user's own checkout, but not plant what the user's git would run."""
    root = run_config.cwd
    # A team-flow project keeps its code in repositories directly under its root.
    for checkout in (root, *(dot_git.parent for dot_git in sorted(root.glob("*/.git")))):
        own, common = gitfiles.git_dir(checkout), gitfiles.common_dir(checkout)
        # An earlier turn could have written these pointers, so they open nothing outside on their own word.
        if not (common.is_relative_to(root) or (not own.is_relative_to(root) and gitfiles.knows(checkout))):
            continue
        borrowed = [store for store in gitfiles.object_stores(checkout) if not store.is_relative_to(common)]
        pointers = [path for path in (checkout / ".git", own / "commondir", own / "gitdir") if path.is_file()]
        run_config = run_config.widened(
            writable=[common], readable=[common / "config", common / "hooks", *pointers, *borrowed]
        )
    return run_config
