"""Workers that Orca hosts, driven through its orchestration commands.

A night owns one Orca Run (`run`). `dispatch` starts and steers a task's worker, `inbox` receives what it
sends, and `monitor` follows it until its turn ends. `hook_files` put a local worker under the guard.
"""

__all__ = ["adapter"]
