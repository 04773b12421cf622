"""How long a later night takes to reach the model, beside plain Claude Code, and how much memory it needs.

Run: python benchmarks/start.py [ROUNDS]
The model is scripted and instant, and the mandate has the product's defaults. A first night passes the
self-test and is not counted. Then the three commands take turns, and the medians are given. The time ends
with the first request that the model gets; the time to the worker's own first request is given too. Memory is
the peak of all our Python processes together, without the agent, in a round of its own.
"""

import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from throwaway import throwaway_project

from surrogate.agents.claude import binary
from surrogate.agents.scripted.steps import Say
from tests.support.cli import eventually
from tests.support.scripted import PASS_ENV, cautious_judge, scripted

GOAL = "Say that all is well"
SURROGATE = str(Path(sys.executable).with_name("surrogate"))
MANDATE = (
    f"pass_env: [{PASS_ENV[0]}]\ntasks:\n- {{id: job, project: shop, goal: {GOAL}, done_when: 'true'}}\n"
)
COMMANDS = {
    "plain Claude Code": [str(binary.find()), "--print", GOAL],
    "run": [SURROGATE, "run", "../mandate.yaml"],
    "start --yes": [SURROGATE, "start", "--yes", "--mandate", "../mandate.yaml"],
}


def ours(home: str) -> list[psutil.Process]:
    """The detached ones too, which are no children of this process."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            python = Path(process.exe()) == Path(sys.executable).resolve()
            if python and process != psutil.Process() and process.environ().get("HOME") == home:
                found.append(process)
    return found


def memory(processes: list[psutil.Process]) -> tuple[int, int]:
    """Resident, and proportional: that counts a page once, however many processes share it."""
    resident = proportional = 0
    for process in processes:
        with suppress(psutil.Error):
            # A child that has yet to start its program is using its parent's memory, not a copy.
            if (parent := process.parent()) in processes and parent.cmdline() == process.cmdline():
                continue
            used = process.memory_full_info()
            resident, proportional = resident + used.rss, proportional + getattr(used, "pss", used.rss)
    return resident, proportional


def main(rounds: int) -> None:
    heard: list[tuple[float, bool]] = []

    def worker(request: object) -> Say:
        heard.append((time.monotonic(), True))
        return Say("All is well.\nOUTCOME: nothing-to-change")

    def judge(request: object) -> object:
        heard.append((time.monotonic(), False))
        return cautious_judge(request)

    def once(command: list[str], *, weigh: bool = False) -> tuple[float, float]:
        heard.clear()
        began, peaks = time.monotonic(), [(0, 0)]
        quiet = dict.fromkeys(("stdin", "stdout"), subprocess.DEVNULL)
        with subprocess.Popen(command, cwd=project, stderr=subprocess.PIPE, **quiet) as process:
            while weigh and process.poll() is None:
                peaks.append(memory(ours(str(Path.home()))))
                time.sleep(0.02)
            said = process.communicate()[1]
        assert process.returncode == 0, said
        eventually(lambda: not ours(str(Path.home())))
        if weigh:
            return max(peak[0] for peak in peaks) / 1e6, max(peak[1] for peak in peaks) / 1e6
        return heard[0][0] - began, next(at for at, is_worker in heard if is_worker) - began

    with throwaway_project() as project, scripted({GOAL: [worker]}, judge=judge):
        Path("mandate.yaml").write_text(MANDATE)
        for command in COMMANDS.values():
            once(command)
        times = [{name: once(command) for name, command in COMMANDS.items()} for _ in range(rounds)]
        plain = statistics.median(row["plain Claude Code"][0] for row in times)
        print(f"plain Claude Code: {plain:.2f} s")
        for name in ("run", "start --yes"):
            first, own = (statistics.median(row[name][which] for row in times) for which in (0, 1))
            resident, proportional = once(COMMANDS[name], weigh=True)
            print(
                f"{name}: {first:.2f} s ({first / plain:.1f} times), the worker's at {own:.2f} s "
                f"({own / plain:.1f} times); {resident:.0f} MB resident, {proportional:.0f} MB proportional"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 7)
