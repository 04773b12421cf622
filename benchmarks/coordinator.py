"""The coordinator's speed and memory, with `command` workers and granted questions.

Run: python benchmarks/coordinator.py [latency | process | waiting | soak]...
Checkpoints are off, since benchmarks/checkpoint.py measures them.
"""

import statistics
import sys
import time
from pathlib import Path

import psutil
from throwaway import throwaway_project

from tests.support.cli import eventually, surrogate
from tests.support.nights import ASK, begin, events, mandate, report, states, task

SETTINGS = {"grants": [{"point": "naming", "answer": "short"}], "checkpoints": "off"}

# Arguments: how many questions, the seconds between them, and a file whose appearance starts them.
ASKER = """
import os, random, socket, sys, time
count, pause, gate = int(sys.argv[1]), float(sys.argv[2]), sys.argv[3]
open("ready", "w").close()
while not os.path.exists(gate):
    time.sleep(0.5)
due, times = time.monotonic() + 1 + random.random() * pause, []
for n in range(count):
    time.sleep(max(0, due + n * pause - time.monotonic()))
    began = time.time()
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(os.path.relpath(os.environ["SURROGATE_SOCKET"]))
        line.sendall(b"ask\\0--point=naming\\0--option=short\\0--option=long\\0--question=Name %d?" % n)
        line.shutdown(socket.SHUT_WR)
        assert line.makefile("rb").read() == b"\\0short\\n\\0"
    times.append(f"{began} {time.time() - began}\\n")
open("times", "w").writelines(times)
time.sleep(3 * pause)
"""
TIMER = """
import statistics, subprocess, sys, time
def seconds(*argv):
    began = time.perf_counter()
    subprocess.run(argv, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began
ask = ["ask", "--point=naming", "--option=short", "--option=long"]
rounds = [
    (seconds(sys.executable, "-c", "pass"), seconds("surrogate", *ask, f"--question=Name {n}?"))
    for n in range(200)
]
print(*(statistics.median(column) for column in zip(*rounds)), file=open("times", "w"))
"""


def python_task(project: Path, name: str, program: str, *args: object) -> dict[str, object]:
    return task(project, name, "", agent={"command": [sys.executable, "-c", program, *map(str, args)]})


def trees() -> list[Path]:
    return list(Path("home/worktrees").glob("*/*"))


def latencies() -> list[float]:
    """In milliseconds, in the order of asking."""
    rows = sorted(row.split() for tree in trees() for row in (tree / "times").read_text().splitlines())
    return [float(seconds) * 1000 for _, seconds in rows]


def spread(times: list[float]) -> str:
    return f"median {statistics.median(times):.1f} ms, p99 {statistics.quantiles(times, n=100)[98]:.1f} ms"


def latency(project: Path) -> None:
    gate = Path("gate").resolve()
    workers = [python_task(project, f"t{n}", ASKER, 30, 1, gate) for n in range(100)]
    with begin("run", mandate(*workers, parallel=100, **SETTINGS)):
        eventually(lambda: sum((tree / "ready").exists() for tree in trees()) == 100, 600)
        gate.touch()
    print(f"100 workers, 100 questions a second, {len(latencies())} questions: {spread(latencies())}")


def process(project: Path) -> None:
    surrogate("run", mandate(python_task(project, "timer", TIMER), **SETTINGS))
    bare, ask = map(float, (trees()[0] / "times").read_text().split())
    print(f"surrogate ask: {ask * 1000:.1f} ms, {ask / bare:.2f} times python -c pass ({bare * 1000:.1f} ms)")


def waiting(project: Path) -> None:
    askers = [python_task(project, f"t{n}", ASKER, 1000, 0, project) for n in range(10)]
    sleeper = task(project, "sleeper", f"{ASK}; touch asleep; sleep 600")
    surrogate("run", mandate(*askers, sleeper, parallel=11, **SETTINGS))
    surrogate("answer", report()["holds"][0]["id"], "red", "--no-resume")
    with begin("resume") as resumed:
        eventually(lambda: any((tree / "asleep").exists() for tree in trees()))
        coordinator = psutil.Process(resumed.pid)
        time.sleep(1)
        share, megabytes = coordinator.cpu_percent(interval=70), coordinator.memory_info().rss / 1e6
        surrogate("stop")
    print(f"waiting after {len(events()):,} events: {share:.2f}% of a core, {megabytes:.0f} MB")


def soak(project: Path) -> None:
    workers = [python_task(project, f"t{n}", ASKER, 100, 0.1, project) for n in range(100)]
    peak = 0
    with begin("run", mandate(*workers, parallel=30, **SETTINGS)) as night:
        coordinator = psutil.Process(night.pid)
        while night.poll() is None:
            peak = max(peak, coordinator.memory_info().rss)
            time.sleep(0.2)
    assert set(states(report()).values()) == {"done"}
    times = latencies()
    print(f"100 tasks, 30 at a time, {len(times):,} questions: at most {peak / 1e6:.0f} MB")
    for start in range(0, len(times), 1000):
        print(f"  questions {start + 1:,} to {start + 1000:,}: {spread(times[start : start + 1000])}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (latency, process, waiting, soak)}
    for name in sys.argv[1:] or parts:
        with throwaway_project() as project:
            parts[name](project)
