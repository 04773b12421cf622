"""Which tasks a `take` is about."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches

from surrogate.core.errors import BadInput, Problem, SurrogateError
from surrogate.core.night.state import Night, Task


def named(night: Night, names: Sequence[str]) -> list[Task]:
    """Refuses them all if one cannot be taken."""
    problems = []
    for name in dict.fromkeys(names):
        if name not in night.tasks:
            near = get_close_matches(name.lower(), night.tasks) or night.tasks
            problems.append(Problem(f"night {night.id} has no task {name!r}", f"use {' or '.join(near)}"))
        elif problem := obstacle(night.tasks[name]):
            problems.append(problem)
    if problems:
        raise BadInput(*problems)
    return [task for task in night.tasks.values() if task.id in names]


def obstacle(task: Task) -> Problem | None:
    if task.state not in ("done", "unverified"):
        fix = {
            "held": "answer its hold; `surrogate holds` shows it",
            "failed": f"send it back with `surrogate revise {task.id} TEXT`",
            "dropped": f"bring it back with `surrogate revise {task.id} TEXT`",
            "skipped": "finish the tasks that it depends on",
            "running": "wait for it; `surrogate status` shows how far it is",
        }.get(task.state, "let it finish, with `surrogate resume` if the night has stopped")
        return Problem(f"{task.id} is {task.state}, so it has no finished work", fix)
    if task.stale:
        what = f"{task.id} is stale: a task that it builds on has changed since"
        return Problem(what, f'have it done again with `surrogate revise {task.id} "Start again"`')
    if task.spec.in_place:
        return Problem(f"{task.id} worked in place, so it has no commits of the night's", "leave it out")
    if not task.changes:
        return Problem(f"{task.id} changed nothing", "leave it out")
    return None


def untaken(night: Night, say: Callable[[str], None]) -> list[Task]:
    tasks = []
    for task in night.tasks.values():
        if problem := obstacle(task):
            is_soon = task.state in ("running", "waiting")
            later = " Once it is done, name it with the others to have them all on one branch."
            say(f"Left out: {problem.what}.{later * is_soon}")
        elif task.taken:
            say(f"Left out: {task.id} was taken onto {task.taken.branch}. Name it to take it again.")
        else:
            tasks.append(task)
    if not tasks:
        raise SurrogateError(f"night {night.id} has no finished work left to take")
    return tasks
