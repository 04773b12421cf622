"""The programs that a worker needs out of hidden folders, and the logins that it must not get."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from surrogate.workspace.environment import LOCATIONS, LOGIN_IN_URL

# Version managers' shims and launchers reach into these, relative to HOME.
_MANAGED = """
    .pyenv .rbenv .nvm .asdf .volta .rustup .sdkman/candidates .local/lib .local/pipx/venvs .local/pipx/shared
    .local/share/pipx/venvs .local/share/pipx/shared .local/share/uv/python .local/share/uv/tools
    .local/share/mise .local/share/fnm .tool-versions .python-version .config/mise/config.toml
    .nodenv .goenv .proto/tools .proto/bin .ruby-version .node-version .nvmrc .local/share/pypoetry/venv
"""
# These name a package mirror, and are shown unless they also hold a login.
_MIRRORS = """
    .npmrc .yarnrc .pip/pip.conf .config/pip/pip.conf .config/uv/uv.toml .config/go/env .condarc
    .cargo/config.toml .m2/settings.xml
"""
_LOGIN = re.compile(r"auth|token|password|secret|key", re.IGNORECASE)
_CREDENTIALS = ("credentials", "credentials.toml", ".npmrc", "etc/npmrc", "pip.conf", ".condarc")
# Logins that live outside HOME, behind a link in it or where a variable says.
_LOGIN_LINKS = ".ssh .gnupg .aws .azure .kube .docker .config .netrc .git-credentials"
_LOGIN_VARIABLES = """
    XDG_CONFIG_HOME XDG_RUNTIME_DIR GNUPGHOME GH_CONFIG_DIR DOCKER_CONFIG KUBECONFIG CLOUDSDK_CONFIG NETRC
    AZURE_CONFIG_DIR AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS SSH_AUTH_SOCK
"""
# One of these shows that a folder is an installation as a whole: a venv, conda, Go, a JDK, Homebrew.
_INSTALLATION = ("pyvenv.cfg", "conda-meta", "pkg/tool", "lib/jvm.cfg", "Cellar")
_BESIDE_BIN = ("bin", "lib", "lib64", "libexec", "include")
_BESIDE_SHIMS = ("bin", "libexec", "versions", "version", "installs", "plugins", "pyenv.d")
_SYSTEM = ("/usr/", "/bin/", "/sbin/", "/etc/", "/nix/")


def toolchains(private: Sequence[Path]) -> tuple[Path, ...]:
    """What to keep readable. Never a folder that holds one of the `private` ones."""
    home = Path.home()
    found = [
        *_ourselves(),
        *(home / name for name in _MANAGED.split()),
        *(path for name in _MIRRORS.split() if not _holds_login(path := home / name)),
        *(Path(value) for name, value in os.environ.items() if name.upper() in LOCATIONS),
        *(path for entry in os.get_exec_path() for path in _on_path(Path(entry))),
    ]
    return tuple(
        path
        for path in dict.fromkeys(found)
        if path.is_absolute()
        and os.path.exists(path)
        and not any(folder.is_relative_to(path.resolve()) for folder in private)
    )


def credentials(folders: Sequence[Path]) -> tuple[Path, ...]:
    """Logins that hiding HOME would miss, such as those that package managers keep in `folders`."""
    named = (Path(os.environ.get(name, "")) for name in _LOGIN_VARIABLES.split())
    cargo = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    return (
        *(
            path
            for folder in (*folders, cargo)
            for name in _CREDENTIALS
            if _holds_login(path := folder / name)
        ),
        *(path for name in _LOGIN_LINKS.split() if os.path.islink(path := Path.home() / name)),
        *(path for path in named if path.is_absolute() and path.parts[1:2] != ("dev",)),
    )


def link_cargo_config(cargo_home: Path) -> None:
    """Cargo finds its mirrors beside its cache, which a task has elsewhere."""
    config = Path.home() / ".cargo/config.toml"
    if not config.exists() or _holds_login(config):
        return
    with suppress(OSError):
        cargo_home.mkdir(exist_ok=True)
        # Workers write here, and may have left a link in the folder's place.
        folder = os.open(cargo_home, os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            os.symlink(config, config.name, dir_fd=folder)
        finally:
            os.close(folder)


def program_files(program: Path) -> tuple[Path, ...]:
    """A program and the installation that it runs from."""
    real = Path(os.path.realpath(program))
    modules = [folder for folder in real.parents if folder.name == "node_modules"]
    return (program, *(modules[-1:] or _installation(real.parent)))


def _ourselves() -> Iterator[Path]:
    package = Path(__file__).parents[1]
    yield from (package, Path(sys.executable), Path(sys.prefix), Path(sys.base_prefix))
    yield from (Path(entry) for entry in sys.path if entry.endswith(("site-packages", "dist-packages")))
    # In a source checkout these lie beside the package.
    yield from (package.parent / name for name in ("templates", "preferences"))


def _on_path(entry: Path) -> Iterator[Path]:
    if not entry.is_absolute() or f"{entry}/".startswith(_SYSTEM) or not os.access(entry, os.R_OK):
        return
    yield entry
    yield from _installation(entry)
    # A version manager's shims call the programs beside them, wherever it was installed.
    if entry.name == "shims":
        yield from (entry.parent / name for name in _BESIDE_SHIMS)
    # Under WSL, PATH holds Windows folders with thousands of files, and no links worth following.
    if entry.name == "bin" and entry.is_dir():
        for program in os.scandir(entry):
            if program.is_symlink() and "/" in os.readlink(program):
                yield from program_files(Path(program))


def _installation(folder: Path) -> list[Path]:
    root = folder.parent
    if folder.name == ".bin" and root.name == "node_modules":
        return [root]
    if folder.name != "bin":
        return []
    whole = any(os.path.exists(root / sign) for sign in _INSTALLATION)
    return [*([root] if whole else []), *(root / name for name in _BESIDE_BIN)]


def _holds_login(path: Path) -> bool:
    try:
        text = path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return False
    return bool(_LOGIN.search(text) or LOGIN_IN_URL.search(text))
