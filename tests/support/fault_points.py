"""Stopping the process, or failing the write, at one chosen point of a night and its morning.

A point is a write to the log, an fsync, the replacing of a file, the removal of a folder, or a git call that
can change a ref. A night is first run undisturbed, to list the points and to keep a copy of everything before
each phase. A trial goes back to that copy, strikes at one point, runs the command again as a user would, and
must end the phase as the undisturbed night did.
"""

import errno
import gc
import importlib
import itertools
import os
import pkgutil
import shutil
import signal
import stat
import sys
import traceback
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import surrogate
from surrogate.cli.main import cli
from surrogate.coordinator import saved_reports
from surrogate.core.ids import decision_id
from surrogate.store import log, presence
from surrogate.store.home import Home
from surrogate.workspace.launcher import CompletedRun, Launcher
from surrogate.workspace.removal import remove_folder
from tests.support.nights import ASK, events, mandate, task
from tests.support.repos import git

NAME = "surrogate ask --point naming --question Name? --option short --option long"
# `{1}` and `{2}` are the ids of the night's first two rulings.
PHASES = (
    ("run mandate.yaml",),
    ("answer {2} blue --no-resume", "resume"),
    ("overturn {1} long --no-resume", "resume"),
    ("revise badge Again --no-resume", "resume"),
    ("take --all",),
    ("clean --yes",),
)
# To stop just after one point is to stop just before the next. A write or a removal is left half done.
FAULTS = ("stop", "fail")
_MOVES_REFS = ("update-ref", "commit", "checkout", "reset", "merge", "cherry-pick", "fetch")
_USED = ("cli", "coordinator", "morning", "report", "review", "ruling", "tasks", "verify")
_ACTS = ("answered", "overturned", "revised", "taken", "cleaned")


@dataclass(frozen=True)
class Trial:
    phase: int
    command: int
    point: int
    what: str
    fault: str


class Saboteur:
    """Lives in the forked process. It lists each point that it passes, and strikes at the trial's."""

    def __init__(self, trial, listing):
        self.trial, self.listing, self.points = trial, listing, itertools.count()

    def fault_at(self, what):
        fault = self.trial.fault if next(self.points) == (self.trial and self.trial.point) else None
        self.listing.write(f"{what}\n" if fault or not self.trial else "")
        self.listing.flush()
        return fault

    def install(self):
        self.wrap(os, "write", lambda file, data: stat.S_ISREG(os.fstat(file).st_mode) and data[:1] == b"{")
        for owner, name in ((os, "fsync"), (os, "pwrite"), (os, "replace")):
            self.wrap(owner, name, lambda *_: True)
        self.wrap(shutil, "rmtree", lambda path: {"worktrees", "tasks"} & {*Path(path).parts})
        real_run = Launcher.run

        async def run(launcher, argv, *args, **keys):
            words = {*" ".join(map(str, argv)).split()}
            verb = next((verb for verb in _MOVES_REFS if verb in words), None)
            fault = self.fault_at(f"git {verb}") if verb else None
            if fault == "fail":
                return CompletedRun(128, "", f"fatal: {os.strerror(errno.ENOSPC)}")
            self.stop_if(fault == "stop")
            return await real_run(launcher, argv, *args, **keys)

        Launcher.run = run

    def wrap(self, owner, name, counts):
        real = getattr(owner, name)

        def call(*args, **keys):
            fault = self.fault_at(name) if counts(*args) else None
            if fault and name == "write":
                real(args[0], args[1][:40])
            elif fault and name == "rmtree":
                for file in sorted(path for path in Path(args[0]).rglob("*") if path.is_file())[::2]:
                    file.unlink()
            if fault == "fail" and not keys.get("ignore_errors"):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            self.stop_if(fault == "stop")
            return real(*args, **keys)

        setattr(owner, name, call)

    @staticmethod
    def stop_if(now):
        if now:
            os.kill(os.getpid(), signal.SIGKILL)


