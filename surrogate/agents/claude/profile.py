"""The configuration folder that a worker's Claude Code is given in place of the user's own.

It is made anew for each turn, so nothing that a worker leaves in it lasts.
"""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from surrogate.agents.claude import user
from surrogate.agents.claude.repository import KINDS, Repository, project_refusals, refusals
from surrogate.agents.reach import reaching
from surrogate.agents.worker import Turn
from surrogate.workspace.removal import remove_folder
from surrogate.workspace.run_config import RunConfig

_SHARED = ("skills", "agents", "commands", "rules", "output-styles", "hooks", "scripts")
_PLUGIN_FOLDERS = ("cache", "marketplaces")
_PLUGIN_LISTS = ("installed_plugins.json", "known_marketplaces.json")
# Logins and variables come through `login`, and the sandbox is ours.
_LEFT_OUT = ("env", "apiKeyHelper", "sandbox", "plansDirectory")
# With `add_dirs`, this loads the CLAUDE.md there, and none of the settings.
_CLAUDE_MD_OF_THE_TREE = {"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1"}


def folder(turn: Turn) -> Path:
    # Beside the state and not in it, where a worker could swap it for another.
    return turn.state_dir.with_name(f"{turn.state_dir.name}.claude")


def transcripts(turn: Turn) -> Path:
    return turn.state_dir / "projects"


def build(turn: Turn, servers: Mapping[str, Any], repository: Repository | None) -> RunConfig:
    """Fill the folder, and give the RunConfig with which it works. A task in place has no `repository`."""
    own, theirs = folder(turn), user.folder()
    remove_folder(own)
    (own / "plugins").mkdir(mode=0o700, parents=True)
    # The guard lets a worker write its plan only in the temporary folder.
    plans = (turn.policy.temp or turn.state_dir) / "plans"
    for name, lasting in {
        "projects": transcripts(turn),
        "tasks": turn.state_dir / "tasks",
        "plans": plans,
    }.items():
        lasting.mkdir(parents=True, exist_ok=True)
        (own / name).symlink_to(lasting)
    names = [*_SHARED, *(f"plugins/{name}" for name in _PLUGIN_FOLDERS)]
    shared = [path for path in (*theirs.glob("*.md"), *(theirs / name for name in names)) if path.exists()]
    for path in shared:
        link = own / path.relative_to(theirs)
        if path.name in KINDS and path.is_dir():
            # One by one, to leave room for the repository's.
            link.mkdir()
            for entry in path.iterdir():
                (link / entry.name).symlink_to(entry)
        else:
            link.symlink_to(path)
    if repository:
        repository.write(own, turn.run_config.cwd)
    for name in _PLUGIN_LISTS:
        if listed := user.read_object(theirs / "plugins" / name):
            (own / "plugins" / name).write_text(json.dumps(listed))
    fixed = {own / "settings.json": _settings(turn, repository), own / "mcp.json": {"mcpServers": servers}}
    for path, content in fixed.items():
        path.touch(0o600)
        path.write_text(json.dumps(content))
    run_config = turn.run_config.widened(
        writable=[own],
        readable=[*fixed, *shared, *(own / kind for kind in KINDS), *_elsewhere(theirs)],
        env={"CLAUDE_CONFIG_DIR": str(own)} | ({} if repository else _CLAUDE_MD_OF_THE_TREE),
    )
    for server in map(user.as_object, servers.values()):
        if "command" in server:
            run_config = reaching(run_config, [*map(str, (server["command"], *server.get("args", ())))])
    return run_config


def _settings(turn: Turn, repository: Repository | None) -> dict[str, Any]:
    users = {key: value for key, value in user.settings().items() if key not in _LEFT_OUT}
    projects = repository.settings() if repository else {}
    refused = refusals(users) + project_refusals(projects, Path(turn.spec.project), turn.run_config.cwd)
    hooks: dict[str, list[Any]] = {}
    for event, listed in (
        it for each in (users, projects) for it in user.as_object(each.get("hooks")).items()
    ):
        hooks.setdefault(event, []).extend(listed if isinstance(listed, list) else ())
    return {
        **users,
        **projects,
        "hooks": hooks,
        "permissions": {"deny": refused},
        # Commands inside a skill's text would run with no tool call for the guard to see.
        "disableSkillShellExecution": True,
        # A hold may wait longer than Claude Code keeps a transcript.
        "cleanupPeriodDays": 3650,
    }


def _elsewhere(theirs: Path) -> Iterator[Path]:
    """Skills that are links into a dotfiles repository, and plugins from a local folder."""
    for name in _SHARED:
        for parent, folders, files in os.walk(theirs / name):
            yield from filter(Path.is_symlink, (Path(parent, entry) for entry in (*folders, *files)))
            # Links deeper than a skill's own files are a package manager's.
            if Path(parent) != theirs / name:
                folders.clear()
    for market in user.read_object(theirs / "plugins" / "known_marketplaces.json").values():
        if location := user.as_object(market).get("installLocation"):
            yield Path(location)
