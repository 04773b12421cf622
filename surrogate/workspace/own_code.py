"""Pointing a task's commands at its own tree, where they would find another copy of the project.

By day the project is often installed: `pip install -e .`, `npm link`, its `bin` on PATH. Left alone, a check
in the task's tree would import or run that copy, and pass whatever the task did.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from surrogate.workspace.run_config import RunConfig

_SOURCE_ROOTS = ("src", "lib", "*/src", "*/*/src")
# Installed by mistake with so many packages that finding one says nothing.
_NOT_THE_PROJECT = {"test", "tests", "docs", "examples", "scripts", "setup", "conftest", "benchmarks"}
_INSTALLED = ("node_modules", ".venv")
_USE_THE_ACTIVE = ("poetry", "pdm", "pipenv")
_LINKS = ".git/surrogate-bin"
# These hold thousands of programs, and no link to a project.
_SYSTEM_PROGRAMS = ("/usr/bin", "/usr/sbin", "/bin", "/sbin", "/mnt/")


def pointed_at_tree(run_config: RunConfig, checkout: Path) -> RunConfig:
    """The same, with the tree first on PATH and PYTHONPATH wherever another copy would be found."""
    tree, checkout, env = run_config.cwd, checkout.resolve(), run_config.environment()
    if tree == checkout:
        return run_config
    source = tree if tree.is_dir() else checkout
    # In a sandbox the checkout is hidden, so naming it can only fail. A search path would fail unnoticed.
    given = [name for name in (*run_config.env, *run_config.pass_env) if name in env and name != "PATH"]
    given = [name for name in given if name.endswith("PATH") or not run_config.sandbox]
    changed = {name: in_tree(env[name], checkout, tree) for name in given if str(checkout) in env[name]}
    path = env.get("PATH", "").split(os.pathsep)
    twins = [
        tree / Path(entry).relative_to(checkout) for entry in path if Path(entry).is_relative_to(checkout)
    ]
    if (tree / _LINKS).is_dir():
        twins.append(tree / _LINKS)
    roots = [tree / root for root in _installed_elsewhere(source, checkout, tree, env)]
    for name, first in (("PATH", twins), ("PYTHONPATH", roots)):
        if first:
            rest = filter(None, changed.get(name, env.get(name, "")).split(os.pathsep))
            changed[name] = os.pathsep.join(dict.fromkeys([*map(str, first), *rest]))
    return run_config.widened(env=changed)


def apart_from_active_environment(run_config: RunConfig, setup: Iterable[str]) -> RunConfig:
    """These tools would install the tree into the virtualenv that the user has active, and break it."""
    installs = any(
        f"{tool} {verb}" in step for step in setup for tool in _USE_THE_ACTIVE for verb in ("install", "sync")
    )
    return replace(run_config, withheld=("VIRTUAL_ENV", "CONDA_PREFIX")) if installs else run_config


def in_tree(text: str, checkout: Path, tree: Path) -> str:
    """`text` with each path into the checkout moved to the tree, if the tree has such a file."""

    def moved(found: re.Match[str]) -> str:
        inside = found[1] or ""
        is_ours = os.path.lexists(f"{tree}{inside}") and not _is_installed(Path(found[0]), checkout)
        return f"{tree}{inside}" if is_ours and not Path(found[0]).is_relative_to(tree) else found[0]

    return re.sub(rf"(?<![\w.-]){re.escape(str(checkout))}(/[^\s:;&|'\"()]*)?(?![\w.-])", moved, text)


def link_programs(checkout: Path, tree: Path) -> None:
    """Give a new tree its own twin of each link on PATH into the checkout, such as `npm link` makes."""
    checkout = checkout.resolve()
    for folder in os.get_exec_path():
        with suppress(OSError):
            for link in [] if folder.startswith(_SYSTEM_PROGRAMS) else list(os.scandir(folder)):
                real = Path(os.path.realpath(link)) if link.is_symlink() else None
                if real and real.is_relative_to(checkout) and not _is_installed(real, checkout):
                    (tree / _LINKS).mkdir(exist_ok=True)
                    with suppress(FileExistsError):
                        (tree / _LINKS / link.name).symlink_to(tree / real.relative_to(checkout))


def relocate(copy: Path, checkout: Path, tree: Path) -> None:
    """Make a folder that was copied into a new tree refer to the tree: a virtualenv's scripts, and links."""
    old, new = os.fsencode(f"{checkout}/"), os.fsencode(f"{tree}/")
    for parent, folders, files in os.walk(copy):
        scripts = Path(parent).name == "bin" and Path(parent).with_name("pyvenv.cfg").exists()
        for name in (*folders, *files):
            path = os.path.join(parent, name)
            if os.path.islink(path):
                if (target := Path(os.readlink(path))).is_relative_to(checkout):
                    os.unlink(path)
                    os.symlink(tree / target.relative_to(checkout), path)
            elif name in files and (scripts or name.endswith(".pth")) and os.access(path, os.W_OK):
                content = Path(path).read_bytes()
                if old in content and b"\0" not in content:
                    Path(path).write_bytes(content.replace(old, new))


