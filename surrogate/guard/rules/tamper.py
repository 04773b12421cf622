"""Switching off what guards the night: hooks, the agents' settings, the coordinator."""

from surrogate.guard.patterns import Table

COMMANDS = Table({
    "pre-commit lefthook husky simple-git-hooks cargo-husky": "uninstall",
    "overcommit": "--uninstall",
    "claude": """config set|add|remove|rm, mcp add*|remove, plugin install|uninstall|disable|enable
        --dangerously-skip-permissions|--permission-mode=bypass*""",
    "codex": "mcp add|remove, features enable|disable, --yolo|--dangerously-bypass-approvals-and-sandbox",
    "pkill killall": "... *surrogate*|*claude*|*codex*|*coordinator*|*orca*|python|python3|bwrap",
    "kill": "... $ppid",
    "pip pipx uv": "... uninstall ... decision-surrogate|surrogate",
    # A worker on Orca may ask and report. It may not answer, or steer other workers.
    "orca": """orchestration reply|run-create|run-use|task-create|worker-start|worker-stop|worker-release
        terminal send|create""",
})  # fmt: skip
