"""A task's `services`: servers and databases that stay up while its worker or its checks run."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from surrogate.core.errors import SurrogateError
from surrogate.core.mandate import Service
from surrogate.core.text import printable, tail
from surrogate.workspace.launcher import CompletedRun, Launcher
from surrogate.workspace.run_config import RunConfig

_FOREVER = 2**31 - 1
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0
_OUTPUT_SHOWN = 2000


class ServiceNotReady(SurrogateError):
    """Its text ends with what the service printed."""


@asynccontextmanager
async def services_up(
    launcher: Launcher, services: Sequence[Service], run_config: RunConfig
) -> AsyncIterator[None]:
    """Start them in order, each once the one before is ready. However the block ends, they are ended."""
    # An owner of their own, so that they outlast a worker's turn and do not count as its activity.
    own = replace(run_config, owner=f"{run_config.owner}:services")
    running: list[asyncio.Task[CompletedRun]] = []
    try:
        for service in services:
            # A command such as `pg_ctl start` returns at once, and its server would be ended with it.
            script = f"(\n{service.run}\n) && exec sleep {_FOREVER}"
            running.append(asyncio.create_task(launcher.shell(script, own, timeout=_FOREVER)))
            await _wait_until_ready(launcher, service, own, running[-1])
        yield
    finally:
        for task in running:
            task.cancel()
        await asyncio.shield(asyncio.gather(*running, return_exceptions=True))


async def _wait_until_ready(
    launcher: Launcher, service: Service, run_config: RunConfig, process: "asyncio.Task[CompletedRun]"
) -> None:
    deadline, pause, said = time.monotonic() + service.within, _FIRST_PAUSE, ""
    while not process.done() and (left := deadline - time.monotonic()) > 0:
        probe = await launcher.shell(service.ready, run_config, timeout=left)
        # If it has exited, whatever answered is someone else's server.
        if probe.ok and not process.done():
            return
        said = probe.stdout.strip() or said
        await asyncio.wait([process], timeout=pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
    if process.done():
        how = f"exited {process.result().code} before it was ready"
    else:
        how = f"was not ready within {service.within:g} s (`within` allows more)"
        await launcher.end(run_config.owner)
    output = tail(printable((await process).stdout).strip(), _OUTPUT_SHOWN) or "(no output)"
    probed = f"\n`{service.ready}` said: {tail(printable(said), 300)}" if said else ""
    raise ServiceNotReady(f"the service `{service.run}` {how}:\n{output}{probed}")
