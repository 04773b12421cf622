"""The real Codex binary against the scripted model, which the user's own config.toml names."""

import os
import shlex
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from surrogate.agents.codex.scripted import ScriptedResponses
from surrogate.agents.codex.settings import toml
from tests.support.cli import needs
from tests.support.desk import Bench
from tests.support.repos import write_files

needs_codex = needs(shutil.which("codex"), "codex")


@pytest.fixture
def codex(project, home):
    return Bench(project, home, agent="codex")


def user_folder():
    return Path.home() / ".codex"


def configure(config):
    text = "".join(f"{key} = {toml(value)}\n" for key, value in config.items())
    write_files(user_folder(), {"config.toml": text})


@contextmanager
def responses(conversations=None, *, judge=None, provider=None, **config):
    with ScriptedResponses(conversations, judge=judge) as model:
        config = {**model.config, **config}
        config["model_providers"]["scripted"].update(provider or {})
        configure(config)
        yield model


def stand_in(monkeypatch, folder, script):
    """Put a shell script on PATH in Codex's place. It finds the real one in $real."""
    real = shlex.quote(os.path.realpath(shutil.which("codex") or "codex"))
    write_files(folder, {"codex": f"#!/bin/bash\nreal={real}\n{script}\n"})
    (folder / "codex").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
