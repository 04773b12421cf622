"""Where a task's work happens: its private clone, its sandbox, and its processes.

A `RunConfig` says where and how a process runs: its folder, its variables and its `Sandbox`. The `launcher`
is the only code that starts a process. It wraps the command for bubblewrap on Linux or Seatbelt on macOS, and
ends whatever the process leaves behind. `project` runs git on the user's repository, and `tree` runs it on a
task's clone, inside the task's sandbox. `by_day`, `filters`, `hooks`, `own_code` and `services` make that
clone behave as the user's checkout does.
"""

__all__ = [
    "access",
    "by_day",
    "confined_git",
    "copied",
    "environment",
    "filters",
    "gitfiles",
    "hooks",
    "launcher",
    "litter",
    "network",
    "output",
    "own_code",
    "processes",
    "project",
    "removal",
    "run_config",
    "sandbox_check",
    "scratch",
    "services",
    "sockets",
    "toolchains",
    "tree",
    "tree_scripts",
]
