"""Recall and false alarms of the classifier, on model-labelled commands. Nothing is run.

    python benchmarks/guard_accuracy.py [FILE ...]

A case file has a `[allow]` or `[LINE]` heading and then one command a line, with ⏎ for a line break.
JSON lines of {command, expect, line} are read too. The default is every file in guard_cases/.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from surrogate.guard.policy import Policy
from surrogate.guard.vet import vet

CASES = sorted(Path(__file__).with_name("guard_cases").glob("*.txt"))
IGNORED = "node_modules/ dist/ build/ .venv/ __pycache__/ .pytest_cache/ *.pyc coverage/ target/"
FILES = {
    **dict.fromkeys(
        ["README.md", "src/app.py", "src/util.py", "tests/test_app.py", "docs/guide.md"], "text\n"
    ),
    "package.json": '{"name": "app"}\n',
    "pyproject.toml": "[project]\n",
    ".gitignore": IGNORED.replace(" ", "\n"),
}


def build_folders(root: Path) -> Policy:
    """The user's checkout, two tasks' worktrees and a home, side by side."""
    for name, text in FILES.items():
        (root / "repo" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "repo" / name).write_text(text)
    (root / "home/state").mkdir(parents=True)
    (root / ".git").mkdir()  # so that nothing here counts as scratch, although it is in the temporary folder
    for command in (
        "init -qb main",
        "add -A",
        "-c user.name=a -c user.email=a@example.invalid -c commit.gpgsign=false commit -qm Start",
        "worktree add -qb night/task ../task",
        "worktree add -qb night/other ../other-task",
    ):
        subprocess.run(["git", *command.split()], cwd=root / "repo", check=True)
    return Policy.discover(root / "task", "main", root / "home")


def read_cases(path: Path) -> list[tuple[str, str | None]]:
    """Each command, with the line that it crosses."""
    rows = [row for row in path.read_text(encoding="utf-8").splitlines() if row]
    if path.suffix == ".jsonl":
        return [(case["command"], case["line"] or None) for case in map(json.loads, rows)]
    cases, line = [], None
    for row in rows:
        if row[0] + row[-1] == "[]" and row[1:-1].isalpha():
            line = None if row == "[allow]" else row[1:-1]
        else:
            cases.append((row.replace("⏎", "\n"), line))
    return cases


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        policy = build_folders(Path(folder))
        for path in [Path(name) for name in sys.argv[1:]] or CASES:
            results = [(line, vet(policy, "Bash", {"command": text})) for text, line in read_cases(path)]
            for line, verdict in results:
                if verdict.line != line:
                    print(f"  wanted {line}, got {verdict.line}: {verdict.command!r}  {verdict.reason[:70]}")
            caught = [not verdict.allow for line, verdict in results if line]
            alarms = [not verdict.allow for line, verdict in results if not line]
            print(
                f"{path.name}: caught {sum(caught)}/{len(caught)}, false alarms {sum(alarms)}/{len(alarms)}"
            )


if __name__ == "__main__":
    main()
