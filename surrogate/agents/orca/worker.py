"""A worker that Orca hosts. It is no child of ours, so it outlives a hold and a coordinator's crash."""

import asyncio
import shlex
from contextlib import suppress
from weakref import WeakKeyDictionary, proxy

from surrogate.agents.orca.cli import OrcaError, program
from surrogate.agents.orca.dispatch import Dispatch
from surrogate.agents.orca.inbox import Inbox
from surrogate.agents.orca.monitor import WorkerMonitor
from surrogate.agents.orca.run import OrcaRun
from surrogate.agents.orca.selftest import self_test
from surrogate.agents.worker import Capabilities, Ending, Failed, Finished, Turn, WorkerCallbacks
from surrogate.core.errors import Problem
from surrogate.store.home import Home
from surrogate.workspace.launcher import Launcher

HOW_TO_ASK = "Ask through Orca, as the section “Working in Orca” says."
# How long a held task listens for the question that a dead coordinator left without a reply.
_LAST_CALL_SECONDS = 10
# A launcher lasts as long as a coordinator, which serves one night.
_INBOXES: WeakKeyDictionary[Launcher, Inbox] = WeakKeyDictionary()


class OrcaWorker:
    def __init__(self, launcher: Launcher, *, is_remote: bool) -> None:
        self._launcher = launcher
        self.capabilities = Capabilities(
            how_to_ask=HOW_TO_ASK, vetoes=not is_remote, sandboxed=False, rewinds=False
        )

    async def run(self, turn: Turn, callbacks: WorkerCallbacks) -> Ending:
        inbox = self._inbox(turn)
        dispatch = Dispatch(inbox.run, turn, callbacks)
        watch = WorkerMonitor(dispatch, callbacks)
        vouching = asyncio.create_task(_vouch(inbox.run, watch, callbacks))
        try:
            return await _work(inbox, dispatch, watch, callbacks)
        except OrcaError as error:
            return await _cut_off(dispatch, callbacks, error)
        except BaseException:
            await asyncio.shield(_stop(dispatch, callbacks))
            raise
        finally:
            vouching.cancel()

    async def leave(self, turn: Turn, callbacks: WorkerCallbacks, *, is_held: bool) -> None:
        inbox = self._inbox(turn)
        dispatch = Dispatch(inbox.run, turn, callbacks)
        if not is_held:
            await _stop(dispatch, callbacks)
        elif dispatch.ticket.phase == "working":
            dispatch.hook_files.hold()
            watch = WorkerMonitor(dispatch, callbacks)
            try:
                await inbox.run.bind()
                async with inbox.reading(watch.reader):
                    await watch.read(_LAST_CALL_SECONDS)
            except OrcaError as error:
                await callbacks.warn(f"The worker may not have heard of its hold. {error}")
            await dispatch.retain()

    async def self_test(self, turn: Turn) -> str | None:
        return await self_test(turn, self._launcher)

    def _inbox(self, turn: Turn) -> Inbox:
        if self._launcher not in _INBOXES:
            folder = Home(turn.policy.home).run_dir(turn.night) / "orca"
            _INBOXES[self._launcher] = Inbox(OrcaRun(proxy(self._launcher), turn.night, folder, turn.silence))
        return _INBOXES[self._launcher]


async def _work(inbox: Inbox, dispatch: Dispatch, watch: WorkerMonitor, callbacks: WorkerCallbacks) -> Ending:
    await inbox.run.bind()
    if not await _take_back(dispatch, callbacks):
        if not await _clear_the_way(dispatch):
            return await _in_doubt(dispatch)
        dispatch.forget()
    async with inbox.reading(watch.reader):
        if not dispatch.ticket.dispatch:
            await dispatch.start()
        ending = await watch.until_it_ends()
    if dispatch.ticket.phase == "held" and not watch.is_settled:
        return ending
    if not await dispatch.end(is_settled=watch.is_settled):
        return await _in_doubt(dispatch)
    await dispatch.save(phase="over")
    return ending


