"""Where a task's work happens: its private clone, its sandbox, and its processes.

A `RunConfig` says where and how a process runs: its folder, its variables and its `Sandbox`. The `launcher`
is the only code that starts a process. It wraps the command for bubblewrap on Linux or Seatbelt on macOS, and
ends whatever the process leaves behind. `project` runs git on the user's repository, and `tree` runs it on a
task's clone, inside the task's sandbox.
"""

__all__ = [
    "access",
    "confined_git",
    "copied",
    "environment",
    "gitfiles",
    "launcher",
    "network",
    "output",
    "processes",
    "project",
    "removal",
    "run_config",
    "sandbox_check",
    "scratch",
    "toolchains",
    "tree",
    "tree_scripts",
]
