"""Removing a folder that a task has written in."""

import os
import shutil
from pathlib import Path


def remove_folder(path: Path) -> None:
    """Read-only folders, such as Go's module cache makes, go too. No link is followed."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for parent, folders, _ in os.walk(path):
            for folder in (Path(parent, name) for name in folders):
                if not folder.is_symlink():
                    folder.chmod(0o700)
        shutil.rmtree(path)