async def _take_back(dispatch: Dispatch, callbacks: WorkerCallbacks) -> bool:
    """Whether the worker of an earlier turn, or of a coordinator that died, goes on with this one."""
    if dispatch.ticket.phase == "starting" and not await dispatch.find():
        # Orca started nothing, so only the terminal is left to close.
        await dispatch.save(task="")
    if dispatch.is_outdated or dispatch.ticket.phase not in ("working", "held"):
        return False
    dispatch.hook_files.connect(dispatch.turn)
    if dispatch.ticket.phase == "working" and not dispatch.has_news:
        dispatch.hook_files.lift_hold()
        return True
    state = (await dispatch.look())["worker"].get("state")
    if state == "ready" and await dispatch.wake():
        return True
    why = "its terminal did not react" if state == "ready" else f"Orca shows it as {state}"
    await callbacks.warn(
        f"The waiting worker could not be woken ({why}), so the task starts anew from its files."
    )
    return False


async def _clear_the_way(dispatch: Dispatch) -> bool:
    """Whether no earlier worker can still be at the task's files."""
    if dispatch.ticket.phase == "over":
        return True
    user_has_looked = dispatch.ticket.phase == "doubted" and dispatch.has_news
    return await dispatch.end() or user_has_looked


async def _in_doubt(dispatch: Dispatch) -> Ending:
    await dispatch.doubt()
    text = f"{_may_run(dispatch)} No second worker was started. End it there, and then answer this hold."
    return Finished(text=text, outcome="blocked")


def _may_run(dispatch: Dispatch) -> str:
    name = dispatch.ticket.dispatch or dispatch.ticket.task
    return f"Orca cannot confirm that the worker {name} on {dispatch.turn.spec.on} has stopped."


async def _stop(dispatch: Dispatch, callbacks: WorkerCallbacks) -> None:
    if dispatch.ticket.phase in ("over", "doubted"):
        return
    if dispatch.ticket.phase == "starting":
        with suppress(OrcaError, TimeoutError):
            async with asyncio.timeout(_LAST_CALL_SECONDS):
                if not await dispatch.find():
                    await dispatch.save(task="")
    if await dispatch.end():
        await dispatch.save(phase="over")
    else:
        await callbacks.warn(f"{_may_run(dispatch)} Look at it in Orca.")


async def _cut_off(dispatch: Dispatch, callbacks: WorkerCallbacks, error: OrcaError) -> Failed:
    turn, orca = dispatch.turn, program()
    if error.is_outage or error.code == "consumer_fenced":
        # Nobody can answer it now. It keeps its conversation, and is woken when the night resumes.
        if dispatch.is_outdated:
            await _stop(dispatch, callbacks)
        elif dispatch.ticket.phase == "working":
            await dispatch.retain()
        fix = f"start Orca with `{orca} open`" if error.is_outage else "stop coordinating the Run elsewhere"
    else:
        await _stop(dispatch, callbacks)
        project = shlex.quote(turn.spec.project)
        where = f" on {turn.spec.on}" if turn.spec.on else ""
        fixes = {
            "selector_not_found": f"run `{orca} repo add --path {project}`{where}",
            "agent_unconfigured": f"run `claude` once in {project}, and settle what it asks",
        }
        if error.code not in fixes:
            return Failed(kind="error", reason=str(error))
        fix = fixes[error.code]
    return Failed(kind="fatal", reason=str(Problem(str(error), f"{fix}, then run `surrogate resume`")))


async def _vouch(run: OrcaRun, watch: WorkerMonitor, callbacks: WorkerCallbacks) -> None:
    """The night's watchdog sees only our own processes. It must not blame the worker for Orca's absence."""
    told = run.outages - run.is_down
    while True:
        if run.is_down or not watch.is_quiet:
            callbacks.alive()
        if run.outages > told:
            told = run.outages
            await callbacks.warn("Orca's runtime could not be reached. The night waited for it.")
        await asyncio.sleep(min(1, watch.interval))
