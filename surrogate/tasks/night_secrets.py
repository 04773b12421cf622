"""The secrets that a night's workers could come by, which its log masks."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from surrogate.core.errors import BadInput, Problem
from surrogate.core.mandate import Mandate
from surrogate.core.secrets import mask, secrets_in
from surrogate.core.settings_text import named_values
from surrogate.store.home import Home, write_whole
from surrogate.workspace.copied import copied_texts

_GIVEN = "copied-secrets.json"


def refuse_secrets(mandate: Mandate, commands: Iterable[str]) -> None:
    """A command that is given during the night is kept in the log alone, so it must survive masking."""
    secrets = known_secrets(mandate)
    if any(mask(command, secrets) != command for command in commands):
        fix = "name the variable that holds it, such as $API_KEY"
        raise BadInput(Problem("that command holds a secret, which the log would mask", fix))


def known_secrets(mandate: Mandate) -> set[str]:
    """The secrets that a worker could come by: in our environment, its own, and the files copied for it."""
    variables, found = list(os.environ.items()), set[str]()
    for spec in mandate.tasks:
        variables += spec.env.items()
    for project, patterns in {(spec.project, spec.copy) for spec in mandate.tasks}:
        found |= _copied_secrets(Path(project), patterns)
    return found | secrets_in(variables)


def secrets_of_night(home: Home, night_id: str, mandate: Mandate) -> set[str]:
    """Also those that its trees were given, since the user may have moved or changed the originals."""
    found = known_secrets(mandate)
    for spec in (spec for spec in mandate.tasks if spec.copy):
        found |= _given_secrets(home.task_dir(night_id, spec.id))
    return found


def note_copied_secrets(task_dir: Path, project: Path, patterns: Iterable[str]) -> set[str]:
    """Kept apart from the tree, where a worker could add words of its choice to have them masked."""
    found, earlier = _copied_secrets(project, patterns), _given_secrets(task_dir)
    if found - earlier:
        write_whole(task_dir / _GIVEN, json.dumps(sorted(found | earlier)))
    return found


def _given_secrets(task_dir: Path) -> set[str]:
    with suppress(OSError, ValueError):
        return set(json.loads((task_dir / _GIVEN).read_bytes()))
    return set()


def _copied_secrets(project: Path, patterns: Iterable[str]) -> set[str]:
    return secrets_in(pair for file in copied_texts(project, patterns) for pair in named_values(*file))
