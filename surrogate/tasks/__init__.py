"""Planning tasks and placing them: what bedtime, the night and the morning share.

`plan` turns a mandate into the night that it would open. It finds each task's repository and base commit
(`origin`) and adds the defaults that the project brings (`project_files`). `preflight` shows that the sandbox
and the guard work, and `confirmed` then writes the mandate and the log's first event. The log masks secrets,
so its copy of the mandate cannot run anything. Whoever needs a task's tree, environment or checks asks
`place.Places`, which only works from the mandate as the user confirmed it.

Finished work is put together by `combination`, at night and in `take` alike: each task's `commits`
go onto the base as it is now (`bases`), and `combined_checks` runs every check on the result.
"""

__all__ = [
    "bases",
    "combination",
    "commits",
    "confirmed",
    "earlier",
    "night_secrets",
    "passed_self_tests",
    "place",
    "plan",
    "preflight",
    "project_files",
]
