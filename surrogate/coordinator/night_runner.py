"""One coordinator's time on a night, from taking the lock to writing the report."""

import asyncio
import signal
import warnings
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial

from surrogate.coordinator import trees
from surrogate.coordinator.announcing import holds_announced, warn_once
from surrogate.coordinator.clock import run_awake
from surrogate.coordinator.context import Context
from surrogate.coordinator.control_server import control_server
from surrogate.coordinator.control_socket import is_running, socket_folder
from surrogate.coordinator.loop import Coordinator
from surrogate.coordinator.refused_hosts import log_refusal
from surrogate.coordinator.saved_reports import reports_kept_fresh, write_reports
from surrogate.core.night import events as ev
from surrogate.core.night.moves import FINISHED
from surrogate.core.night.state import Night
from surrogate.phone.outbox import notify
from surrogate.report.summary import summary
from surrogate.store import presence
from surrogate.store.diagnostics import diagnostics_to
from surrogate.store.home import Home
from surrogate.store.journal import Clock, Journal, LogFailure, NightInUse, now, open_journal
from surrogate.store.settings import language
from surrogate.tasks.confirmed import confirmed_mandate
from surrogate.tasks.night_secrets import secrets_of_night
from surrogate.tasks.preflight import preflight
from surrogate.workspace.launcher import Launcher

# Longer than a user's command holds the lock.
LOCK_PATIENCE = 10

Watcher = Callable[[Night, ev.Event], None]


def run_night(
    home: Home,
    night_id: str,
    resumed: ev.Resumed,
    *,
    tested: bool,
    watcher: Watcher,
    patient: bool = False,
    clock: Clock = now,
) -> Night:
    """Run the night until no task can go on.

    `tested` says that the self-test has just passed. A `patient` night waits for a full disk or a missing
    project to be mended, where a script would rather have it end.
    """
    if is_running(home, night_id):
        presence.refuse_if_suspended(home, night_id)
        raise NightInUse(f"night {night_id} already has a coordinator; see `surrogate status`")
    with open_journal(home, night_id, patience=LOCK_PATIENCE, clock=clock) as journal:
        night = journal.night
        if resumed.actor != "user" and not night.awake and night.resumed_at:
            # The coordinator that died had come to rest, or the user has stopped the night since.
            return night
        journal.listeners.append(lambda event: watcher(night, event))
        try:
            with diagnostics_to(home.diagnostics(night_id)), _kept_awake():
                run_awake(_run(home, journal, resumed, tested, patient))
        except LogFailure as failure:
            night.warnings.append(str(failure))
            notify(home, f"Night {night_id} is paused", str(failure))
            raise
        finally:
            with suppress(OSError):
                write_reports(home, night)
    return night


async def _run(home: Home, journal: Journal, resumed: ev.Resumed, tested: bool, patient: bool) -> None:
    async with _context(home, journal) as context:
        if not tested:
            to_run = [t for t in journal.night.tasks.values() if t.state not in FINISHED and not t.holds]
            specs = [context.place(task).spec for task in to_run]
            await preflight(home, context.mandate, specs, context.launcher)
        coordinator = Coordinator(context)
        presence.mark_unfinished(home, journal.night.id)
        await journal.record(resumed)
        with _stopping_on_signals(journal) as received:
            await coordinator.recover()
            async with (
                control_server(home, journal.night.id, context.sockets, coordinator),
                reports_kept_fresh(home, journal),
                holds_announced(home, journal),
            ):
                await coordinator.run(patient=patient)
        await journal.record(ev.Rested())
        # A machine that shuts down sends SIGTERM. The user did not ask for that stop.
        if signal.SIGTERM not in received:
            presence.mark_at_rest(home, journal.night.id)
        if not journal.night.stopping:
            warn_once(journal, notify(home, *summary(journal.night, language(home))))
            await journal.sync()


def apply_without_coordinator(home: Home, night_id: str, acts: Sequence[ev.UserAct]) -> None:
    """Apply the user's acts to a night that has no coordinator, and start nothing.

    With no acts, it finishes the rewinds that a killed command left undone.
    """

    async def apply(journal: Journal) -> None:
        async with _context(home, journal) as context:
            coordinator = Coordinator(context)
            # An answer can wait for whoever takes up a night that died. These must find its trees still.
            died = journal.night.awake and not all(
                isinstance(act, ev.Answered | ev.Confirmed) for act in acts
            )
            exploring = any(s.state in ("waiting", "running") for s in journal.night.side_tasks())
            if died := died or exploring:
                await journal.record(ev.Resumed())
                await coordinator.recover()
            try:
                await coordinator.apply(acts)
                coordinator.settle_stop()
                for task in () if acts else journal.night.tasks.values():
                    if task.rewind:
                        await trees.rewind(context, task)
                await coordinator.leave_unattended()
            finally:
                if died:
                    journal.write(ev.Rested())
                await journal.sync()

    with open_journal(home, night_id, patience=0.2) as journal:
        run_awake(apply(journal))
        # The acts are logged, and `report` can write these later.
        with suppress(OSError):
            write_reports(home, journal.night)


@asynccontextmanager
async def _context(home: Home, journal: Journal) -> AsyncIterator[Context]:
    night = journal.night
    mandate = confirmed_mandate(home, night)
    journal.secrets = secrets_of_night(home, night.id, mandate)
    journal.watch_for_gaps(asyncio.get_running_loop().time)
    with socket_folder(home, night.id) as sockets:
        async with Launcher(home.run_dir(night.id) / "processes") as launcher:
            launcher.on_host = partial(log_refusal, journal)
            yield Context(home, journal, launcher, mandate, sockets)


@contextmanager
def _stopping_on_signals(journal: Journal) -> Iterator[list[int]]:
    received: list[int] = []

    def stop(number: int) -> None:
        received.append(number)
        with suppress(LogFailure):
            if not journal.night.stopping:
                if number == signal.SIGTERM:
                    journal.write(ev.Warned(text="SIGTERM stopped the night, as at a shutdown."))
                journal.write(ev.StopRequested(actor="user"))

    loop, signals = asyncio.get_running_loop(), (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    # Under `nohup`, a closed terminal is meant to change nothing.
    caught = [
        number for number in signals if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP
    ]
    for number in caught:
        loop.add_signal_handler(number, stop, number)
    try:
        yield received
    finally:
        for number in caught:
            loop.remove_signal_handler(number)


@contextmanager
def _kept_awake() -> Iterator[None]:
    """Bedtime warns where this cannot be had, and the report names any gap."""
    from wakepy import keep

    with ExitStack() as stack:
        with warnings.catch_warnings(action="ignore"):
            stack.enter_context(keep.running(on_fail="pass"))
        yield
