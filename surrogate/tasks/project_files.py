"""What a project brings to the night in its `.surrogate` folder, and in its settings for agents."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from surrogate.agents.registry import adapter_for
from surrogate.core.agent_table import AGENTS
from surrogate.core.errors import BadInput, Problem
from surrogate.core.preferences import Library
from surrogate.store.accepted import DEFAULTS_FILE, PREFERENCES_FOLDER, Accepted, parse_defaults
from surrogate.store.document import as_text, read_text
from surrogate.store.home import Home
from surrogate.store.library_reader import parse_library
from surrogate.verify.edits import listed
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.project import Project, fields


@dataclass(frozen=True)
class ProjectFiles:
    defaults: dict[str, Any] = field(default_factory=dict)
    library: Library = field(default_factory=Library)
    warnings: tuple[str, ...] = ()


async def committed_files(project: Project, commit: str) -> dict[str, str]:
    """The texts of the project's own files, by their names from its root."""
    listed = await project.git(
        "ls-tree", "-z", "--name-only", commit, "--", DEFAULTS_FILE, PREFERENCES_FOLDER
    )
    names = [name for name in fields(listed) if name.lower().endswith((".yaml", ".yml"))]
    return {name: text for name in names if (text := await project.read(commit, name)) is not None}


async def files_to_accept(project: Project, commit: str) -> dict[str, str]:
    """`committed_files`, and those of its settings for agents that would run code."""
    files = await committed_files(project, commit)
    for agent in (kind.name for kind in AGENTS.values() if kind.takes_settings):
        files |= (await adapter_for(agent).repository_settings(project, commit, None)).to_accept
    return files


async def left_out_for(agent: str, home: Home, project: Project, commit: str) -> list[str]:
    """For the read-back: which of the repository's settings for this agent do not count tonight."""
    found = await adapter_for(agent).repository_settings(project, commit, home)
    if not found.left_out:
        return []
    told = (
        f"{AGENTS[agent].title} goes without these settings of {project.path.name}: {listed(found.left_out)}"
    )
    accepted = Accepted(home, project.path)
    if all(accepted.covers(name, text) for name, text in found.to_accept.items()):
        return [told]
    command = shlex.join(["surrogate", "prefs", "accept", str(project.path)])
    return [f"{told}. Its hooks and variables count once you run `{command}`"]


def parse_files(root: Path, files: Mapping[str, str]) -> ProjectFiles:
    texts = {
        str(root / name): as_text(text.encode(errors="replace"), str(root / name))
        for name, text in files.items()
        if name == DEFAULTS_FILE or name.startswith(PREFERENCES_FOLDER)
    }
    defaults = parse_defaults(texts.pop(str(root / DEFAULTS_FILE), ""), str(root / DEFAULTS_FILE))
    library = parse_library(texts)
    entries = tuple(replace(entry, project=str(root)) for entry in library.entries)
    return ProjectFiles(defaults, replace(library, entries=entries))


async def accepted_files(home: Home, project: Project, commit: str, base: str | None) -> ProjectFiles:
    """Files that the user has not accepted are not even parsed."""
    accepted = Accepted(home, project.path)
    files = await committed_files(project, commit) if commit else {}
    counted = {name: text for name, text in files.items() if accepted.covers(name, text)}
    if DEFAULTS_FILE not in files and accepted.defaults is not None:
        counted[DEFAULTS_FILE] = accepted.defaults
    command = shlex.join(
        ["surrogate", "prefs", "accept", str(project.path), *(("--base", base) if base else ())]
    )
    warnings = tuple(
        f"{project.path / name} is ignored until you accept what it now says: run `{command}`"
        for name in files
        if name not in counted
    )
    return replace(parse_files(project.path, counted), warnings=warnings)


async def offered_files(folder: Path, base: str) -> tuple[Path, dict[str, str]]:
    """The project's root, and the valid files that a night from `base` would use once they are accepted."""
    async with Launcher() as launcher:
        root = await Project(launcher, folder.resolve()).root() or folder.resolve()
        project = Project(launcher, root)
        commit = await project.resolve(base)
        if commit is None and base != "HEAD":
            raise BadInput(Problem(f"{root} has no branch or commit `{base}`", "correct --base"))
        files = await files_to_accept(project, commit) if commit else {}
    if DEFAULTS_FILE not in files and (root / DEFAULTS_FILE).is_file():
        files[DEFAULTS_FILE] = read_text(root / DEFAULTS_FILE)
    parse_files(root, files)
    return root, files
