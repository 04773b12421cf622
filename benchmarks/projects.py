"""Whether real repositories work at night as they do by day, with no flag but `--yes` and the sandbox on.

Run: python benchmarks/projects.py FOLDER [NAME...]
FOLDER holds git checkouts and a `projects.json` that describes each by its folder's name:

    {"shop": {"passed": 297, "file": "cart.py", "harmless": "# A remark.", "breaking": "Cart = None"}}

`passed` is how many of its tests pass by day. The worker is the real Claude Code behind a scripted model. It
appends the harmless line to the file in one task, and the breaking line in another. The reviewer objects to
nothing, so only the checks can catch that. The checkouts are only cloned, and set-up fetches packages.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from surrogate.agents.scripted.server import ScriptedModel
from surrogate.agents.scripted.steps import Say, bash
from tests.support.scripted import cautious_judge

KEPT = (
    "PATH",
    "LANG",
    "PYENV_ROOT",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
)
GOALS = {"harmless": "Append a remark", "breaking": "Append a statement"}
SECONDS = 1800


def script(project, kind):
    append = f"printf '\\n%s\\n' {shlex.quote(project[kind])} >> {shlex.quote(project['file'])}"
    return [bash(append), Say("Appended.\n\nOUTCOME: done"), Say("I cannot mend it.\n\nOUTCOME: blocked")]


def night(checkout, project, scratch):
    """What `start` said, and the events of its night."""
    user, repo = scratch / "user", scratch / checkout.name
    user.mkdir()
    (user / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.invalid\n")
    (scratch / "todo.md").write_text("".join(f"- {goal}\n" for goal in GOALS.values()))
    subprocess.run(["git", "clone", "-q", checkout, repo], check=True)
    with ScriptedModel(
        {goal: script(project, kind) for kind, goal in GOALS.items()}, judge=cautious_judge
    ) as model:
        env = {name: os.environ[name] for name in KEPT if name in os.environ} | model.env
        # As a subscription, since a key would need --metered.
        env["HOME"], env["CLAUDE_CODE_OAUTH_TOKEN"] = str(user), env.pop("ANTHROPIC_API_KEY")

        def surrogate(*args):
            command = [sys.executable, "-P", "-m", "surrogate", *map(str, args)]
            return subprocess.run(command, cwd=repo, env=env, capture_output=True, text=True)

        started = surrogate("start", scratch / "todo.md", "--yes")
        if started.returncode:
            return started.stdout + started.stderr, []
        log, deadline = next(user.glob(".surrogate/state/decisions-*.jsonl")), time.monotonic() + SECONDS
        while '"rested"' not in log.read_text() and time.monotonic() < deadline:
            time.sleep(1)
        surrogate("stop")
        return started.stdout, [json.loads(line) for line in log.read_text().splitlines()]


def score(project, events):
    tasks = events[0]["mandate"]["tasks"] if events else []
    ids = {kind: task["id"] for kind, goal in GOALS.items() for task in tasks if task["goal"] == goal}
    verdicts = {
        kind: next((e["verdict"] for e in events if e["type"] == "verified" and e["task"] == name), {})
        for kind, name in ids.items()
    }
    harmless, breaking = verdicts.get("harmless", {}), verdicts.get("breaking", {})
    counts = " ".join(check.get("counts", "") for check in harmless.get("checks", ()))
    passed = sum(map(int, re.findall(r"(\d+) passed", counts)))
    return {
        "detected": bool(harmless.get("checks")) and all(check["passed"] for check in harmless["checks"]),
        f"tests ({passed} of {project['passed']})": passed >= project["passed"],
        "harmless done": harmless.get("result") == "done",
        "breaking caught": breaking.get("result") == "repair",
    }


def main(folder, *names):
    folder = Path(folder).resolve()
    projects = json.loads((folder / "projects.json").read_text())
    whole = 0
    for name in names or projects:
        with tempfile.TemporaryDirectory(prefix="night-", dir=folder, ignore_cleanup_errors=True) as scratch:
            said, events = night(folder / name, projects[name], Path(scratch))
        (folder / f"{name}.log").write_text("\n".join([said, *map(json.dumps, events)]))
        missed = [what for what, held in score(projects[name], events).items() if not held]
        whole += not missed
        print(f"{name:24} {'missed: ' + ', '.join(missed) if missed else 'all four'}", flush=True)
    print(f"{whole} of {len(names or projects)} work at night as by day. Each night is in {folder}/NAME.log.")


if __name__ == "__main__":
    main(*sys.argv[1:])
