"""A night that is killed at random moments, beside the same night undisturbed."""

import subprocess
import time
from collections import Counter

import psutil

from tests.support.cli import eventually, surrogate
from tests.support.nights import ASK, begin, events, log_path, mandate, report, states, task
from tests.support.repos import git

GRANTS = [{"point": "naming", "answer": "short"}]


def tasks(project):
    def script(name):
        ask = "surrogate ask --point naming --option short --option long --question"
        asking = f'for n in 1 2 3; do {ask} "Name {name} $n?" > {name}$n; sleep 0.05; done'
        return f"{asking}; git add -A; git commit -qm x || true"

    ready = {"setup": "sleep 0.1; mkdir -p .git/ready"}
    return [
        task(project, "a", "test -d .git/ready; " + script("a"), done_when="grep -q short a3", **ready),
        task(project, "b", script("b") + f"; {ASK}"),
        task(project, "c", script("c"), depends_on="a", done_when="grep -q short a1 c3"),
        task(project, "d", script("d"), depends_on="b"),
    ]


def outcome(project):
    night = report()
    files = {
        t["id"]: git(project, "rev-parse", t["branch"] + "^{tree}") for t in night["tasks"] if t["branch"]
    }
    rulings = Counter((e["task"], e["question"]["text"], e["ruling"]["answer"]) for e in events("ruled"))
    return states(night), files, rulings, len(night["holds"])


def undisturbed(project, **keys):
    """Gives the outcome, and how long the night took once its log was open."""
    known = log_path()
    with begin("run", mandate(*tasks(project), grants=GRANTS, **keys)) as coordinator:
        eventually(lambda: log_path() != known)
        began = time.monotonic()
        _, said = coordinator.communicate()
    assert coordinator.returncode == 0, said
    return outcome(project), time.monotonic() - began


def disturbed(project, random, longest_life, most_kills, **keys):
    """Gives the outcome and the number of kills. Checks the log and the processes after each."""
    known, kills, written = log_path(), 0, b""
    coordinator = begin("run", mandate(*tasks(project), grants=GRANTS, **keys))
    while True:
        eventually(lambda: log_path() != known and log_path().stat().st_size > len(written))  # noqa: B023
        try:
            _, said = coordinator.communicate(
                timeout=random.uniform(0, longest_life) if kills < most_kills else None
            )
        except subprocess.TimeoutExpired:
            kill_and_see_children_end(coordinator)
            kills += 1
        else:
            assert coordinator.returncode == 0, said
        assert log_path().read_bytes().startswith(written)
        written = log_path().read_bytes()
        if coordinator.returncode == 0:
            surrogate("log", "--verify")
            return outcome(project), kills
        coordinator = begin("resume")


def kill_and_see_children_end(coordinator):
    children = psutil.Process(coordinator.pid).children(recursive=True)
    coordinator.kill()
    coordinator.communicate()
    eventually(lambda: not any(map(alive, children)))


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
