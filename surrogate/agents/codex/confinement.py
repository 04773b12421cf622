"""Which sandbox holds Codex's commands: ours, or else its own."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from surrogate.agents.codex.rpc import AppServerConnection, Json, RequestRefused
from surrogate.agents.worker import Turn
from surrogate.store.home import Home
from surrogate.workspace.gitfiles import common_dir, git_dir

# Sandboxes do not nest on macOS, nor under ours on Linux.
EXTERNAL = {"type": "externalSandbox", "networkAccess": "enabled"}

_MOUNT_POINTS = (".codex", ".agents", ".aws")


async def sandbox_policy(server: AppServerConnection, turn: Turn) -> Json | None:
    """None when ours is off and Codex's own cannot start, or would keep the worker from committing."""
    if turn.run_config.sandbox:
        return EXTERNAL
    tree = turn.run_config.cwd
    git = [str(git_dir(tree)), str(common_dir(tree))]
    roots = [*git, str(Home(turn.policy.home).caches)]
    policy = {"type": "workspaceWrite", "writableRoots": roots, "networkAccess": True}
    probe = ["/bin/sh", "-c", 'test -w . && test -w "$1" && test -w "$2"', "sh", *git]
    with suppress(RequestRefused):
        tried = await server.call("command/exec", command=probe, cwd=str(tree), sandboxPolicy=policy)
        if tried["exitCode"] == 0:
            return policy
    return None


@contextmanager
def no_strays(tree: Path) -> Iterator[None]:
    """Codex's sandbox makes empty folders to mount over, and leaves them when it is stopped."""
    absent = [tree / name for name in _MOUNT_POINTS if not (tree / name).exists()]
    try:
        yield
    finally:
        for path in absent:
            with suppress(OSError):
                path.rmdir()
