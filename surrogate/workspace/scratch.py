"""A task's scratch HOME and its temporary folder, which are the same on Linux and macOS."""

import hashlib
import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

from surrogate.workspace.access import Sandbox
from surrogate.workspace.removal import remove_folder

# A socket's path holds 103 bytes on macOS. Programs leave room for a TMPDIR as long as that system's own.
LONGEST_TEMP = 48
SHIMS = Path(__file__).with_name("shims")
_MAC_CERTIFICATES = "/private/etc/ssl/cert.pem"


def temp_folder(home: Path, task_dir: Path) -> Path:
    """Make the task's TMPDIR, at a short path. `tmp` in the task's own folder leads to it."""
    name = _digest(task_dir)
    root = home / "tmp" if len(os.fsencode(home / "tmp" / name)) <= LONGEST_TEMP else _shared_root()
    temp, link = _private(root) / name, task_dir / "tmp"
    if not link.is_symlink():
        remove_folder(temp)
        if link.is_dir():
            # An earlier version kept it here.
            shutil.move(link, temp)
        remove_unused_temp(home)
    for path, target in ((root / f"{name}.task", task_dir), (link, temp)):
        with suppress(FileExistsError):
            path.symlink_to(target)
    temp.mkdir(mode=0o700, exist_ok=True)
    return temp


def remove_unused_temp(home: Path) -> None:
    """Remove each temporary folder whose task's folder is gone."""
    for root in filter(_is_private, (home / "tmp", _shared_root())):
        for link in root.glob("*.task"):
            if not os.path.exists(link):
                with suppress(OSError):
                    remove_folder(link.with_suffix(""))
                    link.unlink()


def home_folder(task_dir: Path, tree: Path) -> Path:
    """One for each tree, so that nothing a worker leaves in its HOME can sway the checks."""
    return task_dir / "homes" / _digest(tree)


def remove_home(sandbox: Sandbox | None) -> None:
    """The next launch gets a new one."""
    if sandbox and sandbox.home:
        remove_folder(sandbox.home)


def settings(sandbox: Sandbox, path: str) -> dict[str, str]:
    """The variables that lead programs to the two folders. `path` is PATH."""
    temp = str(sandbox.temp)
    # On macOS, Claude Code and zsh's here-documents would go to /tmp whatever TMPDIR says.
    env = dict.fromkeys(("TMPDIR", "TMP", "TEMP", "CLAUDE_CODE_TMPDIR"), temp) | {"TMPPREFIX": f"{temp}/zsh"}
    if sandbox.home:
        env["HOME"] = str(sandbox.home)
        # Java reads neither variable. Maven splits its options at spaces.
        if len(f"{sandbox.home}{temp}".split()) == 1:
            env["MAVEN_OPTS"] = f"-Duser.home={sandbox.home} -Djava.io.tmpdir={temp}"
    if sys.platform == "darwin":
        env |= {
            "PATH": f"{SHIMS}:{path}",
            # Xcode's shims, git among them, keep a cache that the user's own programs trust.
            "xcrun_db": f"{temp}/xcrun_db",
            "CLANG_MODULE_CACHE_PATH": f"{temp}/clang",
            # The service that holds the system's certificates holds the keychain too, so it is closed.
            "SSL_CERT_FILE": os.environ.get("SSL_CERT_FILE", _MAC_CERTIFICATES),
        }
    return env


def prepare_home(sandbox: Sandbox) -> None:
    """Link into the scratch HOME what the sandbox shows of the real one, such as `.pyenv` and `.npmrc`."""
    if sandbox.home is None:
        return
    sandbox.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    roots = {f"{Path.home()}/", f"{Path.home().resolve()}/"}
    # The surrogate's home and the user's checkouts hold no settings that a program would look for.
    apart = tuple(
        f"{path}/" for path in sandbox.hidden if not any(root.startswith(f"{path}/") for root in roots)
    )
    for path in sorted(map(str, sandbox.readable)):
        root = next((root for root in roots if path.startswith(root)), None)
        if root and not path.startswith(apart) and os.path.exists(path):
            with suppress(OSError):
                _link(sandbox.home, path.removeprefix(root).split("/"), path)


def _link(home: Path, names: list[str], target: str) -> None:
    """A worker writes in this HOME, so no link on the way is followed."""
    if ".." in names:
        return
    folder = os.open(home, os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        for name in names[:-1]:
            with suppress(FileExistsError):
                os.mkdir(name, dir_fd=folder)
            parent, folder = folder, os.open(name, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            os.close(parent)
        os.symlink(target, names[-1], dir_fd=folder)
    finally:
        os.close(folder)


def _shared_root() -> Path:
    """For a home whose own path is too long. Not /tmp, which a system may clean in the night."""
    folder = "/var/tmp" if os.access("/var/tmp", os.W_OK) else "/tmp"
    return Path(folder).resolve() / f"surrogate-{os.getuid()}"


def _private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, exist_ok=True)
    if not _is_private(folder):
        raise PermissionError(f"{folder} is to hold temporary files, but is not a folder of yours: remove it")
    return folder


def _is_private(folder: Path) -> bool:
    try:
        found = folder.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid()


def _digest(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:10]
