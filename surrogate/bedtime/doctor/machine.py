"""Probes of the machine: will it last the night?"""

import os
import platform
import re
import shutil
import sys
import warnings
from importlib.metadata import version
from pathlib import Path

import psutil

from surrogate.bedtime.doctor.finding import ProbeResult
from surrogate.core.errors import BadInput
from surrogate.store.home import Home
from surrogate.store.library import load_library
from surrogate.store.settings import load_settings
from surrogate.workspace.launcher import Launcher
from surrogate.workspace.run_config import RunConfig
from surrogate.workspace.sandbox_check import sandbox_problem

MAC = sys.platform == "darwin"
# The first that knows GIT_CONFIG_GLOBAL.
OLDEST_GIT = (2, 32)
GB = 1 << 30
ROOMY, FULL = 5 * GB, GB // 5
LID = Path("/proc/acpi/button/lid")


async def system(home: Home, launcher: Launcher) -> ProbeResult:
    """For a bug report."""
    name = f"macOS {platform.mac_ver()[0]}" if MAC else f"{platform.system()} {platform.release()}"
    ours = f"decision-surrogate {version('decision-surrogate')}"
    return ProbeResult("ok", f"{ours}, Python {platform.python_version()}, {name} on {platform.machine()}")


async def git(home: Home, launcher: Launcher) -> ProbeResult:
    done = await launcher.run(["git", "--version"], RunConfig("doctor", Path("/")), timeout=60, sweep=False)
    install = "run `brew install git`" if MAC else "run `sudo apt install git` or `sudo dnf install git`"
    if not done.ok or not (found := re.search(r"(\d+)\.(\d+)\S*", done.stdout)):
        return ProbeResult("fail", "git is not installed", install)
    if (int(found[1]), int(found[2])) < OLDEST_GIT:
        return ProbeResult("fail", f"git {found[0]} is older than {OLDEST_GIT[0]}.{OLDEST_GIT[1]}", install)
    return ProbeResult("ok", f"version {found[0]}")


async def sandbox(home: Home, launcher: Launcher) -> ProbeResult:
    problem = await sandbox_problem(launcher)
    return (
        ProbeResult.failed(problem) if problem else ProbeResult("ok", "it stops a write and a read outside")
    )


async def home_folder(home: Home, launcher: Launcher) -> ProbeResult:
    there = _nearest(home.root)
    if not there.is_dir() or not os.access(there, os.W_OK | os.X_OK):
        return ProbeResult(
            "fail", f"{there} is no folder that you can write", "run `export SURROGATE_HOME=DIR`"
        )
    if there != home.root:
        return ProbeResult("ok", f"{home.root} will be created")
    try:
        load_settings(home)
    except BadInput as error:
        return ProbeResult.failed(error.problems[0])
    if there.stat().st_mode & 0o077:
        return ProbeResult("warn", f"other users can look into {there}", f"run `chmod 700 {there}`")
    return ProbeResult("ok", str(there))


async def library(home: Home, launcher: Launcher) -> ProbeResult:
    try:
        count = len(load_library(home).entries)
    except BadInput as error:
        return ProbeResult.failed(error.problems[0])
    if not count:
        return ProbeResult(
            "warn", "it is empty, so nearly every question will be held", "run `surrogate init`"
        )
    return ProbeResult("ok", f"{count} {'entry' if count == 1 else 'entries'}")


async def disk(home: Home, launcher: Launcher) -> ProbeResult:
    free = shutil.disk_usage(_nearest(home.root)).free
    if free >= ROOMY:
        return ProbeResult("ok", f"{free / GB:.0f} GB free")
    detail = f"only {free / GB:.1f} GB of the disk is free, and each task gets a checkout of its own"
    fix = f"make room on the disk of {home.root}. `surrogate clean` removes the trees of work that was taken"
    return ProbeResult("warn" if free >= FULL else "fail", detail, fix)


async def sleep(home: Home, launcher: Launcher) -> ProbeResult:
    if "microsoft" in platform.release().lower():
        fix = "in Windows, set Settings > System > Power to never sleep, and leave a WSL terminal open"
        return ProbeResult("warn", "under WSL, Windows cannot be kept awake from here", fix)
    from wakepy import keep

    with warnings.catch_warnings(action="ignore"), keep.running(on_fail="pass") as mode:
        if mode.active:
            return ProbeResult("ok", "the machine can be kept awake")
    awake = "caffeinate -i -t 43200" if MAC else "systemd-inhibit --what=sleep sleep 12h"
    fix = f"if it sleeps when idle, leave `{awake}` running"
    return ProbeResult("warn", "this machine cannot be kept awake from here", fix)


async def lid(home: Home, launcher: Launcher) -> ProbeResult | None:
    if not (_battery() if MAC else LID.is_dir()):
        return None
    hold = "sudo pmset disablesleep 1" if MAC else "systemd-inhibit --what=handle-lid-switch sleep 12h"
    return ProbeResult(
        "warn", "closing the lid may put this laptop to sleep", f"leave it open, or run `{hold}`"
    )


async def battery(home: Home, launcher: Launcher) -> ProbeResult | None:
    if (found := _battery()) is None:
        return None
    percent, plugged = found
    if plugged:
        return ProbeResult("ok", "on mains power")
    return ProbeResult("warn", f"the machine runs on its battery, at {percent:.0f}%", "plug it in")


def _battery() -> tuple[float, bool] | None:
    try:
        found = psutil.sensors_battery()
    except OSError:
        return None
    return (found.percent, found.power_plugged is not False) if found else None


def _nearest(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if os.path.exists(folder))
