"""What goes wrong around a task and not in its work. The user hears of it, and the worker pays no repair."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from surrogate.coordinator.context import Context
from surrogate.coordinator.holds import open_hold
from surrogate.core.night import events as ev
from surrogate.core.night.moves import moved
from surrogate.core.night.state import Task
from surrogate.core.text import tail
from surrogate.core.work import Finding
from surrogate.tasks.commits import HOOK
from surrogate.tasks.place import TaskPlace
from surrogate.verify.differences import explained, find_differences
from surrogate.workspace import filters
from surrogate.workspace.services import ServiceNotReady, services_up


@asynccontextmanager
async def services_for_worker(context: Context, task: Task, place: TaskPlace) -> AsyncIterator[None]:
    """Raises `ServiceNotReady`, unless the worker is to mend a change of its own that stops the service."""
    async with AsyncExitStack() as stack:
        try:
            services = () if task.spec.on else place.spec.services
            await stack.enter_async_context(services_up(context.launcher, services, place.run_config))
        except ServiceNotReady:
            if not any(found.key == "setup" for found in (task.verdict.findings if task.verdict else ())):
                raise
        yield


def hold_for_filters(context: Context, task: Task, broken: dict[str, str]) -> ev.Moved | None:
    """For a new tree in which these git filters could not run."""
    if not (broken := {name: why for name, why in broken.items() if f"filter:{name}" not in task.waived}):
        return None
    if task.to_revert:
        return moved("fail", f"you did not let it go on without the git filter {', '.join(broken)}")
    problem = filters.cannot_run(broken)
    return open_hold(context, task, "check", str(problem), problem.findings)


async def raise_if_no_worker_can_mend(context: Context, task: Task, place: TaskPlace, refusal: str) -> None:
    """For a commit that a hook refused, perhaps only because it misses something at night."""
    found = await find_differences(refusal, context.launcher, place.run_config, place.project.path)
    tracked = await place.project.tracked(task.start) if found and task.start else ()
    cause = explained(tuple(difference for difference in found if difference.value not in tracked))
    if not cause and any(
        line.endswith((": not found", ": command not found")) for line in refusal.splitlines()
    ):
        cause = "it runs a program that is not there"
    if cause:
        why = f"A commit hook fails at night, through no fault of the task: {cause}.\n{tail(refusal, 2000)}"
        raise filters.NeedsTheUser(why, [Finding(key=HOOK, kind=HOOK, path=None, evidence=why)])


async def tell_of_submodules(context: Context, task: Task, place: TaskPlace) -> None:
    """Whoever pushes the work must push these commits first, or nobody else can check it out."""
    assert task.start and task.commit and task.branch
    for path in await place.project.moved_submodules(task.start, task.commit):
        module = place.project.inner(path)
        if (module.path / ".git").exists() and await module.resolve(f"refs/heads/{task.branch}"):
            text = (
                f"Its commits in the submodule {path} are on the branch {task.branch} there. Push them first."
            )
            if not any(text in warning for warning in context.night.warnings):
                context.write(task, ev.Warned(text=text))
