"""What a task's `copy` patterns name in the user's checkout.

Making the tree, the guard's policy, masking secrets and bedtime's warnings all read `copy` through here.
"""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath

from surrogate.workspace.project import GitError

# Settings are few and small. A copied folder of dependencies must not slow bedtime down.
MOST_FILES_OF_A_FOLDER = 200
LARGEST_SETTINGS_FILE = 256_000
_NO_SETTINGS_INSIDE = (".git", "node_modules", "site-packages")


def matches(root: Path, pattern: str) -> list[Path]:
    """The file or folder of that very name, or else what the glob finds. Raises for a bad pattern."""
    path = PurePosixPath(pattern)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise GitError(f"copy: {pattern!r} does not name files inside {root}. Give a path below the project")
    if os.path.lexists(root / path):
        return [root / path]
    try:
        return [found for found in root.glob(str(path)) if ".git" not in found.relative_to(root).parts]
    except ValueError as error:
        raise GitError(f"copy: {pattern!r} is no valid pattern: {error}") from error


def copied_paths(root: Path, patterns: Iterable[str]) -> list[Path]:
    """For those who only look. A bad pattern names nothing here, and is reported when the tree is made."""
    found: list[Path] = []
    for pattern in patterns:
        with suppress(GitError, OSError):
            found += matches(root, pattern)
    return found


def copied_texts(root: Path, patterns: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The name and text of each copied file that is small enough to be settings, in copied folders too."""
    for found in copied_paths(root, patterns):
        for path in islice(_shallowest_first(found), MOST_FILES_OF_A_FOLDER):
            with suppress(OSError):
                if path.is_file() and path.stat().st_size <= LARGEST_SETTINGS_FILE:
                    yield str(path.relative_to(root)), path.read_text("utf-8-sig", "replace")


def _shallowest_first(top: Path) -> Iterator[Path]:
    ahead = deque([top])
    while ahead:
        path = ahead.popleft()
        if not os.path.isdir(path):
            yield path
        elif path.name not in _NO_SETTINGS_INSIDE and (path == top or not path.is_symlink()):
            with suppress(OSError):
                ahead += sorted(path.iterdir())
