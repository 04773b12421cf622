"""A PostgreSQL of the task's own, in place of the one that a copied file names."""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from surrogate.core.mandate import Service, TaskSpec
from surrogate.core.settings_text import assignments
from surrogate.workspace.copied import copied_texts

_SCHEMES = ("postgres", "postgis", "jdbc:postgres")
# Debian and Homebrew keep the server's programs off PATH.
_INSTALLED = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")
_HOST, _PORT, _USER = "127.0.0.1", "$PORT_LAST", "postgres"


@dataclass(frozen=True)
class PrivateDatabase:
    """The task keys that start it and point the project at it."""

    services: tuple[Service, ...]
    env: dict[str, str]
    databases: tuple[str, ...]


def private_database(spec: TaskSpec) -> PrivateDatabase | None:
    """None if no copied file names a PostgreSQL that `env` leaves as it is, or if no server is installed."""
    env: dict[str, str] = {}
    names: set[str] = set()

    def private(name: str) -> str:
        # Not the same name, or the guard would let a worker write to the user's own as well.
        names.add(
            private := "".join(it if it.isascii() and it.isalnum() else "_" for it in name[:50]) + "_night"
        )
        return private

    for _, text in copied_texts(Path(spec.project), spec.copy):
        found = {name.strip().removeprefix("export "): value for name, value in assignments(text)}
        found = {name: value for name, value in found.items() if name.isidentifier() and name.isupper()}
        for name, value in found.items():
            scheme, is_address, rest = value.partition("://")
            if is_address and scheme.startswith(_SCHEMES):
                database = private(rest.rpartition("@")[2].partition("/")[2].partition("?")[0] or "app")
                login, options = ("", f"?user={_USER}") if scheme.startswith("jdbc") else (f"{_USER}@", "")
                env[name] = f"{scheme}://{login}{_HOST}:{_PORT}/{database}{options}"
            elif name.endswith("PORT") and (value == "5432" or name.startswith(("PG", "POSTGRES"))):
                stem = name.removesuffix("PORT")
                env |= {name: _PORT, f"{stem}HOST": _HOST}
                env |= {key: _USER for key in (f"{stem}USER", f"{stem}USERNAME") if key in found}
                keys = (stem + end for end in ("NAME", "DATABASE", "DB"))
                env |= {key: private(found[key]) for key in keys if key in found}
    if not names or env.keys() & spec.env.keys() or (folder := server_programs()) is None:
        return None
    return PrivateDatabase((_service(folder, sorted(names)),), env, tuple(sorted(names)))


def server_programs() -> Path | None:
    on_path = [Path(os.path.realpath(found)).parent] if (found := shutil.which("initdb")) else []
    installed = (it for pattern in _INSTALLED for it in sorted(Path("/").glob(pattern), reverse=True))
    return next((folder for folder in (*on_path, *installed) if (folder / "postgres").exists()), None)


def _service(folder: Path, databases: list[str]) -> Service:
    # PostgreSQL refuses to run as root, and in a namespace of its own root is nobody.
    start = "unshare -U " * (os.geteuid() == 0) + shlex.quote(str(folder))
    run = (
        f'rm -rf "$TMPDIR/pg" && {start}/initdb -D "$TMPDIR/pg" -U {_USER} -A trust -E UTF8 --no-sync'
        f' && exec {start}/postgres -D "$TMPDIR/pg" -h {_HOST} -p {_PORT} -k "$TMPDIR" -F'
    )
    create = f"{shlex.quote(str(folder))}/createdb -h {_HOST} -p {_PORT} -U {_USER}"
    return Service(run=run, ready=" && ".join(f"{create} {name}" for name in databases))
