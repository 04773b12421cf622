"""Remembering that an agent's self-test passed, for as long as nothing that it depends on has changed."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import surrogate
from surrogate.agents.registry import adapter_for
from surrogate.core.mandate import Mandate, TaskSpec
from surrogate.store.home import Home, write_whole


def fingerprint(mandate: Mandate, spec: TaskSpec) -> str | None:
    """Of the agent's program and settings, the sandbox, and our own code. None if it cannot be known."""
    inputs = adapter_for(spec.agent_name).self_test_inputs(spec)
    if inputs is None:
        return None
    programs = [Path(found) for name in ("bwrap", "sandbox-exec") if (found := shutil.which(name))]
    everything = [*inputs, *programs, Path(sys.executable)]
    stamps = [_stamp(item) if isinstance(item, Path) else item for item in everything]
    stamps += map(_stamp, _own_files())
    facts = (spec.agent, mandate.sandbox, mandate.pass_env, os.uname().release, os.getuid(), stamps)
    return sha256(repr(facts).encode()).hexdigest()


def _own_files() -> Iterator[str]:
    """As text, since making hundreds of `Path`s takes longer than looking at the files."""
    for parent, folders, files in os.walk(Path(surrogate.__file__).parent):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        yield from (os.path.join(parent, name) for name in sorted(files) if name.endswith(".py"))


def _stamp(path: Path | str) -> object:
    try:
        found = os.stat(path)
    except OSError:
        return None
    # npm gives every file one mtime, but cannot set the ctime.
    return str(path), found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _record(home: Home, agent: str) -> Path:
    # Not under the caches, which workers can write to.
    return home.root / "self-tests" / f"{agent}.json"


def recall(home: Home, agent: str, key: str) -> list[str] | None:
    """The notes of the self-test that passed with this fingerprint, if one did."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return [str(note) for note in json.loads(_record(home, agent).read_bytes())[key]]
    return None


def remember(home: Home, agent: str, key: str, notes: list[str]) -> None:
    with suppress(OSError):
        write_whole(_record(home, agent), json.dumps({key: notes}))


def forget(home: Home, agent: str) -> None:
    with suppress(OSError):
        _record(home, agent).unlink()
