"""Memory and time of `surrogate prefs learn --history` on generated transcripts: 1 GB, or the MB given.

Half is Claude Code's and half Codex's. Most of it is tool output, as in real ones. There are also typed
messages, damaged lines and one line of 100 MB. The judge is a command that proposes nothing.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

FILES = 20
OUTPUT = "src/shop/cart.py:120: total += line.price  # 合计 🛒\n"
# In lines of output. The largest is just short of the longest line that is parsed.
SIZES = [10] * 300 + [200] * 100 + [4000] * 4 + [65_000]


def claude(text: str, typed: bool) -> dict[str, object]:
    content = text if typed else [{"type": "tool_result", "content": text}]
    return {"type": "user", "entrypoint": "cli", "message": {"role": "user", "content": content}}


def codex(text: str, typed: bool) -> dict[str, object]:
    item = {"type": "UserMessage", "content": [{"type": "text", "text": text}]}
    if typed:
        return {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}
    return {
        "type": "response_item",
        "payload": {"type": "function_call_output", "call_id": "a", "output": text},
    }


def generate(user: Path, size: int) -> tuple[int, int]:
    """Gives the number of typed messages and of damaged lines."""
    typed, damaged = count(), 0
    for number in range(FILES):
        row, folder = (
            (claude, ".claude/projects/shop") if number % 2 else (codex, ".codex/sessions/2026/03/01")
        )
        (user / folder).mkdir(parents=True, exist_ok=True)
        lines = {n: json.dumps(row(OUTPUT * n, False), ensure_ascii=False).encode() + b"\n" for n in {*SIZES}}
        with (user / folder / f"{number}.jsonl").open("wb") as file:
            while file.tell() < size / FILES:
                file.writelines(lines[n] for n in SIZES)
                for _ in range(10):
                    file.write(json.dumps(row(f"Use pnpm here, wish {next(typed)}", True)).encode() + b"\n")
                file.write(lines[10][:200] + b"\n")
                damaged += 1
            if number == 0:
                file.writelines([b"x" * 1_000_000] * 100 + [b"\n"])
    return next(typed), damaged


def main() -> None:
    size = int(sys.argv[1]) * 10**6 if sys.argv[1:] else 10**9
    with tempfile.TemporaryDirectory(prefix="benchmark-") as name:
        typed, damaged = generate(Path(name), size)
        print(f"Written: {typed} typed messages and {damaged} damaged lines")
        judge = """--judge=command:sh -c 'cat >/dev/null; echo "{\\"proposals\\": []}"'"""
        for run in ("First run", "Second run"):
            began = time.monotonic()
            done = subprocess.run(
                [sys.executable, "-m", "surrogate", "prefs", "learn", "--history", "--yes", judge],
                env={"HOME": name, "PATH": os.environ["PATH"], "LANG": "C.UTF-8"},
                stdout=subprocess.PIPE,
                text=True,
                check=True,
            )
            read = next(line for line in done.stdout.splitlines() if line.startswith("Conversations read"))
            print(f"{run}, {time.monotonic() - began:.1f} s. {read}")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"Peak memory: {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
