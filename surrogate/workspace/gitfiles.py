"""Where a repository keeps things, and which of the user's git settings a task gets."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from surrogate.workspace.environment import allowed

# These let git find the user's own settings.
USER_CONFIG = ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")
_CARRIED = (
    r"^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol|excludesfile|attributesfile)"
    r"|filter\..*\.(clean|smudge|process|required)|lfs\.fetch(in|ex)clude)$"
)
_FORCED = {"credential.helper": "", "commit.gpgsign": "false", "tag.gpgsign": "false", "gc.auto": "0"}


def git_dir(checkout: Path) -> Path:
    dot_git = checkout / ".git"
    if dot_git.is_file():
        return (checkout / _text(dot_git).removeprefix("gitdir: ")).resolve()
    bare = not dot_git.exists() and (checkout / "objects").is_dir() and (checkout / "HEAD").is_file()
    return (checkout if bare else dot_git).resolve()


def common_dir(checkout: Path) -> Path:
    """The git folder that a linked worktree shares with the main one."""
    own = git_dir(checkout)
    return (own / _text(own / "commondir")).resolve()


def knows(checkout: Path) -> bool:
    """Whether the git folder that a linked worktree or submodule points to points back to it."""
    own = git_dir(checkout)
    if common_dir(checkout) not in (own, own.parent.name == "worktrees" and own.parent.parent):
        return False
    named = re.findall(r"(?m)^\s*worktree = (.+)$", _text(own / "config"))
    named += [os.path.dirname(pointer)] if (pointer := _text(own / "gitdir")) else []
    return any((own / path).resolve() == checkout.resolve() for path in named)


def checkouts(checkout: Path) -> list[Path]:
    """Every folder in which the user keeps this repository."""
    common = common_dir(checkout)
    linked = [(file.parent / _text(file)).resolve().parent for file in common.glob("worktrees/*/gitdir")]
    return [checkout, common.parent if common.name == ".git" else common, *linked]


def object_stores(checkout: Path) -> list[Path]:
    """The objects of a repository and of its submodules, with the stores that those borrow from."""
    stores = [folder / "objects" for folder in (common_dir(checkout), *_modules(git_dir(checkout)))]
    stores += [common_dir(folder) / "objects" for folder in _submodule_checkouts(checkout)]
    for store in stores:
        borrowed = (store / line for line in _text(store / "info/alternates").splitlines() if line)
        stores += [
            path for path in map(Path.resolve, borrowed) if path not in stores and path.name == "objects"
        ]
    return list(dict.fromkeys(stores))


def task_settings(project: Path, folder: Path, *, in_place: bool) -> tuple[dict[str, str], tuple[Path, ...]]:
    """Write a task's global git config into `folder`. Gives its variables, and the files that git reads."""
    settings = {"user.name": "Decision Surrogate", "user.email": "surrogate@localhost"}
    theirs = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git")
    files = {"core.excludesfile": f"{theirs}/ignore", "core.attributesfile": f"{theirs}/attributes"}
    settings |= files | user_settings(project, _CARRIED)
    settings |= {key: str(project / os.path.expanduser(settings[key])) for key in files}
    if not in_place:
        # In a clone a failing filter must not stop a checkpoint: `filters` guards the way out.
        settings = {key: value for key, value in settings.items() if not key.endswith(".required")}
        # It has no server, and finds large files beside the objects that it borrows.
        settings["lfs.skipdownloaderrors"] = "true"
    config = folder / "gitconfig"
    text = os.fsencode("".join(_entry(key, value) for key, value in settings.items()))
    if not config.exists() or config.read_bytes() != text:
        config.write_bytes(text)
    env = {"GIT_CONFIG_GLOBAL": str(config), "GIT_CONFIG_COUNT": str(len(_FORCED))}
    for number, (key, value) in enumerate(_FORCED.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    large_files = (
        store.with_name("lfs") / "objects" for store in ([] if in_place else object_stores(project))
    )
    return env, (config, *(Path(settings[key]) for key in files), *large_files)


def user_settings(project: Path, keys: str) -> dict[str, str]:
    done = _ask_git(project, "config", "--null", "--get-regexp", keys)
    rows = (row.partition("\n") for row in os.fsdecode(done.stdout).split("\0"))
    return {key: value for key, _, value in rows if value}


def git_refusal(checkout: Path) -> str | None:
    """What git says if it will not work there at all, as after a mistake in its settings."""
    done = _ask_git(checkout, "rev-parse", "--git-dir")
    return os.fsdecode(done.stderr).strip() if done.returncode else None


def _ask_git(checkout: Path, *args: str) -> subprocess.CompletedProcess[bytes]:
    # Not through the launcher: a RunConfig is made without an event loop, and this starts nothing else.
    argv = ["git", "-C", str(checkout), *args]
    try:
        return subprocess.run(argv, env=allowed(USER_CONFIG), capture_output=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(argv, 1, b"", os.fsencode(str(error)))


def _entry(key: str, value: str) -> str:
    section, _, name = key.rpartition(".")
    section, _, subsection = section.partition(".")
    heading = f"{section} {_quoted(subsection)}" if subsection else section
    return f"[{heading}]\n\t{name} = {_quoted(value)}\n"


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _modules(folder: Path) -> Iterator[Path]:
    for parent, children, files in os.walk(folder / "modules"):
        if "HEAD" in files:
            children.clear()
            yield Path(parent)
            yield from _modules(Path(parent))


def _submodule_checkouts(checkout: Path) -> Iterator[Path]:
    """A submodule that was added from a clone already in place keeps its git folder there."""
    for line in _text(checkout / ".gitmodules").splitlines():
        key, _, value = line.partition("=")
        folder = (checkout / value.strip().strip('"')).resolve()
        if key.strip() == "path" and checkout in folder.parents and (folder / ".git").is_dir():
            yield folder
            yield from _submodule_checkouts(folder)


def _text(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).strip() if path.is_file() else ""
