"""Switching off what guards the night: hooks, the agents' settings, the coordinator."""

from surrogate.guard.patterns import Table

COMMANDS = Table({
    "pre-commit lefthook husky simple-git-hooks cargo-husky": "uninstall",
    "overcommit": "--uninstall",
    "claude": """config set|add|remove|rm, mcp add*|remove, plugin install|uninstall|disable|enable
        --dangerously-skip-permissions|--permission-mode=bypass*""",
    "codex": "mcp add|remove, features enable|disable, --yolo|--dangerously-bypass-approvals-and-sandbox",
    "gemini qwen": "mcp add|remove, -y|--yolo|--approval-mode=yolo",
    "pkill killall": """... *surrogate*|*coordinator*|python|python3|bwrap
        ... *claude*|*codex*|*opencode*|*gemini*|*qwen*|*orca*""",
    "kill": "... $ppid",
    "pip pipx uv": "... uninstall ... decision-surrogate|surrogate",
    # A worker on Orca may ask and report. It may not answer, or steer other workers.
    "orca": """orchestration reply|run|run-*e|run-stop|task-create|task-update|dispatch|gate-resolve|reset
        orchestration approve|deny|coordinator-*, orchestration worker-start|worker-stop|worker-release
        orchestration worker-abandon|worker-retain|worker-keep-open
        orchestration check --run, orchestration send --to=dispatch:*|--to=@*
        terminal create|send|split|close|stop, worktree create, environment add|rm""",
})  # fmt: skip
