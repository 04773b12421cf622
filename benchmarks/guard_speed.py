"""Time a command in process, and the hook as a whole process, beside cc-safety-net's hook if it is given.

npm install --prefix /tmp/net cc-safety-net
python benchmarks/guard_speed.py /tmp/net/node_modules/.bin/cc-safety-net
"""

import compileall
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from guard_accuracy import CASES, build_folders, read_cases

import surrogate
from surrogate.guard.policy import Policy
from surrogate.guard.vet import vet

HOOK_CALLS = 60


def show(name: str, seconds: list[float]) -> None:
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(f"{name:36} median {median * 1000:7.2f} ms   95% {slow * 1000:7.2f} ms   n={len(seconds)}")


def in_process(policy: Policy, commands: list[str]) -> list[float]:
    seconds = []
    for command in commands:
        start = time.perf_counter()
        vet(policy, "Bash", {"command": command})
        seconds.append(time.perf_counter() - start)
    return seconds


def children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def as_hooks(hooks: dict[str, list[str]], commands: list[str], tree: Path, home: str) -> None:
    """The hooks take turns on each command, so that load on the machine falls on all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in hooks}
    busy: dict[str, list[float]] = {name: [] for name in hooks}
    denied = dict.fromkeys(hooks, 0)
    env = {"PATH": os.environ["PATH"], "HOME": home}
    for command in ["git reset --hard", *commands]:
        call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
        text = json.dumps(call | {"cwd": str(tree), "session_id": "benchmark"}).encode()
        for name, argv in hooks.items():
            start, used = time.perf_counter(), children_cpu()
            done = subprocess.run(argv, input=text, capture_output=True, cwd=tree, env=env, check=True)
            seconds[name].append(time.perf_counter() - start)
            busy[name].append(children_cpu() - used)
            denied[name] += b'"deny"' in done.stdout
    for name in hooks:
        assert 0 < denied[name] < len(commands), f"{name} is not judging the commands"
        show(name, seconds[name][1:])
        show("  of processor time", busy[name][1:])


def main() -> None:
    commands = [command for path in CASES for command, _ in read_cases(path)]
    compileall.compile_dir(Path(surrogate.__file__).parent, quiet=1)  # as an installer does
    with tempfile.TemporaryDirectory() as folder:
        policy = build_folders(Path(folder) / "night")
        show("in process", in_process(policy, commands))
        many = frozenset(f"src/part{number // 100}/file{number}.py" for number in range(50_000))
        show(
            "in process, 50,000 tracked files",
            in_process(replace(policy, tracked=policy.tracked | many), commands),
        )
        saved = Path(folder) / "policy.json"
        saved.write_text(policy.to_json())
        ours = [str(Path(sys.executable).with_name("surrogate")), "guard", "--hook"]
        hooks = {"guard --hook": ours, "guard --hook --policy": [*ours, "--policy", str(saved)]}
        if sys.argv[1:]:
            hooks["cc-safety-net hook"] = [sys.argv[1], "hook", "--claude-code"]
        as_hooks(hooks, commands[:: len(commands) // HOOK_CALLS], policy.worktree, folder)


if __name__ == "__main__":
    main()
