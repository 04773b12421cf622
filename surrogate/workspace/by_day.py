"""Giving a task what the user set up by day: trust, tools in caches, what hooks run from, and `read` folders.

All of it is read-only, and none of it is decided by anything in the task's tree.
"""

import hashlib
import json
import os
import sys
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from surrogate.workspace import gitfiles, hooks
from surrogate.workspace.own_code import pointed_at_tree
from surrogate.workspace.run_config import RunConfig
from surrogate.workspace.toolchains import credentials, program_files

# Programs that a tool downloads into the user's cache, as the folder there, the entries in it, and the same
# folder among the night's caches. Each entry is linked, so that the tool can still add others beside them.
_CACHED_TOOLS = (
    ("ms-playwright", "[a-z]*-*", "xdg/ms-playwright"),
    ("Cypress", "[0-9]*", "xdg/Cypress"),
    ("node/corepack", "v1/*/*", "corepack"),
    ("node-gyp", "[0-9]*", "xdg/node-gyp"),
    ("prisma", "*/*", "xdg/prisma"),
    ("pre-commit", "repo*", "pre-commit"),
)
# These look in HOME whatever XDG_CACHE_HOME says.
_CACHED_IN_HOME = (".cache/puppeteer", ".cache/selenium", ".cache/mongodb-binaries", ".m2/wrapper/dists")
_GIT_PROGRAMS = r"^(core\.hookspath|filter\..*\.(clean|smudge|process))$"


def as_by_day(run_config: RunConfig, checkout: Path, task_dir: Path, caches: Path) -> RunConfig:
    tree, checkout = run_config.cwd, checkout.resolve()
    readable = [*_cached_tools(caches), *(Path.home() / name for name in _CACHED_IN_HOME)]
    if tree == checkout or not checkout.is_dir():
        return run_config.widened(readable=readable)
    env = {**_mise_trust(checkout, tree), **_direnv_trust(checkout, tree, task_dir)}
    readable += [Path(env["DIRENV_CONFIG"])] if "DIRENV_CONFIG" in env else []
    readable += _run_by_git(checkout) if run_config.sandbox else []
    return pointed_at_tree(_showing(run_config, readable).widened(env={**env, **run_config.env}), checkout)


def folders_above(read: Sequence[str]) -> int:
    """How far the paths of `read` climb. The tree then needs as many folders of its own above it."""
    return max((Path(path).parts.count("..") for path in read), default=0)


def read_path(path: str, checkout: Path) -> Path:
    return Path(os.path.normpath(checkout / os.path.expanduser(path)))


def with_read(run_config: RunConfig, checkout: Path, read: Sequence[str]) -> RunConfig:
    """Show the `read` folders, and link those beside the project at the same place beside the tree."""
    tree, shown = run_config.cwd, list[Path]()
    for path in read:
        shown.append(target := read_path(path, checkout))
        link = Path(os.path.normpath(tree / path))
        beside = path.startswith("../") and link != target and not tree.is_relative_to(link)
        # Under a folder that is linked already, the way leads into the user's own files.
        if beside and link.parent.resolve() == link.parent:
            link.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                link.symlink_to(target)
            shown.append(link)
    return _showing(run_config, shown)


def _showing(run_config: RunConfig, folders: Sequence[Path]) -> RunConfig:
    if run_config.sandbox is None:
        return run_config
    hidden = dict.fromkeys((*run_config.sandbox.hidden, *credentials(folders)))
    return replace(run_config, sandbox=replace(run_config.sandbox, hidden=tuple(hidden))).widened(
        readable=folders
    )


def _run_by_git(checkout: Path) -> list[Path]:
    """The virtualenvs and `node_modules` that the user's hooks and filters name."""
    settings = gitfiles.user_settings(checkout, _GIT_PROGRAMS)
    folder, inside = hooks.locate(checkout, settings.pop("core.hookspath", ""))
    found = hooks.installed_for("\n".join([hooks.hook_texts(folder), *settings.values()]), checkout)
    # Tracked hooks are the repository's word, and may not name a folder outside it.
    own = "\n".join(["" if inside else hooks.hook_texts(folder), *settings.values()])
    for word in own.translate(dict.fromkeys(map(ord, "\"'="), " ")).split():
        if word.startswith("/") and os.path.exists(Path(word).parent.parent / "pyvenv.cfg"):
            found += [Path(word).parent.parent, *program_files(Path(word))]
    return found


