"""The record from which a dead launcher's processes are found again.

A row is `token role pid start-time`. Run as a module, this is what the keeper does when a launcher dies.
"""

import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Literal

import psutil

from surrogate.workspace import processes

_ROW = re.compile(r"^([0-9a-f]{16}) (launcher|child) (\d+) ([\d.]+)$", re.MULTILINE)


def record(ledger: Path, token: str, role: Literal["launcher", "child"], pid: int) -> None:
    # A full disk must not stop git calls or clean-up; the mark in the environment still finds the process.
    with suppress(psutil.Error, OSError), ledger.open("a", encoding="ascii") as file:
        file.write(f"{token} {role} {pid} {psutil.Process(pid).create_time()}\n")


def reap(ledger: Path, token: str | None = None) -> int:
    """End what the launcher `token` left, or else what every dead launcher in the ledger left."""
    rows = _ROW.findall(ledger.read_text("ascii", "replace")) if ledger.exists() else []
    running = [(row[0], row[1], int(row[2])) for row in rows if _is_same(int(row[2]), float(row[3]))]
    alive = {launcher for launcher, role, _ in running if role == "launcher"}
    return sum(
        processes.end(f"{dead}/", [pid for owner, role, pid in running if (owner, role) == (dead, "child")])
        for dead in ({token} if token else {row[0] for row in rows} - alive)
    )


def _is_same(pid: int, started: float) -> bool:
    try:
        process = psutil.Process(pid)
        return process.create_time() == started and processes.is_alive(process)
    except psutil.Error:
        return False


if __name__ == "__main__":
    ledger, token, scratch = sys.argv[1:]
    reap(Path(ledger), token)
    shutil.rmtree(os.path.abspath(scratch), ignore_errors=True)
