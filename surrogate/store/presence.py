"""Who holds a night's lock, and whether it was cut short. Every command asks, so this imports little."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

from surrogate.core.errors import Problem, SurrogateError
from surrogate.store.home import Home


def _holder_file(home: Home, night: str) -> Path:
    return home.run_dir(night) / "holder"


def _unfinished_file(home: Home, night: str) -> Path:
    return home.run_dir(night) / "unfinished"


def note_holder(home: Home, night: str) -> None:
    # A full disk must not keep the user from their night.
    with suppress(OSError):
        home.run_dir(night).mkdir(mode=0o700, parents=True, exist_ok=True)
        _holder_file(home, night).write_text(str(os.getpid()))


def is_locked(home: Home, night: str) -> bool:
    try:
        with home.log(night).with_suffix(".lock").open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def holder(home: Home, night: str) -> int | None:
    """The process that holds the night's lock."""
    with suppress(OSError, ValueError):
        return int(_holder_file(home, night).read_text()) if is_locked(home, night) else None
    return None


def suspension(home: Home, night: str) -> Problem | None:
    """Says so if the process that holds the night's lock has been suspended, as by Ctrl-Z."""
    if (pid := holder(home, night)) is None:
        return None
    import psutil

    with suppress(psutil.Error):
        if psutil.Process(pid).status() == psutil.STATUS_STOPPED:
            fix = (
                f"run `fg` in its terminal, or `kill -CONT {pid}`; `kill -9 {pid}` ends it and loses nothing"
            )
            return Problem(f"night {night} is held by process {pid}, which is suspended", fix)
    return None


def refuse_if_suspended(home: Home, night: str) -> None:
    if problem := suspension(home, night):
        raise SurrogateError(str(problem))


def mark_unfinished(home: Home, night: str) -> None:
    """From when a night is begun or taken up, until it comes to rest or the user stops it."""
    with suppress(OSError):
        home.run_dir(night).mkdir(mode=0o700, parents=True, exist_ok=True)
        _unfinished_file(home, night).touch()


def mark_at_rest(home: Home, night: str) -> None:
    with suppress(OSError):
        _unfinished_file(home, night).unlink()


def starting_file(home: Home, night: str) -> Path:
    """There from when `start` detaches a night until it has told the user so."""
    return home.run_dir(night) / "starting"


def unfinished(home: Home) -> list[str]:
    marked = sorted(path.parent.name for path in home.root.glob("run/*/unfinished"))
    return [night for night in marked if night in home.nights()]


def cut_short(home: Home) -> list[str]:
    """The nights that a reboot or a crash has left with work to do and no coordinator."""
    return [night for night in unfinished(home) if not is_locked(home, night)]