def _cached_tools(caches: Path) -> Iterator[Path]:
    tops = [_user_folder("XDG_CACHE_HOME", ".cache")]
    tops += [Path.home() / "Library/Caches"] if sys.platform == "darwin" else []
    for top in tops:
        for name, entries, ours in _CACHED_TOOLS:
            for entry in (top / name).glob(entries):
                with suppress(OSError):
                    _link(caches, Path(ours, entry.relative_to(top / name)), entry)
                yield entry
    # pre-commit finds its environments through this index, which names them by their full paths.
    with suppress(OSError):
        _seed(caches, Path("pre-commit/db.db"), tops[0] / "pre-commit/db.db")


def _link(caches: Path, name: Path, target: Path) -> None:
    folder = _opened(caches, name.parent)
    try:
        os.symlink(target, name.name, dir_fd=folder)
    finally:
        os.close(folder)


def _seed(caches: Path, name: Path, source: Path) -> None:
    """Copy `source` there, unless the night's own is newer."""
    if os.path.lexists(caches / name) and (caches / name).lstat().st_mtime >= source.stat().st_mtime:
        return
    content, folder = source.read_bytes(), _opened(caches, name.parent)
    try:
        with suppress(FileNotFoundError):
            os.unlink(name.name, dir_fd=folder)
        with open(
            os.open(name.name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb"
        ) as file:
            file.write(content)
    finally:
        os.close(folder)


def _opened(caches: Path, inside: Path) -> int:
    """Workers write in the caches, so no link on the way is followed."""
    folder = os.open(caches, os.O_DIRECTORY)
    for name in inside.parts:
        try:
            with suppress(FileExistsError):
                os.mkdir(name, dir_fd=folder)
            inner = os.open(name, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
        finally:
            os.close(folder)
        folder = inner
    return folder


def _mise_trust(checkout: Path, tree: Path) -> dict[str, str]:
    """mise trusts by path, so the tree is given what the user gave the checkout."""
    state = Path(os.environ.get("MISE_STATE_DIR") or _user_folder("XDG_STATE_HOME", ".local/state") / "mise")
    roots = [link.resolve() for link in state.glob("trusted-configs/*") if link.is_symlink()]
    above = os.environ.get("MISE_TRUSTED_CONFIG_PATHS", "").split(os.pathsep)
    with suppress(OSError, ValueError, LookupError, TypeError):
        config = _user_folder("XDG_CONFIG_HOME", ".config") / "mise/config.toml"
        above += map(str, tomllib.loads(config.read_text("utf-8-sig"))["settings"]["trusted_config_paths"])
    if any(checkout.is_relative_to(Path(os.path.expanduser(path)).resolve()) for path in above if path):
        roots.append(checkout)
    trusted = [str(tree / root.relative_to(checkout)) for root in roots if root.is_relative_to(checkout)]
    return {"MISE_TRUSTED_CONFIG_PATHS": os.pathsep.join(trusted)} if trusted else {}


def _direnv_trust(checkout: Path, tree: Path, task_dir: Path) -> dict[str, str]:
    """direnv allows a file by a hash of its path and content."""
    envrc = checkout / ".envrc"
    if not envrc.is_file():
        return {}
    allowed = hashlib.sha256(os.fsencode(f"{envrc}\n") + envrc.read_bytes()).hexdigest()
    if not (_user_folder("XDG_DATA_HOME", ".local/share") / "direnv/allow" / allowed).exists():
        return {}
    folder = task_dir / f"direnv-{hashlib.sha256(os.fsencode(tree)).hexdigest()[:8]}"
    folder.mkdir(exist_ok=True)
    (folder / "direnv.toml").write_text(f"[whitelist]\nexact = [{json.dumps(str(tree / '.envrc'))}]\n")
    return {"DIRENV_CONFIG": str(folder)}


def _user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)
