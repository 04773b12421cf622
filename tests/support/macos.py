"""The conditions of the macOS sandbox, made on Linux."""

import os
import shutil
import sys
from itertools import pairwise

import pytest

from surrogate.workspace import bubblewrap
from tests.support.cli import needs

only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
needs_zsh = needs(shutil.which("zsh"), "zsh")


def as_on_macos(monkeypatch):
    """/tmp and the real HOME are read-only, no hidden folder can be listed, and the shell is zsh."""
    mounts = bubblewrap._mounts

    def stricter(rules):
        words = list(mounts(rules))
        hidden = [path for flag, path in pairwise(words) if flag == "--tmpfs"]
        sealed = words.index("--remount-ro") if "--remount-ro" in words else len(words)
        shown = (path for path in rules.paths if rules.at(path) != "hidden")
        above = {parent for path in shown for parent in _parents(path) if rules.at(parent) == "hidden"}
        yield from words[:sealed]
        for folder in {*hidden, *above}:
            yield from ("--chmod", "0111", folder)
        for folder in hidden:
            yield from ("--remount-ro", folder)

    monkeypatch.setattr(bubblewrap, "_mounts", stricter)
    monkeypatch.setenv("SHELL", shutil.which("zsh"))


def _parents(path):
    while (path := os.path.dirname(path)) != "/":
        yield path