class FaultPoints:
    """Works in the current folder, which must hold the project and the home."""

    def __init__(self, project):
        self.project, self.home, self.folder = project, Home.locate(), Path.cwd()
        self.expected, self.trials = [], []
        names = task(project, "names", f"{NAME} > name", done_when="test -s name")
        badge = task(project, "badge", f"! grep -q Again || touch again; {ASK} > colour")
        mandate(names, badge, grants=[{"point": "naming", "answer": "short"}], parallel=1)
        self.home.create()
        _load_everything()
        for phase, commands in enumerate(PHASES):
            for path in (project, self.home.root):
                shutil.copytree(path, self.folder / f"before-{phase}" / path.name, symlinks=True)
            for number, command in enumerate(commands):
                code, said, points = self.call(command)
                assert code == 0, said
                self.trials += [
                    Trial(phase, number, point, what, fault)
                    for point, what in enumerate(points)
                    for fault in FAULTS
                ]
            self.expected.append(self.outcome())

    def call(self, command, trial=None):
        """In a fork, which spares loading the program. Gives the exit code, the output and the points."""
        night = (self.home.nights() or ["2026-01-01"])[-1]
        args = command.format(*(decision_id(night, number) for number in range(3))).split()
        output, listing = self.folder / "output", self.folder / "points"
        sys.stdout.flush()
        if (child := os.fork()) == 0:
            code = 99
            gc.disable()
            # A report that is written on a timer would make the points differ from one run to the next.
            saved_reports.SHORTEST_PAUSE = 3600
            try:
                sys.stdout = sys.stderr = output.open("w", buffering=1)
                Saboteur(trial, listing.open("w")).install()
                cli(args, prog_name="surrogate")
            except SystemExit as ending:
                code = ending.code or 0
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(code)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return code, output.read_text(), listing.read_text().splitlines()

    def attempt(self, trial):
        """Asserts that nothing was lost or doubled. Says whether the point was reached."""
        for path in (self.project, self.home.root):
            remove_folder(path)
            shutil.copytree(self.folder / f"before-{trial.phase}" / path.name, path, symlinks=True)
        story, struck = [str(trial)], False
        for number, command in enumerate(PHASES[trial.phase]):
            code, said, points = self.call(command, trial if number == trial.command else None)
            story.append(f"$ {command} (exit {code})\n{said}")
            if number == trial.command:
                struck, written = bool(points), self.log_bytes()
                assert code in (0, 1, -signal.SIGKILL) and "Traceback" not in said, "\n".join(story)
                if code:
                    # A night that came to rest is not run again: that would be a new night.
                    over = trial.phase == 0 and self.home.nights() and not presence.cut_short(self.home)
                    code, said, _ = self.call("resume" if over else command)
                    story.append(f"$ again (exit {code})\n{said}")
                    # It may refuse, if it says that the first run did the job.
                    code = (
                        0
                        if any(words in said for words in ("was answered", "already", "was taken"))
                        else code
                    )
                assert self.log_bytes().startswith(written), "\n".join(story)
            assert code == 0, "\n".join(story)
        found, expected = self.outcome(), self.expected[trial.phase]
        differences = [
            f"{key}: {found[key]}\n  is not {expected[key]}" for key in found if found[key] != expected[key]
        ]
        assert not differences, "\n".join(story + differences)
        return struck

    def log_bytes(self):
        return b"".join(self.home.log(night).read_bytes() for night in self.home.nights())

    def outcome(self):
        (name,) = self.home.nights()
        log.verify(self.home.log(name))
        night, logged = log.read_night(self.home), events()
        branches = git(self.project, "for-each-ref", "--format=%(refname) %(tree)").replace(name, "NIGHT")
        # What a held task has half done depends on the moment at which it stopped.
        held = [f"/{task.id} " for task in night.tasks.values() if task.holds]
        return {
            "states": {task.id: task.state for task in night.tasks.values()},
            "branches": [
                row.split()[0] if any(end in row for end in held) else row for row in branches.splitlines()
            ],
            # A task that pauses lets the other go first.
            "rulings": Counter((d.task, d.question.text, d.answer, d.void) for d in night.decisions.values()),
            "pull requests": len(list(self.home.state.glob("pull-request-*.md"))),
            "acts": Counter((event["type"], event["task"]) for event in logged if event["type"] in _ACTS),
            "trees": sorted(path.name for path in self.home.root.glob("worktrees/*/*")),
        }


def _load_everything():
    """Once, before the forks, each of which would otherwise load what it needs."""
    importlib.import_module("wakepy")
    for module in pkgutil.walk_packages(surrogate.__path__, "surrogate."):
        if module.name.split(".")[1] in _USED:
            importlib.import_module(module.name)
