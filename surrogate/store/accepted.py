"""A project's own files, which count only once the user has accepted their exact content."""

import json
import os
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from surrogate.core.errors import BadInput, Problem
from surrogate.store.document import Problems, as_text
from surrogate.store.home import Home, write_whole
from surrogate.store.mandate_keys import DEFAULT_KEYS
from surrogate.store.values import read_keys
from surrogate.store.yaml_reader import parse_yaml

DEFAULTS_FILE = ".surrogate/project.yaml"
PREFERENCES_FOLDER = ".surrogate/preferences/"


class Accepted:
    """What the user has accepted from the project whose root is given. Files are named from that root."""

    def __init__(self, home: Home, project: Path) -> None:
        self._project = project.resolve()
        self._path = home.root / "accepted" / f"{sha256(os.fsencode(self._project)).hexdigest()[:24]}.json"
        self._digests: list[str] = []
        # The `project.yaml` accepted last. It counts while the base has no such file.
        self.defaults: str | None = None
        # The variables that the user let its tasks have, after bedtime showed that the checks need them.
        self.variables: list[str] = []
        try:
            record = json.loads(self._path.read_bytes())
            self._digests, self.defaults = list(record["digests"]), record["defaults"]
            self.variables = list(record.get("variables", ()))
        except FileNotFoundError:
            pass
        except (ValueError, LookupError, TypeError):
            fix = "remove it, and run `surrogate prefs accept` again"
            raise BadInput(Problem("this record is damaged", fix, str(self._path))) from None

    def covers(self, name: str, text: str) -> bool:
        return _digest(name, text) in self._digests

    def add(self, files: Mapping[str, str]) -> None:
        self._digests += [_digest(name, text) for name, text in files.items() if not self.covers(name, text)]
        self.defaults = files.get(DEFAULTS_FILE, self.defaults)
        self._save()

    def add_variables(self, names: Iterable[str]) -> None:
        self.variables = list(dict.fromkeys([*self.variables, *names]))
        self._save()

    def forget_defaults(self) -> None:
        self.defaults = None
        self._save()

    def _save(self) -> None:
        record = {"project": str(self._project), "digests": self._digests, "defaults": self.defaults}
        record |= {"variables": self.variables} if self.variables else {}
        self._path.parents[1].mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(self._path, json.dumps(record, indent=2) + "\n")


def parse_defaults(text: str, file: str) -> dict[str, Any]:
    """The task keys that a `project.yaml` sets."""
    problems = Problems()
    values = read_keys(parse_yaml(as_text(text.encode(), file), file, problems), DEFAULT_KEYS, problems)
    problems.settle()
    return values


def _digest(name: str, text: str) -> str:
    # Git may change line ends between the checkout and the commit.
    plain = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\u00a0", " ")
    return sha256(f"{name}\0{plain}".encode(errors="backslashreplace")).hexdigest()