def installed_folders(checkout: Path) -> list[Path]:
    """The virtualenvs and `node_modules` at the top of the checkout, or one folder down."""
    venvs = (found.parent for depth in ("*", "*/*") for found in checkout.glob(f"{depth}/pyvenv.cfg"))
    named = (found for depth in ("", "*/") for name in _INSTALLED for found in checkout.glob(depth + name))
    # A link could be committed, and lead anywhere.
    return sorted({found for found in (*venvs, *named) if found.is_dir() and found.resolve() == found})


def _is_installed(path: Path, checkout: Path) -> bool:
    inner = [folder for folder in (path, *path.parents) if checkout in folder.parents]
    return any(folder.name in (*_INSTALLED, ".git") or (folder / "pyvenv.cfg").exists() for folder in inner)


def _installed_elsewhere(source: Path, checkout: Path, tree: Path, env: Mapping[str, str]) -> list[Path]:
    """The project's source roots that hold a package which some Python outside the tree also offers."""
    roots = {root: _packages(root) for pattern in _SOURCE_ROOTS for root in sorted(source.glob(pattern))}
    roots[source] = _packages(source)
    if not any(roots.values()):
        return []
    offered = {name for site in _site_folders(checkout, tree, env) for name in _offered(site)}
    return [root.relative_to(source) for root, names in roots.items() if names & offered]


def _packages(root: Path) -> set[str]:
    found = {path.parent.name for path in root.glob("*/__init__.py")} | {p.stem for p in root.glob("*.py")}
    return found - _NOT_THE_PROJECT


def _site_folders(checkout: Path, tree: Path, env: Mapping[str, str]) -> set[Path]:
    bins = [Path(entry) for entry in env.get("PATH", "").split(os.pathsep) if os.path.isabs(entry)]
    prefixes = {folder.parent for folder in bins if folder.name == "bin"}
    prefixes |= {it for folder in bins if folder.name == "shims" for it in folder.parent.glob("versions/*")}
    prefixes |= {*installed_folders(checkout), Path.home() / ".local", Path(env.get("VIRTUAL_ENV", "/usr"))}
    outside = (prefix for prefix in prefixes if not prefix.is_relative_to(tree))
    return {site for prefix in outside for site in prefix.glob("lib/python*/*-packages")}


def _offered(site: Path) -> Iterator[str]:
    """What can be imported from there. An editable install is a `.pth` file, or setuptools' finder."""
    with suppress(OSError):
        for entry in site.iterdir():
            yield entry.name.removesuffix(".py")
            if entry.suffix == ".pth":
                for line in entry.read_text(errors="replace").splitlines():
                    yield from _packages(Path(line)) if line.startswith("/") else ()
            elif entry.name.startswith("__editable__") and entry.suffix == ".py":
                text = entry.read_text(errors="replace")
                mapping = next((line for line in text.splitlines() if line.startswith("MAPPING")), "")
                yield from mapping.split("'")[1::4]
